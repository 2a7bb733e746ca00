"""When and where along its line the ego would meet somebody: tables by time step and metre (a cell)."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from executor.agents.expert.forecast import NARROW_HALF_WIDTH_M, TIMES, Future
from executor.agents.expert.line import Floats, Stretch
from scenarios.stage.actors import ActorState

Table = NDArray[np.bool_]
_Indices = NDArray[np.intp]

AMPLE_M = 2.0

_NEAR_LINE_M, _SEARCH_STEP_M, _CELLS_AROUND = 8.0, 4, np.arange(-11, 12)
_SAME_LEVEL_M, _STEEPEST_SLOPE = 4, 0.1
_ALIGNED_COS, _FOLLOWING_COS, _FOLLOWING_OVERLAP_M = 0.7, 0.8, 0.3
_WALKING_MPS, _EMERGENCY_HEADWAY_S, _TAILGATED_S = 2.5, 1.0, 3.0


class _Margins(NamedTuple):
    """What is added to the half sizes of the two boxes before they are tested for overlap."""

    ego_length_m: float
    ego_width_m: float
    walker_length_m: float
    walker_width_m: float
    headway_s: float | Floats
    """The other's box grows by the distance that it covers in this time."""


_HIT = _Margins(ego_length_m=0.3, ego_width_m=0.15, walker_length_m=1.0, walker_width_m=0.2, headway_s=0.02)
_CLOSE = _Margins(ego_length_m=1.5, ego_width_m=0.45, walker_length_m=3.0, walker_width_m=2.0, headway_s=0.25)


class Occupancy(NamedTuple):
    clearance_m: Floats
    """Two tables of the room between the ego and whatever moves, up to `AMPLE_M`. It is negative in a collision.

    The first holds for each time step, and the second for half a step earlier.
    """
    close: Table
    """The ego would pass something that moves more closely than is comfortable."""
    chased: Table
    """Somebody now behind the ego, who may not brake, would run into it."""
    swept: Table
    """By metre alone: where crossing or merging traffic will pass, so that one should not stand there."""
    stream: Table
    """The part of that in which the traffic has not been seen to brake for anybody."""
    blocked_at_m: float = np.inf
    """The distance at which the ego would touch something that stands still."""
    leader: tuple[float, float] | None = None
    """The gap in metres to the nearest actor that is moving ahead on the line, and its speed."""


def occupancy(stretch: Stretch, futures: Sequence[Future], ego: ActorState) -> Occupancy:
    near_misses, chases = np.zeros((2, len(TIMES), len(stretch.x)), bool)
    clearance_m = np.full((2, *chases.shape), AMPLE_M)
    swept, stream = np.zeros((2, len(stretch.x)), bool)
    if not futures:
        return Occupancy(clearance_m, near_misses, chases, swept, stream)
    boxes = _Boxes(stretch, futures, ego)
    which, cells, moving, heedless = boxes.which, boxes.cells, boxes.moving, boxes.heedless
    apart_m = boxes.apart_m(_HIT)
    hit = apart_m < 0
    headway_s = np.where(boxes.beacons, _EMERGENCY_HEADWAY_S, _CLOSE.headway_s)
    close = boxes.apart_m(_CLOSE._replace(headway_s=headway_s)) < 0
    in_line, ahead_m = boxes.in_line()
    present = moving & np.array([not future.expected for future in futures])
    behind, leading = moving & in_line & (ahead_m < 0), present & in_line & (ahead_m >= 0)
    streaming = moving & heedless & (boxes.speed > _WALKING_MPS)
    for table, overlap, who in (
        (near_misses, close, moving & (~behind | heedless)),
        (chases, hit, present & behind & heedless),
    ):
        chosen = overlap & who[which, None]
        table[boxes.steps[chosen], cells[chosen]] = True
    boxes.enter(clearance_m[0], apart_m, present & ~behind)
    if ego.speed > _WALKING_MPS:  # then whoever is about to run into it from behind is as bad as anybody ahead
        soon_apart_m = np.where(TIMES[boxes.steps] < _TAILGATED_S, apart_m, AMPLE_M)
        boxes.enter(clearance_m[0], soon_apart_m, present & streaming & ~boxes.beacons)
    # Fast traffic could clip a corner of the ego between two time steps.
    if fast := [_half_a_step_earlier(future) for future in itertools.compress(futures, streaming & present & ~behind)]:
        earlier = _Boxes(stretch, fast, ego)
        earlier.enter(clearance_m[1], earlier.apart_m(_HIT), earlier.moving)
    sweeping, standing = hit & (moving & ~in_line)[which, None], hit & ~moving[which, None] & (boxes.ahead_m > 0)
    swept[cells[sweeping]] = stream[cells[sweeping & streaming[which, None]]] = True
    blocked_at_m = float(cells[standing].min()) if standing.any() else np.inf
    gaps_m = np.where(leading, ahead_m - boxes.half_length - ego.extent[0], np.inf)
    leader = (float(gaps_m.min()), float(boxes.speed[gaps_m.argmin()])) if leading.any() else None
    return Occupancy(clearance_m, near_misses, chases, swept, stream, blocked_at_m, leader)


def _half_a_step_earlier(future: Future) -> Future:
    x, y, yaw = (np.append(part[0], (part[:-1] + part[1:]) / 2) for part in (future.x, future.y, future.yaw))
    return future._replace(x=x, y=y, yaw=yaw)


class _Boxes:
    """The others' forecast boxes as arrays by future, and by time step where they move.

    Only boxes near the line are tested. Row `i` of a test is future `which[i]` at time step `step[i]`,
    against the ego standing at each of `cells[i]`.
    """

    def __init__(self, stretch: Stretch, futures: Sequence[Future], ego: ActorState) -> None:
        self._stretch, self._ego = stretch, ego
        self.x, self.y, self.yaw = np.array([(f.x, f.y, f.yaw) for f in futures]).swapaxes(0, 1).copy()
        self.half_length, self.half_width = np.array([(f.half_length, f.half_width) for f in futures]).T
        self.x_now, self.y_now, z, self.speed = np.array([(*f.actor.spot[:3], f.actor.speed) for f in futures]).T
        self.moving, self.heedless = np.array([(f.moving, not f.heeds_others) for f in futures]).T
        self.beacons = np.array([f.beacons for f in futures])
        nearest, near = self._near_line(z)
        self.cell_now = nearest[:, 0]
        self.aligned = np.cos(self.yaw[:, 0] - stretch.yaw[self.cell_now]) > _ALIGNED_COS
        self.walking = self.moving & (self.half_width < NARROW_HALF_WIDTH_M) & (self.speed < _WALKING_MPS)
        self.which, self.step = tested = np.nonzero(near)
        self.cells = cells = np.clip(nearest[tested][:, None] + _CELLS_AROUND, 0, len(stretch.x) - 1)
        self.steps = np.broadcast_to(self.step[:, None], cells.shape)
        dx, dy = self.x[tested][:, None] - stretch.x[cells], self.y[tested][:, None] - stretch.y[cells]
        ego_heading = np.cos(stretch.yaw)[cells], np.sin(stretch.yaw)[cells]
        heading = np.cos(self.yaw[tested])[:, None], np.sin(self.yaw[tested])[:, None]
        self.ahead_m, right_m = _in_frame(dx, dy, *ego_heading)
        self._offsets_m = np.abs([self.ahead_m, right_m, *_in_frame(dx, dy, *heading)])
        self._turn = np.abs(_in_frame(*heading, *ego_heading))

    def _near_line(self, z: Floats) -> tuple[_Indices, Table]:
        """By future and time step: roughly the nearest cell, and whether the box is near enough to be tested."""
        line, x, y = self._stretch, self.x, self.y
        squares = (x[:, :, None] - line.x[::_SEARCH_STEP_M]) ** 2 + (y[:, :, None] - line.y[::_SEARCH_STEP_M]) ** 2
        nearest, near = _SEARCH_STEP_M * squares.argmin(axis=2), squares.min(axis=2) < _NEAR_LINE_M**2
        near[~self.moving, 1:] = False
        climb_m = _STEEPEST_SLOPE * np.hypot(x - x[:, :1], y - y[:, :1])
        return nearest, near & (np.abs(line.z[nearest] - z[:, None]) < _SAME_LEVEL_M + climb_m)

    def apart_m(self, margins: _Margins) -> Floats:
        """Tests by separating axes: the widest gap along an edge of either box, which is negative if they overlap."""
        ego_length, ego_width = self._ego.extent[0] + margins.ego_length_m, self._ego.extent[1] + margins.ego_width_m
        crossing = self.walking & ~self.aligned
        length = self.half_length + (margins.walker_length_m * crossing + margins.headway_s * self.speed)
        width = self.half_width + margins.walker_width_m * crossing
        length, width = length[self.which, None], width[self.which, None]
        (along_ego, across_ego, along, across), (cos, sin) = self._offsets_m, self._turn
        gaps_m = (
            along_ego - (ego_length + length * cos + width * sin),
            across_ego - (ego_width + length * sin + width * cos),
            along - (length + ego_length * cos + ego_width * sin),
            across - (width + ego_length * sin + ego_width * cos),
        )
        return np.asarray(np.maximum.reduce(gaps_m))

    def enter(self, clearance_m: Floats, apart_m: Floats, who: Table) -> None:
        """Lowers a table of clearances to the results of a test, for some of the futures."""
        chosen = (apart_m < AMPLE_M) & who[self.which, None]
        np.minimum.at(clearance_m, (self.steps[chosen], self.cells[chosen]), apart_m[chosen])

    def in_line(self) -> tuple[Table, Floats]:
        """By future: whether the actor is now in the ego's own file of traffic, and how far ahead of the ego."""
        line, ego, cell = self._stretch, self._ego, self.cell_now
        dx, dy = self.x_now - line.x[cell], self.y_now - line.y[cell]
        cos, sin = np.cos(line.yaw[cell]), np.sin(line.yaw[cell])
        ahead_m, right_m, touching_m = cell + dx * cos + dy * sin, dy * cos - dx * sin, ego.extent[1] + self.half_width
        on_line = self.aligned & (np.abs(right_m) < touching_m)
        # Behind the ego there is no line. Whoever is about to drive over its present place is following it.
        dx, dy, heading = self.x - ego.x, self.y - ego.y, np.radians(ego.yaw)
        closest = np.arange(len(cell)), np.hypot(dx, dy).argmin(axis=1)
        _, miss_m = _in_frame(dx[closest], dy[closest], np.cos(heading), np.sin(heading))
        same_way = np.cos(self.yaw[closest] - heading) > _FOLLOWING_COS
        follows = same_way & (np.abs(miss_m) < touching_m - _FOLLOWING_OVERLAP_M) & (ahead_m < -ego.extent[0])
        return np.where(ahead_m < 0, follows, on_line), ahead_m


def _in_frame(x: Floats, y: Floats, cos: Floats, sin: Floats) -> tuple[Floats, Floats]:
    """A vector's components along a heading and to the right of it."""
    return x * cos + y * sin, y * cos - x * sin
