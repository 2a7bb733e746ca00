"""When and where along its line the ego would meet somebody: tables by time step and metre (a cell)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from executor.agents.expert.forecast import NARROW_HALF_WIDTH_M, TIMES, Future
from executor.agents.expert.line import Floats, Stretch
from scenarios.stage.actor_manager import BEACONS
from scenarios.stage.actors import ActorState

Table = NDArray[np.bool_]
_Indices = NDArray[np.intp]

_NEAR_LINE_M, _SEARCH_STEP_M, _CELLS_AROUND = 8.0, 4, np.arange(-11, 12)
_SAME_LEVEL_M, _STEEPEST_SLOPE = 4, 0.1
_ALIGNED_COS, _FOLLOWING_COS, _FOLLOWING_OVERLAP_M = 0.7, 0.8, 0.3
_WALKING_MPS, _EMERGENCY_HEADWAY_S = 2.5, 1.0


class _Margins(NamedTuple):
    """What is added to the half sizes of the two boxes before they are tested for overlap."""

    ego_length_m: float
    ego_width_m: float
    walker_length_m: float
    walker_width_m: float
    headway_s: float | Floats
    """The other's box grows by the distance that it covers in this time."""


_HIT = _Margins(ego_length_m=0.4, ego_width_m=0.15, walker_length_m=1.0, walker_width_m=0.2, headway_s=0.03)
_CLOSE = _Margins(ego_length_m=1.5, ego_width_m=0.45, walker_length_m=3.0, walker_width_m=2.0, headway_s=0.25)


class Occupancy(NamedTuple):
    hit: Table
    """The ego would touch something that moves."""
    close: Table
    """The ego would pass something that moves more closely than is comfortable."""
    chased: Table
    """Somebody now behind the ego, who may not brake, would run into it."""
    swept: Table
    """By metre alone: where crossing or merging traffic will pass, so that one should not stand there."""
    blocked_at_m: float = np.inf
    """The distance at which the ego would touch something that stands still."""
    leader: tuple[float, float] | None = None
    """The gap in metres to the nearest actor that is moving ahead on the line, and its speed."""
    all_heed: bool = True
    """Everybody who sweeps the line has been seen to react to traffic."""


def occupancy(stretch: Stretch, futures: Sequence[Future], ego: ActorState) -> Occupancy:
    tables, swept = np.zeros((3, len(TIMES), len(stretch.x)), bool), np.zeros(len(stretch.x), bool)
    if not futures:
        return Occupancy(tables[0], tables[1], tables[2], swept)
    boxes = _Boxes(stretch, futures, ego)
    which, cells, moving, heedless = boxes.which, boxes.cells, boxes.moving, boxes.heedless
    hit = boxes.overlap(_HIT)
    close = boxes.overlap(_CLOSE._replace(headway_s=np.where(boxes.beacons, _EMERGENCY_HEADWAY_S, _CLOSE.headway_s)))
    in_line, ahead_m = boxes.in_line()
    behind, leading = moving & in_line & (ahead_m < 0), moving & in_line & (ahead_m >= 0)
    steps = np.broadcast_to(boxes.step[:, None], cells.shape)
    for table, overlap, who in (
        (tables[0], hit, moving & ~behind),
        (tables[1], close, moving & (~behind | heedless)),
        (tables[2], hit, behind & heedless),
    ):
        chosen = overlap & who[which, None]
        table[steps[chosen], cells[chosen]] = True
    sweeping, standing = hit & (moving & ~in_line)[which, None], hit & ~moving[which, None] & (boxes.ahead_m > 0)
    swept[cells[sweeping]] = True
    blocked_at_m = float(cells[standing].min()) if standing.any() else np.inf
    gaps_m = np.where(leading, ahead_m - boxes.half_length - ego.extent[0], np.inf)
    leader = (float(gaps_m.min()), float(boxes.speed[gaps_m.argmin()])) if leading.any() else None
    all_heed = not (sweeping & heedless[which, None]).any()
    return Occupancy(tables[0], tables[1], tables[2], swept, blocked_at_m, leader, all_heed)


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
        self.beacons = np.array([bool(f.actor.lamps & BEACONS) for f in futures])
        nearest, near = self._near_line(z)
        self.cell_now = nearest[:, 0]
        self.aligned = np.cos(self.yaw[:, 0] - stretch.yaw[self.cell_now]) > _ALIGNED_COS
        self.walking = self.moving & (self.half_width < NARROW_HALF_WIDTH_M) & (self.speed < _WALKING_MPS)
        self.which, self.step = tested = np.nonzero(near)
        self.cells = cells = np.clip(nearest[tested][:, None] + _CELLS_AROUND, 0, len(stretch.x) - 1)
        dx, dy = self.x[tested][:, None] - stretch.x[cells], self.y[tested][:, None] - stretch.y[cells]
        ego_heading = np.cos(stretch.yaw)[cells], np.sin(stretch.yaw)[cells]
        heading = np.cos(self.yaw[tested])[:, None], np.sin(self.yaw[tested])[:, None]
        self.ahead_m, right_m = _in_frame(dx, dy, *ego_heading)
        self._apart_m = np.abs([self.ahead_m, right_m, *_in_frame(dx, dy, *heading)])
        self._turn = np.abs(_in_frame(*heading, *ego_heading))

    def _near_line(self, z: Floats) -> tuple[_Indices, Table]:
        """By future and time step: roughly the nearest cell, and whether the box is near enough to be tested."""
        line, x, y = self._stretch, self.x, self.y
        squares = (x[:, :, None] - line.x[::_SEARCH_STEP_M]) ** 2 + (y[:, :, None] - line.y[::_SEARCH_STEP_M]) ** 2
        nearest, near = _SEARCH_STEP_M * squares.argmin(axis=2), squares.min(axis=2) < _NEAR_LINE_M**2
        near[~self.moving, 1:] = False
        climb_m = _STEEPEST_SLOPE * np.hypot(x - x[:, :1], y - y[:, :1])
        return nearest, near & (np.abs(line.z[nearest] - z[:, None]) < _SAME_LEVEL_M + climb_m)

    def overlap(self, margins: _Margins) -> Table:
        """Tests by separating axes: two boxes overlap unless they are apart along an edge of one of them."""
        ego_length, ego_width = self._ego.extent[0] + margins.ego_length_m, self._ego.extent[1] + margins.ego_width_m
        crossing = self.walking & ~self.aligned
        length = self.half_length + (margins.walker_length_m * crossing + margins.headway_s * self.speed)
        width = self.half_width + margins.walker_width_m * crossing
        length, width = length[self.which, None], width[self.which, None]
        (along_ego, across_ego, along, across), (cos, sin) = self._apart_m, self._turn
        return np.asarray(
            (along_ego < ego_length + length * cos + width * sin)
            & (across_ego < ego_width + length * sin + width * cos)
            & (along < length + ego_length * cos + ego_width * sin)
            & (across < width + ego_length * sin + ego_width * cos)
        )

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
