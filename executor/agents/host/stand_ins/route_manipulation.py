"""Thins a dense plan, and ties places in the world to GNSS."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import carla
from _tachograph_executor.agents.host.plans import downsample_route, route_planner
from _tachograph_executor.sensors.gnss import geolocation
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

__all__ = ["downsample_route", "interpolate_trajectory", "location_route_to_gps"]

_DEFAULT_ORIGIN = {"lat": 42.0, "lon": 2.0}
"""A map that names no origin of its own gets this one, in degrees."""


def interpolate_trajectory(
    waypoints_trajectory: Sequence[carla.Location], hop_resolution: float = 1.0
) -> tuple[list[Any], list[Any]]:
    """Plans a route through those places, with points that many metres apart. Returns its GPS plan and world plan."""
    planner = route_planner(CarlaDataProvider.get_map(), hop_resolution)
    legs = [planner.trace_route(start, end) for start, end in zip(waypoints_trajectory, waypoints_trajectory[1:])]
    world_plan = [(waypoint.transform, option) for leg in legs for waypoint, option in leg]
    return location_route_to_gps(world_plan, *_get_latlon_ref(CarlaDataProvider.get_world())), world_plan


def location_route_to_gps(route: Sequence[tuple[Any, Any]], lat_ref: float, lon_ref: float) -> list[tuple[Any, Any]]:
    return [(_location_to_gps(lat_ref, lon_ref, transform.location), option) for transform, option in route]


def _location_to_gps(lat_ref: float, lon_ref: float, location: carla.Location) -> dict[str, float]:
    return dict(zip(("lat", "lon", "z"), geolocation(location, [lat_ref, lon_ref])))


def _get_latlon_ref(world: carla.World) -> tuple[float, float]:
    """Returns the latitude and longitude of the map's origin."""
    projection = ElementTree.fromstring(world.get_map().to_opendrive()).findtext("header/geoReference", "")
    origin = {**_DEFAULT_ORIGIN, **dict(re.findall(r"\+(lat|lon)_0=(\S+)", projection))}
    return float(origin["lat"]), float(origin["lon"])
