"""These functions move along and across the lanes of a map."""

import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import carla

STEP_M = 2.0
"""Lanes are followed, and paths are sampled, in steps of this length."""
_BRANCH_PROBE_M = 12.0
"""The branches of a fork are compared by their headings this far along them."""
_NARROWEST_M = 0.05
"""A lane that is no wider counts as absent."""
_NARROWEST_DRIVABLE_M = 2.25
"""A narrower lane has no room for a car."""

Chooser = Callable[[carla.Waypoint, Sequence[carla.Waypoint]], carla.Waypoint]
"""A chooser is given the waypoint before a fork and the fork's branches, and returns the branch to take."""


class Side(IntEnum):
    """A side is the sign of an offset to the right, so it can be multiplied by a distance."""

    LEFT = -1
    RIGHT = 1


class Spot(NamedTuple):
    """A spot is a place and a heading in degrees, with the width of the lane that it was taken from."""

    x: float
    y: float
    z: float
    yaw: float
    width: float = 0.0

    @classmethod
    def of(cls, waypoint: carla.Waypoint) -> "Spot":
        transform = waypoint.transform
        location = transform.location
        return cls(location.x, location.y, location.z, transform.rotation.yaw, waypoint.lane_width)

    def moved(self, forward: float = 0.0, right: float = 0.0) -> "Spot":
        """Returns this spot moved so many metres along its heading, and to its right."""
        cos, sin = math.cos(math.radians(self.yaw)), math.sin(math.radians(self.yaw))
        return Spot(self.x + forward * cos - right * sin, self.y + forward * sin + right * cos, *self[2:])

    def turned(self, degrees: float) -> "Spot":
        """Returns the same place with its heading turned, positive to the right."""
        return self._replace(yaw=self.yaw + degrees)

    def offset_of(self, x: float, y: float) -> tuple[float, float]:
        """Returns how far a point is ahead of this spot, and how far to its right."""
        cos, sin = math.cos(math.radians(self.yaw)), math.sin(math.radians(self.yaw))
        return (x - self.x) * cos + (y - self.y) * sin, (y - self.y) * cos - (x - self.x) * sin


def turn_between(first_yaw: float, second_yaw: float) -> float:
    """Returns the shorter turn from the first heading to the second, in degrees, positive to the right."""
    return math.remainder(second_yaw - first_yaw, 360.0)


def yaw_of(waypoint: carla.Waypoint) -> float:
    return float(waypoint.transform.rotation.yaw)


def straightest(origin: carla.Waypoint, branches: Sequence[carla.Waypoint], back: bool = False) -> carla.Waypoint:
    """Returns the branch that turns least from the origin's heading. With `back`, the branches lie behind it."""

    def bend(branch: carla.Waypoint) -> float:
        further = (branch.previous if back else branch.next)(_BRANCH_PROBE_M) or [branch]
        return min(abs(turn_between(yaw_of(origin), yaw_of(waypoint))) for waypoint in further)

    return min(branches, key=bend)


def follow(
    start: carla.Waypoint, distance: float, choose: Chooser = straightest, to_junction: bool = False
) -> list[carla.Waypoint]:
    """Returns the lane's waypoints from `start`, which is included, for that distance or until the lane ends.

    With `to_junction`, they also end before the next junction.
    """
    lane = [start]
    while STEP_M * (len(lane) - 1) < distance and (ahead := lane[-1].next(STEP_M)):
        waypoint = choose(lane[-1], ahead) if len(ahead) > 1 else ahead[0]
        if to_junction and waypoint.is_junction and not lane[-1].is_junction:
            break
        lane.append(waypoint)
    return lane


def lead_up(end: carla.Waypoint, distance: float, to_junction: bool = False) -> list[carla.Waypoint]:
    """Returns that length of the lane that leads to `end`, which is included, in driving order.

    With `to_junction`, the waypoints begin no further back than the previous junction.
    """
    lane = [end]
    while STEP_M * (len(lane) - 1) < distance and (behind := lane[-1].previous(STEP_M)):
        waypoint = straightest(lane[-1], behind, back=True) if len(behind) > 1 else behind[0]
        if to_junction and waypoint.is_junction and not lane[-1].is_junction:
            break
        lane.append(waypoint)
    return lane[::-1]


def lanes_beside(road_map: carla.Map, waypoint: carla.Waypoint, side: Side) -> list[carla.Waypoint]:
    """Returns the road's other lanes on that side, of any type and direction, nearest first."""
    step = side * (1 if waypoint.lane_id > 0 else -1)
    s = max(waypoint.s - 1e-3, 0.0)  # the lookup refuses an s at the very end of the road
    lane_id = waypoint.lane_id
    lanes: list[carla.Waypoint] = []
    while True:
        lane_id += step
        if lane_id == 0:  # this is the road's centre line, and no lane
            lane_id = step
        lane = road_map.get_waypoint_xodr(waypoint.road_id, lane_id, s)
        if not lane:
            return lanes
        if lane.lane_width > _NARROWEST_M:
            lanes.append(lane)


def is_drivable(lane: carla.Waypoint) -> bool:
    """Returns whether this is a driving lane that is wide enough for a car."""
    return bool(lane.lane_type == carla.LaneType.Driving and lane.lane_width >= _NARROWEST_DRIVABLE_M)


def same_way(first: carla.Waypoint, second: carla.Waypoint) -> bool:
    """Returns whether two lanes of one road run in the same direction."""
    return bool(first.lane_id * second.lane_id > 0)


def parallel_lanes(road_map: carla.Map, waypoint: carla.Waypoint) -> list[carla.Waypoint]:
    """Returns the driving lanes in the waypoint's direction, its own included, from left to right."""
    left, right = lanes_beside(road_map, waypoint, Side.LEFT), lanes_beside(road_map, waypoint, Side.RIGHT)
    return [lane for lane in (*left[::-1], waypoint, *right) if is_drivable(lane) and same_way(lane, waypoint)]


def oncoming_lanes(road_map: carla.Map, waypoint: carla.Waypoint) -> list[carla.Waypoint]:
    """Returns the road's driving lanes in the opposite direction, nearest first."""
    left = lanes_beside(road_map, waypoint, Side.LEFT)
    return [lane for lane in left if is_drivable(lane) and not same_way(lane, waypoint)]
