"""Writes routes in the format that Bench2Drive's evaluator reads too."""

from collections.abc import Iterable, Sequence

from lxml import etree

from recorder.episode_spec import Route


def route_xml(routes: Sequence[Route], origin: str) -> bytes:
    """Returns a route file with these routes.

    `origin` says how they were made, and becomes an attribute of its root.
    """
    root = etree.Element("routes", origin=origin)
    for route in routes:
        node = etree.SubElement(root, "route", id=route.id, town=route.town)
        waypoints = etree.SubElement(node, "waypoints")
        for point in route.keypoints:
            etree.SubElement(waypoints, "position", _numbers(zip("xyz", point, strict=True)))
        scenarios = etree.SubElement(node, "scenarios")
        for spec in route.scenarios:
            scenario = etree.SubElement(scenarios, "scenario", name=spec.name, type=spec.type)
            pose = zip(("x", "y", "z", "yaw"), (*spec.trigger, spec.trigger_yaw % 360), strict=True)
            etree.SubElement(scenario, "trigger_point", _numbers(pose))
            for name, attributes in spec.parameters.items():
                etree.SubElement(scenario, name, attributes)
        weathers = etree.SubElement(node, "weathers")
        for percentage, weather in route.weathers:
            etree.SubElement(weathers, "weather", _numbers([("route_percentage", percentage), *weather.items()], 4))
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _numbers(values: Iterable[tuple[str, float]], decimals: int = 2) -> dict[str, str]:
    """Formats named numbers as XML attributes. Adding 0.0 turns a negative zero into a plain one."""
    return {name: f"{round(value, decimals) + 0.0:.10g}" for name, value in values}
