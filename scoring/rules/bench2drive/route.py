"""The official criteria follow the ego along the plan by the points that it has passed, as `RouteLine` does."""

import numpy as np
from numpy.typing import ArrayLike

from recorder.attempt import Plan
from recorder.table import Floats

_Gate = tuple[int, float, float, float, float, float, float]
"""A gate is the plane across the route at one point, given by the point's index, location and forward vector."""


def forward(pitch: ArrayLike, yaw: ArrayLike) -> Floats:
    """Returns the forward vectors of poses given in degrees, along the last axis."""
    pitch = np.radians(pitch)
    yaw = np.radians(yaw)
    return np.stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)], axis=-1)


def distances(a: ArrayLike, b: ArrayLike) -> Floats:
    """Returns distances between points, in 32 bits as in CARLA, so that lengths round to the official millimetre."""
    offset = np.asarray(a, np.float32) - np.asarray(b, np.float32)
    return np.asarray(np.sqrt((offset * offset).sum(axis=-1)), np.float64)


class RouteLine:
    """A route line holds the plan's points with their distance from the start, and tells which the ego has passed."""

    def __init__(self, plan: Plan) -> None:
        self.points = [point.location for point in plan.points]
        self.along: list[float] = [0.0, *np.cumsum(distances(self.points[1:], self.points[:-1])).tolist()]
        """Each point is this many metres along the route."""
        self.length = self.along[-1]
        headings = forward([point.pitch for point in plan.points], [point.yaw for point in plan.points]).tolist()
        self._gates: list[_Gate] = [(n, *self.points[n], fx, fy, fz) for n, (fx, fy, fz) in enumerate(headings)]

    def passed(self, index: int, window: int, x: float, y: float, z: float) -> list[int]:
        """Returns which of the `window` points after `index` the ego is beyond. Lateral distance plays no part."""
        found = []
        for ahead, px, py, pz, fx, fy, fz in self._gates[index + 1 : index + 1 + window]:
            if (x - px) * fx + (y - py) * fy + (z - pz) * fz > 0:
                found.append(ahead)
        return found
