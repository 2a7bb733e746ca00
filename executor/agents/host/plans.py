"""The plans that an agent is given, and how its base class thins them."""

from __future__ import annotations

import enum
import importlib
from collections.abc import Sequence
from typing import Any

import carla

from ...sensors.gnss import geolocation
from .not_supplied import refuse

_LANE_CHANGES = ("CHANGELANELEFT", "CHANGELANERIGHT")
_PROBE_STEP_M = 0.25
"""The points of the straight plan on which a base class's spacing is measured are this far apart."""
_PROBE_LENGTH_M = 1000
"""That straight plan is this long."""


class RoadOption(enum.IntEnum):
    """Stands in for CARLA's enum of that name, for agents that do without CARLA's `agents` package."""

    VOID = -1
    LEFT = 1
    RIGHT = 2
    STRAIGHT = 3
    LANEFOLLOW = 4
    CHANGELANELEFT = 5
    CHANGELANERIGHT = 6


def downsample_route(route: Sequence[tuple[Any, Any]], sample_factor: float) -> list[int]:
    """Returns the indices of the points that a thinned plan keeps.

    Those are both ends, lane changes, changes of option, and a point after every `sample_factor` metres.
    """
    kept = [0] if len(route) > 0 else []
    since_m = 0.0
    for index in range(1, len(route)):
        (before, earlier) = route[index - 1]
        (here, option) = route[index]
        turns = option.name in _LANE_CHANGES or (option != earlier and earlier.name not in _LANE_CHANGES)
        if turns or since_m > sample_factor or index == len(route) - 1:
            kept.append(index)
            since_m = 0.0
        else:
            since_m += here.location.distance(before.location)
    return kept


def plans(points: list[dict[str, Any]], origin: list[float]) -> tuple[list[Any], list[Any]]:
    """Returns the GPS plan and the world plan. In the latter the first point is raised, as officially."""
    try:
        option = importlib.import_module("agents.navigation.local_planner").RoadOption
    except ImportError:
        option = RoadOption
    gps = []
    world = []
    for point in points:
        location = carla.Location(*point["location"])
        on_the_road = location - carla.Location(z=point.get("raised", 0.0))
        gps.append((dict(zip(("lat", "lon", "z"), geolocation(on_the_road, origin))), option(point["option"])))
        world.append((carla.Transform(location, carla.Rotation(point["pitch"], point["yaw"])), option(point["option"])))
    return gps, world


def waypoint_plan(world_plan: list[Any], town: carla.Map) -> list[Any]:
    """Returns the world plan with the map's nearest waypoint in place of each transform."""
    return [(town.get_waypoint(transform.location), option) for transform, option in world_plan]


def route_planner(town: carla.Map, step_m: float) -> Any:
    """Returns CARLA's own route planner, on which some official functions are built."""
    try:
        module = importlib.import_module("agents.navigation.global_route_planner")
    except ImportError as error:
        refuse(
            f"the route planner of CARLA's agents package ({error}), which needs networkx in the agent's interpreter "
            "and CARLA_ROOT set to the server's folder",
            "leaderboard",
        )
    return module.GlobalRoutePlanner(town, step_m)


def plan_spacing_m(agent_class: type) -> float | None:
    """Measures how far apart an agent's base class leaves the points of the plan. Forks of the leaderboard differ.

    Returns None without a base class from `leaderboard`, or if that cannot thin a plan before it is constructed.
    """
    base = next((each for each in agent_class.__mro__ if each.__module__.startswith("leaderboard.")), None)
    if base is None:
        return None
    straight = [
        {"location": (n * _PROBE_STEP_M, 0.0, 0.0), "pitch": 0.0, "yaw": 0.0, "option": RoadOption.LANEFOLLOW.value}
        for n in range(int(_PROBE_LENGTH_M / _PROBE_STEP_M))
    ]
    try:
        probe: Any = object.__new__(base)
        probe.set_global_plan(*plans(straight, [0.0, 0.0]))
        first, second, _, *_ = (transform.location.x for transform, _ in probe._global_plan_world_coord)
    except Exception:
        return None
    # `downsample_route` needs one step to exceed the spacing, and keeps the point after that.
    return max(float(second - first) - 2 * _PROBE_STEP_M, 0.0)
