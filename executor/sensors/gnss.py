"""The projection that ties places in the world to latitude and longitude."""

from __future__ import annotations

import math

import carla

_EARTH_RADIUS_M = 6378137.0
"""The radius of the equator in WGS 84."""


def geolocation(location: carla.Location, origin: list[float]) -> tuple[float, float, float]:
    """Returns the latitude, longitude and altitude, by spherical Mercator. Latitude falls as y grows."""
    latitude, longitude = map(math.radians, origin)
    radius = _EARTH_RADIUS_M * math.cos(latitude)
    north = math.asinh(math.tan(latitude)) - location.y / radius
    return math.degrees(math.atan(math.sinh(north))), math.degrees(longitude + location.x / radius), location.z


def world_position(latitude: float, longitude: float, origin: list[float]) -> tuple[float, float]:
    """Returns the x and y to which `geolocation` gives that latitude and longitude."""
    radius = _EARTH_RADIUS_M * math.cos(math.radians(origin[0]))
    north, origin_north = (math.asinh(math.tan(math.radians(each))) for each in (latitude, origin[0]))
    return radius * math.radians(longitude - origin[1]), radius * (origin_north - north)
