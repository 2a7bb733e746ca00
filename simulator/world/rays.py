"""Casts rays against the ground and the actors' boxes."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.world.actors import Body
from simulator.world.geometry import Pose
from simulator.world.town import Town

Floats = NDArray[np.float64]


class Hits(NamedTuple):
    distances: Floats
    """Per ray, the distance to its hit; infinite where it meets nothing."""
    velocities: Floats
    """Per ray, the velocity of what it hits."""


def axes(pose: Pose) -> Floats:
    """The pose's forward, right and up vectors, as rows."""
    angles = np.radians(pose[3:])
    (cp, cy, cr), (sp, sy, sr) = np.cos(angles), np.sin(angles)
    return np.array(
        [
            [cp * cy, cp * sy, sp],
            [cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, -cp * sr],
            [-cy * sp * cr - sy * sr, -sy * sp * cr + cy * sr, cp * cr],
        ]
    )


def directions(azimuths: Floats, altitudes: Floats) -> Floats:
    """The unit vectors for azimuths and altitudes in radians."""
    level = np.cos(altitudes)
    return np.column_stack([level * np.cos(azimuths), level * np.sin(azimuths), np.sin(altitudes)])


def cast(town: Town, bodies: Iterable[Body], origin: Pose, rays: Floats, reach: float) -> Hits:
    """The rays are unit vectors in the world. The ground is taken to be the plane under their origin."""
    hits = Hits(_to_ground(town, origin, rays), np.zeros_like(rays))
    for body in bodies:
        box = body.box()
        offset, radius = np.subtract(box[:3], origin[:3]), math.hypot(*body.extent)
        apart = float(np.linalg.norm(offset))
        if apart > reach + radius:
            continue
        aimed = np.flatnonzero(rays @ offset >= (math.sqrt(apart**2 - radius**2) if apart > radius else -math.inf))
        frame = axes(Pose(yaw=body.pose.yaw))
        with np.errstate(divide="ignore", invalid="ignore"):
            faces = (frame @ offset + np.multiply.outer([-1, 1], body.extent))[:, None] / (rays[aimed] @ frame.T)
        enter, leave = faces.min(axis=0).max(axis=1), faces.max(axis=0).min(axis=1)
        nearer = (enter > 0) & (enter <= leave) & (enter < hits.distances[aimed])
        hits.distances[aimed[nearer]] = enter[nearer]
        hits.velocities[aimed[nearer]] = body.velocity
    hits.distances[hits.distances > reach] = np.inf
    return hits


def _to_ground(town: Town, origin: Pose, rays: Floats) -> Floats:
    level, east, _ = town.ground(*origin[:3], 0.0)
    south = town.ground(*origin[:3], 90.0).slope
    descent = rays @ np.array([math.tan(math.radians(east)), math.tan(math.radians(south)), -1.0])
    height, distances = origin.z - level, np.full(len(rays), np.inf)
    np.divide(height, descent, out=distances, where=descent * height > 0)
    return distances
