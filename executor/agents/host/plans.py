"""The two plans that an agent is given, and the projection that ties them to GNSS."""

from __future__ import annotations

import enum
import importlib
import math
from typing import Any

import carla

_EARTH_RADIUS_M = 6378137.0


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
