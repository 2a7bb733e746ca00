"""Provides poses and upright boxes in CARLA's frame: metres and degrees, x forward, y right and z up."""

import math
from typing import NamedTuple

Vector = tuple[float, float, float]


class Pose(NamedTuple):
    """A pose is a place in metres and a rotation in degrees."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0

    def to_world(self, point: Vector) -> Vector:
        """Converts a point from this pose's frame to the world's. Roll is left out: nothing here rolls."""
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        ahead = point[0] * math.cos(pitch) - point[2] * math.sin(pitch)
        return (
            self.x + ahead * math.cos(yaw) - point[1] * math.sin(yaw),
            self.y + ahead * math.sin(yaw) + point[1] * math.cos(yaw),
            self.z + point[0] * math.sin(pitch) + point[2] * math.cos(pitch),
        )

    def to_local(self, point: Vector) -> Vector:
        """Converts a point into the frame of this pose, taken as level."""
        cos, sin = math.cos(math.radians(self.yaw)), math.sin(math.radians(self.yaw))
        dx, dy = point[0] - self.x, point[1] - self.y
        return dx * cos + dy * sin, dy * cos - dx * sin, point[2] - self.z


class Box(NamedTuple):
    """A box stands upright, and is given by its centre, the cosine and sine of its yaw, and its half-extents."""

    x: float
    y: float
    z: float
    cos: float
    sin: float
    half_length: float
    half_width: float
    half_height: float

    @classmethod
    def at(cls, centre: Vector, yaw: float, extent: Vector) -> "Box":
        return cls(*centre, math.cos(math.radians(yaw)), math.sin(math.radians(yaw)), *extent)

    def axes(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """Returns the unit vectors along the box and across it."""
        return (self.cos, self.sin), (-self.sin, self.cos)

    def reach(self, ux: float, uy: float) -> float:
        """Returns how far the box extends from its centre along a unit vector."""
        along, across = ux * self.cos + uy * self.sin, uy * self.cos - ux * self.sin
        return self.half_length * abs(along) + self.half_width * abs(across)

    def gap(self, other: "Box", ux: float, uy: float) -> float:
        """Returns the clearance between two boxes along a unit vector. It is negative where their shadows overlap."""
        apart = abs((other.x - self.x) * ux + (other.y - self.y) * uy)
        return apart - self.reach(ux, uy) - other.reach(ux, uy)

    def touches(self, other: "Box", skin: float = 0.0) -> bool:
        """Returns whether the boxes overlap in height, and are less than `skin` metres apart horizontally."""
        if abs(self.z - other.z) >= self.half_height + other.half_height:
            return False
        return all(self.gap(other, *axis) < skin for axis in (*self.axes(), *other.axes()))


def wrap_degrees(angle: float) -> float:
    """Returns the same angle between -180 and 180 degrees."""
    return (angle + 180.0) % 360.0 - 180.0
