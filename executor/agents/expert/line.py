"""The line that the expert steers along: the route, with any detour."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.stage.ego_route import EgoRoute

Floats = NDArray[np.float64]

_SWING_M2 = 3.0
"""Metres of swing per unit of curvature."""
_MOST_SWING_M = 0.5


@dataclass(frozen=True)
class Detour:
    """Sideways offsets to the right, at distances along the route. It eases from each to the next."""

    knots: tuple[tuple[float, float], ...] = ((0.0, 0.0),)

    @property
    def end(self) -> float:
        return self.knots[-1][0]

    def offsets(self, distances: Floats) -> Floats:
        result = np.full(len(distances), self.knots[0][1])
        for (start, before), (end, after) in zip(self.knots, self.knots[1:], strict=False):
            share = np.clip((distances - start) / max(end - start, 1e-6), 0, 1)
            result += (after - before) * share * share * (3 - 2 * share)
        return result


class Stretch(NamedTuple):
    """The line ahead, at every metre from the ego."""

    start: float
    x: Floats
    y: Floats
    z: Floats
    yaw: Floats
    """In radians."""
    curvature: Floats


class Line:
    def __init__(self, route: EgoRoute) -> None:
        self._along = np.arange(0.0, route.length + 200)
        points = np.array([route.at(distance) for distance in self._along])
        points[1:-1] = (points[:-2] + 2 * points[1:-1] + points[2:]) / 4
        yaw = _headings(points)
        # A car's nose swings wide of its path. In a right turn that is where the oncoming cars wait.
        inwards = np.clip(
            _SWING_M2 * np.convolve(np.gradient(yaw), np.hanning(13) / 6, mode="same"), 0.0, _MOST_SWING_M
        )
        points[:, :2] += inwards[:, None] * np.stack([-np.sin(yaw), np.cos(yaw)], axis=1)
        self._points, self._yaw = points, _headings(points)

    def ahead(self, start: float, length: int, detour: Detour, nudge: float) -> Stretch:
        distances = start + np.arange(length, dtype=np.float64)
        x, y, z = (np.interp(distances, self._along, self._points[:, axis]) for axis in range(3))
        yaw, right = np.interp(distances, self._along, self._yaw), detour.offsets(distances) + nudge
        x, y = x - right * np.sin(yaw), y + right * np.cos(yaw)
        yaw += np.arctan(np.gradient(right))
        turn = np.abs(np.convolve(np.gradient(yaw), np.ones(5) / 5, mode="same"))
        return Stretch(start, x, y, z, yaw, turn)


def _headings(points: Floats) -> Floats:
    return np.unwrap(np.arctan2(np.gradient(points[:, 1]), np.gradient(points[:, 0])))
