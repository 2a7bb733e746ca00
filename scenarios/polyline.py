"""Measures places along a line on the road, in metres from its start."""

import bisect
import itertools
import math
from collections.abc import Iterable

from recorder.base import Vector

_SHORTEST_STEP_M = 0.2
"""A point that is closer to the one before it is dropped."""
_CHORD_M = 3.0
"""The curvature at a place is taken from the points this far before and after it."""


class Polyline:
    """A polyline joins points by straight segments, and continues straight beyond both ends.

    Distances are horizontal. Plans repeat points and sometimes step back, so points that make no headway are dropped.
    """

    def __init__(self, points: Iterable[Vector]) -> None:
        self.points: list[Vector] = []
        self._directions: list[tuple[float, float]] = []
        self.along = [0.0]
        """Each of `points` lies at this distance along the line."""
        self.distances: list[float] = []
        """Each point that was given, even one that was dropped, lies at this distance along the line."""
        for point in points:
            if not self.points:
                self.points.append(point)
            dx, dy = point[0] - self.points[-1][0], point[1] - self.points[-1][1]
            step = math.hypot(dx, dy)
            backwards = self._directions and dx * self._directions[-1][0] + dy * self._directions[-1][1] < -step / 2
            if step >= _SHORTEST_STEP_M and not backwards:
                self.points.append(point)
                self._directions.append((dx / step, dy / step))
                self.along.append(self.along[-1] + step)
            self.distances.append(self.along[-1])
        if not self._directions:
            raise ValueError("a path needs two points that lie apart")
        self.length = self.along[-1]

    def at(self, distance: float, right: float = 0.0) -> Vector:
        """Returns the point at a distance along the line, moved `right` metres to its right."""
        index = self._segment(distance)
        x, y, z = self.points[index]
        ux, uy = self._directions[index]
        rest = distance - self.along[index]
        share = min(max(rest / (self.along[index + 1] - self.along[index]), 0.0), 1.0)
        return (x + rest * ux - right * uy, y + rest * uy + right * ux, z + share * (self.points[index + 1][2] - z))

    def yaw(self, distance: float) -> float:
        """Returns the line's heading at a distance along it, in degrees."""
        ux, uy = self._directions[self._segment(distance)]
        return math.degrees(math.atan2(uy, ux))

    def locate(self, x: float, y: float, near: float) -> tuple[float, float]:
        """Returns how far along the line a point is, and how far to its right.

        The search walks from the distance `near`, so it does not jump where the line passes close to itself.
        """
        index = self._segment(near)
        last = len(self._directions) - 1
        ahead, right = self._offsets(index, x, y)
        while index > 0 and ahead < 0:
            index -= 1
            ahead, right = self._offsets(index, x, y)
        while index < last and self.along[index] + ahead > self.along[index + 1]:
            index += 1
            ahead, right = self._offsets(index, x, y)
        return self.along[index] + (max(ahead, 0.0) if index else ahead), right

    def speeds(self, lateral_mps2: float, braking_mps2: float) -> list[float]:
        """Returns for each point the highest speed from which every later bend can be taken, in m/s."""
        speeds = [math.sqrt(lateral_mps2 / max(self._curvature(distance), 1e-4)) for distance in self.along]
        for index, (here, there) in reversed(list(enumerate(itertools.pairwise(self.along)))):
            speeds[index] = min(speeds[index], math.sqrt(speeds[index + 1] ** 2 + 2 * braking_mps2 * (there - here)))
        return speeds

    def index(self, distance: float) -> int:
        """Returns the index of the next of `points` from a distance along the line."""
        return self._segment(distance) + 1

    def _curvature(self, distance: float) -> float:
        (ax, ay, _), (bx, by, _), (cx, cy, _) = (self.at(distance + d) for d in (-_CHORD_M, 0.0, _CHORD_M))
        turn = math.atan2(cy - by, cx - bx) - math.atan2(by - ay, bx - ax)
        return abs(math.remainder(turn, math.tau)) / _CHORD_M

    def _segment(self, distance: float) -> int:
        """Returns the index of the segment at a distance; beyond an end, that of the first or the last."""
        return bisect.bisect_right(self.along, distance, 1, len(self._directions)) - 1

    def _offsets(self, index: int, x: float, y: float) -> tuple[float, float]:
        """Returns how far a point is ahead of a segment's start, and to its right."""
        px, py, _ = self.points[index]
        ux, uy = self._directions[index]
        return (x - px) * ux + (y - py) * uy, (y - py) * ux - (x - px) * uy
