"""Finds traffic lights for our stand-in of `CarlaDataProvider`, with the results that the official one gives."""

from __future__ import annotations

from collections.abc import Iterable

import carla

_STEP_M = 2.0
"""The official provider follows the lane in steps of this length."""
_MOST_STEPS = 10_000
"""A ring road need not have a junction, so the search gives up after 20 km."""
_SIDES = (("left", 30, 135), ("opposite", 135, 225), ("right", 225, 330))
"""Each side, with the degrees above which and up to which its lane is turned from that of the reference light."""


def trigger_centre(light: carla.TrafficLight) -> carla.Location:
    """Returns the place in the world at which the light's trigger volume lies."""
    return carla.Location(light.get_transform().transform(light.trigger_volume.location))


def next_light(start: carla.Waypoint, lights: Iterable[carla.TrafficLight]) -> carla.TrafficLight | None:
    """Returns the light that is nearest to where the lane meets its next junction, however far from there it is.

    Inside a junction there is no next light.
    """
    if start.is_junction:
        return None
    last = start
    for _ in range(_MOST_STEPS):
        ahead = last.next(_STEP_M)
        if not ahead or ahead[0].is_junction:
            break
        last = ahead[0]
    entry = last.transform.location
    return min(lights, key=lambda light: trigger_centre(light).distance(entry), default=None)


def group_by_side(reference: carla.TrafficLight, town: carla.Map) -> dict[str, list[carla.TrafficLight]]:
    """Sorts the lights of a junction by their side. Other lights that face as the reference does are left out."""

    def lane_yaw(light: carla.TrafficLight) -> float:
        return float(town.get_waypoint(trigger_centre(light)).transform.rotation.yaw)

    group = reference.get_group_traffic_lights()
    turns = [(light, (lane_yaw(light) - lane_yaw(reference)) % 360) for light in group]
    sides = {side: [light for light, turn in turns if above < turn <= up_to] for side, above, up_to in _SIDES}
    return {"ref": [light for light in group if light.id == reference.id], **sides}
