"""Provides the paths that our vehicles drive, with what a driver needs to know about them."""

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
_CORNERING_MPS2 = 3.0
"""A driver takes a bend with no more lateral acceleration than this."""
_BEND_BRAKING_MPS2 = 2.5
"""A driver slows for a bend with this deceleration."""
_IN_LANE_M = 1.6
"""A vehicle is in a path's lane if its centre is this close to the path."""
_IN_LANE_DEG = 45
"""A vehicle drives along a path's lane if their headings are this close."""


class LanePath(Polyline):
    """A lane path is a line for a vehicle to drive, which knows its junctions and the speeds for its bends."""

    def __init__(self, points: Sequence[Vector], in_junction: Sequence[bool] = ()) -> None:
        super().__init__(points)
        self.passages: list[tuple[float, float]] = []
        """The path enters and leaves each junction at these distances."""
        for inside, run in itertools.groupby(enumerate(in_junction), key=lambda item: item[1]):
            indices = [index for index, _ in run]
            if inside:
                beyond = min(indices[-1] + 1, len(points) - 1)
                self.passages.append((self.distances[indices[0]], self.distances[beyond]))

    @classmethod
    def along_lane(cls, waypoints: Sequence[carla.Waypoint], right: float = 0.0) -> "LanePath":
        """Returns the path through a lane's waypoints, moved `right` metres to their right."""
        spots = [Spot.of(waypoint) for waypoint in waypoints]
        if right:
            spots = [spot.moved(right=right) for spot in spots]
        flags = [waypoint.is_junction for waypoint in waypoints]
        if math.dist(spots[0][:2], spots[-1][:2]) < 1 and len(spots) < 3:
            return cls.straight(spots[0], STEP_M)
        return cls([spot[:3] for spot in spots], flags)

    @classmethod
    def straight(cls, start: Spot, length: float) -> "LanePath":
        return cls([start[:3], start.moved(length)[:3]])

    def spot(self, distance: float, right: float = 0.0) -> Spot:
        """Returns the place and the heading at a distance along the path, moved `right` metres to its right."""
        return Spot(*self.at(distance, right), self.yaw(distance))

    @cached_property
    def samples(self) -> NDArray[np.float64]:
        """Returns x, y and z at every `STEP_M` along the path, and as far past its end as a driver can see."""
        beyond = self.length + STEP_M * (SIGHT_SAMPLES + 2)
        along = [*self.along, beyond]
        points = np.array([*self.points, self.at(beyond)])
        steps = np.arange(0.0, beyond, STEP_M)
        return np.stack([np.interp(steps, along, points[:, axis]) for axis in range(3)], axis=1)

    @cached_property
    def bend_speeds(self) -> list[float]:
        """Returns for each of `points` the highest speed from which our drivers can take the later bends."""
        return self.speeds(lateral_mps2=_CORNERING_MPS2, braking_mps2=_BEND_BRAKING_MPS2)

    def nearest(self, x: float, y: float) -> tuple[float, float]:
        """Returns how far along the path a point is, and how far to its right. Unlike `locate`, it needs no hint."""
        samples = self.samples[: int(self.length / STEP_M) + 1]
        return self.locate(x, y, STEP_M * int(np.hypot(samples[:, 0] - x, samples[:, 1] - y).argmin()))

    def carries(self, x: float, y: float, yaw: float, margin: float = 0.0) -> bool:
        """Returns whether something at that pose drives in this lane, up to `margin` metres beyond its ends."""
        distance, right = self.nearest(x, y)
        on_it = -margin <= distance <= self.length + margin and abs(right) < _IN_LANE_M
        return on_it and abs(turn_between(self.yaw(distance), yaw)) < _IN_LANE_DEG


def ease(share: float) -> float:
    """Maps a share from 0 to 1 onto the shape of a lane change, which has no kink at either end."""
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)
