"""A path for a vehicle to drive, with what a driver needs to know about it."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import carla
import numpy as np
from numpy.typing import NDArray

from recorder.base import Vector
from scenarios.polyline import Polyline
from scenarios.stage.lanes import STEP_M, Spot, turn_between

SIGHT_SAMPLES = 32
"""A driver looks this many steps ahead."""


class LanePath(Polyline):
    def __init__(self, points: Sequence[Vector], in_junction: Sequence[bool] = ()) -> None:
        super().__init__(points)
        self.passages: list[tuple[float, float]] = []
        """The distances at which the path enters and leaves each junction."""
        for inside, run in itertools.groupby(enumerate(in_junction), key=lambda item: item[1]):
            indices = [index for index, _ in run]
            if inside:
                beyond = min(indices[-1] + 1, len(points) - 1)
                self.passages.append((self.distances[indices[0]], self.distances[beyond]))

    @classmethod
    def along_lane(cls, waypoints: Sequence[carla.Waypoint], right: float = 0.0) -> "LanePath":
        spots = [Spot.of(waypoint).moved(right=right) for waypoint in waypoints]
        flags = [waypoint.is_junction for waypoint in waypoints]
        if math.dist(spots[0][:2], spots[-1][:2]) < 1 and len(spots) < 3:
            return cls.straight(spots[0], STEP_M)
        return cls([spot[:3] for spot in spots], flags)

    @classmethod
    def straight(cls, start: Spot, length: float) -> "LanePath":
        return cls([start[:3], start.moved(length)[:3]])

    def spot(self, distance: float, right: float = 0.0) -> Spot:
        return Spot(*self.at(distance, right), self.yaw(distance))

    @cached_property
    def samples(self) -> NDArray[np.float64]:
        """x, y and z at every step, for as far past the end as a driver can see."""
        beyond = self.length + STEP_M * (SIGHT_SAMPLES + 2)
        along, points = [*self.along, beyond], np.array([*self.points, self.at(beyond)])
        steps = np.arange(0.0, beyond, STEP_M)
        return np.stack([np.interp(steps, along, points[:, axis]) for axis in range(3)], axis=1)

    @cached_property
    def bend_speeds(self) -> list[float]:
        return self.speeds(lateral_mps2=3.0, braking_mps2=2.5)

    def nearest(self, x: float, y: float) -> tuple[float, float]:
        """As `locate`, for a point that could be anywhere along it."""
        samples = self.samples[: int(self.length / STEP_M) + 1]
        return self.locate(x, y, STEP_M * int(np.hypot(samples[:, 0] - x, samples[:, 1] - y).argmin()))

    def carries(self, x: float, y: float, yaw: float, margin: float = 0.0) -> bool:
        """Whether something at that pose is driving in this lane."""
        distance, right = self.nearest(x, y)
        on_it = -margin <= distance <= self.length + margin and abs(right) < 1.6
        return on_it and abs(turn_between(self.yaw(distance), yaw)) < 45


def ease(share: float) -> float:
    """From 0 to 1, without a kink at either end: the shape of a lane change."""
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)
