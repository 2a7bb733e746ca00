"""The points ahead on the route that an annotation names, found as the Zoo's agents find theirs."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple


class RoutePoint(NamedTuple):
    x: float
    y: float
    option: int


class PointQueue:
    def __init__(self, points: Sequence[RoutePoint], passed_within_m: float, look_ahead_m: float) -> None:
        self.ahead = list(points)
        self._passed_within_m, self._look_ahead_m = passed_within_m, look_ahead_m

    def step(self, x: float, y: float) -> RoutePoint:
        """Drops the points before the furthest one that is close to that place, and returns the one after it."""
        travelled, passed, furthest = 0.0, 0, -1.0
        for index, (before, point) in enumerate(itertools.pairwise(self.ahead), start=1):
            if travelled > self._look_ahead_m:
                break
            travelled += math.dist(before[:2], point[:2])
            if furthest < (distance := math.dist(point[:2], (x, y))) <= self._passed_within_m:
                passed, furthest = index, distance
        del self.ahead[: min(passed, len(self.ahead) - 2)]
        return self.ahead[1]
