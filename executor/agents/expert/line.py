"""The line that the expert steers along: the route, with any detour."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.stage.ego_route import EgoRoute

Floats = NDArray[np.float64]

_SWING_M2 = 3.0
"""In a right turn, the line moves inwards by this many metres for each 1/m of curvature."""
_MOST_SWING_M = 0.5
"""The line moves inwards by no more than this."""


@dataclass(frozen=True)
class Detour:
    """Sideways offsets to the right, at distances along the route. It eases from each to the next."""

    knots: tuple[tuple[float, float], ...] = ((0.0, 0.0),)
    """The pairs of a distance along the route and an offset, in metres."""

    @property
    def end(self) -> float:
        return self.knots[-1][0]

    def offsets(self, distances: Floats) -> Floats:
        """Returns the offset to the right at each of these distances along the route."""
        result = np.full(len(distances), self.knots[0][1])
        for (start, before), (end, after) in zip(self.knots, self.knots[1:], strict=False):
            share = np.clip((distances - start) / max(end - start, 1e-6), 0, 1)
            result += (after - before) * share * share * (3 - 2 * share)
        return result


class Stretch(NamedTuple):
    """The line ahead, at every metre from the ego."""

    start: float
    """The distance along the route of the first point."""
    x: Floats
    y: Floats
    z: Floats
    yaw: Floats
    """The headings, in radians."""
    curvature: Floats


class Line:
    """The route, smoothed and sampled at every metre."""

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
        self._points = points
        self._yaw = _headings(points)

    def ahead(self, start: float, length: int, detour: Detour, nudge: float) -> Stretch:
        """Returns `length` metres of the line from `start`, moved to the right by the detour and the nudge."""
        distances = start + np.arange(length, dtype=np.float64)
        x, y, z = (np.interp(distances, self._along, self._points[:, axis]) for axis in range(3))
        yaw = np.interp(distances, self._along, self._yaw)
        right = detour.offsets(distances) + nudge
        x, y = x - right * np.sin(yaw), y + right * np.cos(yaw)
        yaw += np.arctan(np.gradient(right))
        turn = np.abs(np.convolve(np.gradient(yaw), np.ones(5) / 5, mode="same"))
        return Stretch(start, x, y, z, yaw, turn)


def _headings(points: Floats) -> Floats:
    return np.unwrap(np.arctan2(np.gradient(points[:, 1]), np.gradient(points[:, 0])))
