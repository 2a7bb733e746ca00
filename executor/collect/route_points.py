"""The points ahead on the route that an annotation names, found as the Zoo's agents find theirs."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple


class RoutePoint(NamedTuple):
    """A point of the plan, with the value of its `RoadOption`."""

    x: float
    y: float
    option: int


class PointQueue:
    """The points of a plan that the ego has not passed yet."""

    def __init__(self, points: Sequence[RoutePoint], passed_within_m: float, look_ahead_m: float) -> None:
        self.ahead = list(points)
        self._passed_within_m = passed_within_m
        self._look_ahead_m = look_ahead_m

    def step(self, x: float, y: float) -> RoutePoint:
        """Drops the points before the furthest one that is close to that place, and returns the one after it."""
        travelled = 0.0
        passed = 0
        furthest = -1.0
        for index, (before, point) in enumerate(itertools.pairwise(self.ahead), start=1):
            if travelled > self._look_ahead_m:
                break
            travelled += math.dist(before[:2], point[:2])
            distance = math.dist(point[:2], (x, y))
            if furthest < distance <= self._passed_within_m:
                passed = index
                furthest = distance
        del self.ahead[: min(passed, len(self.ahead) - 2)]
        return self.ahead[1]
