"""Casts rays against the ground and boxes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.world.geometry import Pose, Vector
from simulator.world.town import Town

Floats = NDArray[np.float64]
Colour = tuple[int, int, int]
"""A colour is its red, green and blue, each from 0 to 255."""


class Solid(NamedTuple):
    """A solid is a box that sensors see."""

    pose: Pose
    """The box's centre has this pose."""
    extent: Vector
    tag: int
    actor_id: int
    colour: Colour
    velocity: Vector = (0.0, 0.0, 0.0)


class Hits(NamedTuple):
    """The hits say what each of a bundle of rays has met."""

    distances: Floats
    """Each ray meets something at this distance, which is infinite if it meets nothing."""
    solids: NDArray[np.intp]
    """Each ray meets the solid with this index, or else has -1 for the ground."""
    cosines: Floats
    """Each ray's angle to the normal of the surface has this cosine."""


def axis_vectors(pose: Pose) -> tuple[Vector, Vector, Vector]:
    """Returns the pose's forward, right and up vectors."""
    angles = [*map(math.radians, pose[3:])]
    cp, cy, cr = map(math.cos, angles)
    sp, sy, sr = map(math.sin, angles)
    return (
        (cp * cy, cp * sy, sp),
        (cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, -cp * sr),
        (-cy * sp * cr - sy * sr, -sy * sp * cr + cy * sr, cp * cr),
    )


def axes(pose: Pose) -> Floats:
    """Returns the matrix whose rows are the pose's forward, right and up vectors."""
    return np.array(axis_vectors(pose))


def mounted(mount: Pose, parent: Pose) -> Pose:
    """Returns the world pose of something that has the pose `mount` in its parent's frame."""
    place = parent.to_world((mount.x, mount.y, mount.z))
    if not (parent.pitch and (mount.yaw or mount.roll)):
        return Pose(*place, parent.pitch + mount.pitch, parent.yaw + mount.yaw, mount.roll)
    (x, y, z), right, up = axes(mount) @ axes(parent)
    angles = math.atan2(z, math.hypot(x, y)), math.atan2(y, x), math.atan2(-right[2], up[2])
    return Pose(*place, *map(math.degrees, angles))


def directions(azimuths: Floats, altitudes: Floats) -> Floats:
    """Returns the unit vectors for azimuths and altitudes in radians."""
    level = np.cos(altitudes)
    return np.column_stack([level * np.cos(azimuths), level * np.sin(azimuths), np.sin(altitudes)])


def ground_plane(town: Town, origin: Pose) -> Vector:
    """Returns the ground's height under a point, and its rise per metre along x and along y."""
    level, east, _ = town.ground(*origin[:3], 0.0)
    south = town.ground(*origin[:3], 90.0).slope
    return level, math.tan(math.radians(east)), math.tan(math.radians(south))


def cast(town: Town, solids: Sequence[Solid], origin: Pose, rays: Floats, reach: float) -> Hits:
    """Returns what each ray meets first within `reach` metres, among the solids and the ground.

    The rays are unit vectors in the world. The ground is taken to be the plane under their origin.
    """
    hits = _to_ground(town, origin, rays)
    for index, solid in enumerate(solids):
        offset = np.subtract(solid.pose[:3], origin[:3])
        radius = math.hypot(*solid.extent)
        apart = math.hypot(*offset)
        if apart > reach + radius:
            continue
        aimed = np.flatnonzero(rays @ offset >= (math.sqrt(apart**2 - radius**2) if apart > radius else -math.inf))
        frame = axes(solid.pose)
        local = rays[aimed] @ frame.T
        with np.errstate(divide="ignore", invalid="ignore"):
            faces = (frame @ offset + np.multiply.outer([-1, 1], solid.extent))[:, None] / local
        entries = faces.min(axis=0)
        enter, leave = entries.max(axis=1), faces.max(axis=0).min(axis=1)
        nearer = np.flatnonzero((enter > 0) & (enter <= leave) & (enter < hits.distances[aimed]))
        hits.distances[aimed[nearer]] = enter[nearer]
        hits.solids[aimed[nearer]] = index
        hits.cosines[aimed[nearer]] = np.abs(local[nearer, entries[nearer].argmax(axis=1)])
    hits.distances[hits.distances > reach] = np.inf
    return hits


def _to_ground(town: Town, origin: Pose, rays: Floats) -> Hits:
    """Returns where each ray meets the plane of the ground under the origin."""
    level, *rise = ground_plane(town, origin)
    descent = rays @ np.array([*rise, -1.0])
    height = origin.z - level
    distances = np.full(len(rays), np.inf)
    np.divide(height, descent, out=distances, where=descent * height > 0)
    return Hits(distances, np.full(len(rays), -1), np.abs(descent) / math.hypot(*rise, 1.0))
