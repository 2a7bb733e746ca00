"""The two plans that an agent is given."""

from __future__ import annotations

import enum
import importlib
from collections.abc import Sequence
from typing import Any

import carla

from ...sensors.gnss import geolocation

_LANE_CHANGES = ("CHANGELANELEFT", "CHANGELANERIGHT")


class RoadOption(enum.IntEnum):
    """For agents that do without CARLA's `agents` package."""

    VOID = -1
    LEFT = 1
    RIGHT = 2
    STRAIGHT = 3
    LANEFOLLOW = 4
    CHANGELANELEFT = 5
    CHANGELANERIGHT = 6


def downsample_route(route: Sequence[tuple[Any, Any]], sample_factor: float) -> list[int]:
    """The indices of both ends, of lane changes, of changes of option, and of a point after each such distance."""
    kept, since_m = [0][: len(route)], 0.0
    for index in range(1, len(route)):
        (before, earlier), (here, option) = route[index - 1], route[index]
        turns = option.name in _LANE_CHANGES or (option != earlier and earlier.name not in _LANE_CHANGES)
        if turns or since_m > sample_factor or index == len(route) - 1:
            kept.append(index)
            since_m = 0.0
        else:
            since_m += here.location.distance(before.location)
    return kept


def plans(points: list[dict[str, Any]], origin: list[float]) -> tuple[list[Any], list[Any]]:
    """The GPS plan and the world plan. In the latter the first point is raised, as officially."""
    try:
        option = importlib.import_module("agents.navigation.local_planner").RoadOption
    except ImportError:
        option = RoadOption
    gps, world = [], []
    for point in points:
        location = carla.Location(*point["location"])
        on_the_road = location - carla.Location(z=point.get("raised", 0.0))
        gps.append((dict(zip(("lat", "lon", "z"), geolocation(on_the_road, origin))), option(point["option"])))
        world.append((carla.Transform(location, carla.Rotation(point["pitch"], point["yaw"])), option(point["option"])))
    return gps, world
