"""The two plans that an agent is given, and the projection that ties them to GNSS."""

from __future__ import annotations

import enum
import importlib
import math
from collections.abc import Sequence
from typing import Any

import carla

_EARTH_RADIUS_M = 6378137.0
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


def geolocation(location: carla.Location, origin: list[float]) -> tuple[float, float, float]:
    """Latitude, longitude and altitude, by spherical Mercator. Latitude falls as y grows."""
    latitude, longitude = map(math.radians, origin)
    radius = _EARTH_RADIUS_M * math.cos(latitude)
    north = math.asinh(math.tan(latitude)) - location.y / radius
    return math.degrees(math.atan(math.sinh(north))), math.degrees(longitude + location.x / radius), location.z


def world_position(latitude: float, longitude: float, origin: list[float]) -> tuple[float, float]:
    """The x and y to which `geolocation` gives that latitude and longitude."""
    radius = _EARTH_RADIUS_M * math.cos(math.radians(origin[0]))
    north, origin_north = (math.asinh(math.tan(math.radians(each))) for each in (latitude, origin[0]))
    return radius * math.radians(longitude - origin[1]), radius * (origin_north - north)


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
