"""Works out when and where along its line the ego would meet somebody.

The results are tables by time step and by cell. A cell is one metre of the line.
"""

import functools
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
"""More room than this between the ego and another actor makes no difference to a plan."""

_NEAR_LINE_M = 8.0
"""Only a box whose centre is within this distance of the line is tested against the ego."""
_SEARCH_STEP_M = 4
"""The search for the cell nearest to a box tries cells this far apart."""
_CELLS_AROUND = np.arange(-11, 12)
"""A box is tested against the ego in these cells, counted from the nearest one."""
_SAME_LEVEL_M = 4
"""A box further than this above or below the line is on another road."""
_STEEPEST_SLOPE = 0.1
"""The forecast has no heights, so an actor is allowed to climb or fall by this share of its way."""
_ALIGNED_COS = 0.7
"""An actor goes along the line if the cosine of the angle between them exceeds this."""
_FOLLOWING_COS = 0.8
"""An actor behind the ego goes its way if the cosine of the angle between them exceeds this."""
_FOLLOWING_OVERLAP_M = 0.3
"""An actor follows the ego if its path overlaps the ego's width by more than this."""
_WALKING_MPS = 2.5
"""A narrow actor below this speed is treated as a pedestrian. Traffic in a stream is faster."""
_EMERGENCY_HEADWAY_S = 1.0
"""An emergency vehicle is given this headway in place of the one in `_CLOSE`."""
_TAILGATED_S = 3.0
"""A vehicle that would run into the moving ego from behind within this time counts as a collision."""
_STREAM_REMEMBERED_S = 8.0
"""A place counts as part of a stream for this long after a vehicle was last forecast there."""


class _Margins(NamedTuple):
    """What is added to the half sizes of the two boxes before they are tested for overlap."""

    ego_length_m: float
    ego_width_m: float
    walker_length_m: float
    walker_width_m: float
    headway_s: float | Floats
    """The other's box grows by the distance that it covers in this time."""


_HIT = _Margins(ego_length_m=0.3, ego_width_m=0.15, walker_length_m=1.0, walker_width_m=0.2, headway_s=0.02)
"""Boxes that overlap with these margins count as a collision."""
_CLOSE = _Margins(ego_length_m=1.5, ego_width_m=0.45, walker_length_m=3.0, walker_width_m=2.0, headway_s=0.25)
"""Boxes that overlap with these margins count as a near miss."""


class Occupancy(NamedTuple):
    """What the ego would meet in each cell of its line, at each time step of the forecast."""

    clearance_m: Floats
    """Two tables of the room between the ego and whatever moves, up to `AMPLE_M`. It is negative in a collision.

    The first holds for each time step, and the second for half a step earlier.
    """
    close: Table
    """The ego would pass something that moves more closely than is comfortable."""
    chased: Table
    """Somebody now behind the ego, who may not brake, would run into it."""
    swept: Table
    """The cells that crossing or merging traffic will pass at any time, in which the ego should not stand."""
    stream: Table
    """The swept cells whose traffic has not been seen to brake for anybody."""
    blocked_at_m: float = np.inf
    """The distance at which the ego would touch something that stands still."""
    leader: tuple[float, float] | None = None
    """The gap in metres to the nearest actor that is moving ahead on the line, and its speed."""


def occupancy(stretch: Stretch, futures: Sequence[Future], ego: ActorState) -> Occupancy:
    """Tests the ego, placed in each cell of the stretch, against every box of those futures."""
    near_misses, chases = np.zeros((2, len(TIMES), len(stretch.x)), bool)
    clearance_m = np.full((2, *chases.shape), AMPLE_M)
    swept, stream = np.zeros((2, len(stretch.x)), bool)
    if not futures:
        return Occupancy(clearance_m, near_misses, chases, swept, stream)
    boxes = _Boxes(stretch, futures, ego)
    which = boxes.which
    cells = boxes.cells
    moving = boxes.moving
    heedless = boxes.heedless
    apart_m = boxes.apart_m(_HIT)
    hit = apart_m < 0
    headway_s = np.where(boxes.beacons, _EMERGENCY_HEADWAY_S, _CLOSE.headway_s)
    close = boxes.apart_m(_CLOSE._replace(headway_s=headway_s)) < 0
    in_line, ahead_m = boxes.in_line()
    present = moving & np.array([not future.expected for future in futures])
    behind = moving & in_line & (ahead_m < 0)
    leading = present & in_line & (ahead_m >= 0)
    streaming = moving & heedless & (boxes.speed > _WALKING_MPS)
    nearly_hit = close & (moving & (~behind | heedless))[which, None]
    near_misses[boxes.steps[nearly_hit], cells[nearly_hit]] = True
    hit_from_behind = hit & (present & behind & heedless)[which, None]
    chases[boxes.steps[hit_from_behind], cells[hit_from_behind]] = True
    boxes.enter(clearance_m[0], apart_m, present & ~behind)
    if ego.speed > _WALKING_MPS:  # then whoever is about to run into it from behind is as bad as anybody ahead
        soon_apart_m = np.where(TIMES[boxes.steps] < _TAILGATED_S, apart_m, AMPLE_M)
        boxes.enter(clearance_m[0], soon_apart_m, present & streaming & ~boxes.beacons)
    # Fast traffic could clip a corner of the ego between two time steps.
    fast = [_half_a_step_earlier(future) for future in itertools.compress(futures, streaming & present & ~behind)]
    if fast:
        earlier = _Boxes(stretch, fast, ego)
        earlier.enter(clearance_m[1], earlier.apart_m(_HIT), earlier.moving)
    sweeping = hit & (moving & ~in_line)[which, None]
    standing = hit & ~moving[which, None] & (boxes.ahead_m > 0)
    swept[cells[sweeping]] = True
    stream[cells[sweeping & streaming[which, None]]] = True
    blocked_at_m = float(cells[standing].min()) if standing.any() else np.inf
    gaps_m = np.where(leading, ahead_m - boxes.half_length - ego.extent[0], np.inf)
    leader = (float(gaps_m.min()), float(boxes.speed[gaps_m.argmin()])) if leading.any() else None
    return Occupancy(clearance_m, near_misses, chases, swept, stream, blocked_at_m, leader)


class StreamMemory:
    """Remembers where a stream of traffic that brakes for nobody crosses or joins the route.

    Its next vehicle can come into view at any moment, so the place stays dangerous while none is in sight.
    """

    def __init__(self, metres: int) -> None:
        self._last_swept_s = np.full(metres, -np.inf)
        """The time at which a stream was last forecast on each metre of the route."""

    def recall(self, others: Occupancy, start: float, time: float) -> Occupancy:
        """Notes what is swept now, on a stretch that begins at `start`, and adds what was swept lately."""
        metres = np.clip(round(start) + np.arange(len(others.stream)), 0, len(self._last_swept_s) - 1)
        self._last_swept_s[metres[others.stream]] = time
        stream = time - self._last_swept_s[metres] < _STREAM_REMEMBERED_S
        return others._replace(swept=others.swept | stream, stream=stream)


def _half_a_step_earlier(future: Future) -> Future:
    x, y, yaw = (np.append(part[0], (part[:-1] + part[1:]) / 2) for part in (future.x, future.y, future.yaw))
    return future._replace(x=x, y=y, yaw=yaw)


class _Boxes:
    """The others' forecast boxes as arrays by future, and by time step where they move.

    Only boxes near the line are tested. Row `i` of a test is future `which[i]` at time step `step[i]`,
    against the ego standing at each of `cells[i]`.
    """

    def __init__(self, stretch: Stretch, futures: Sequence[Future], ego: ActorState) -> None:
        self._stretch = stretch
        self._ego = ego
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
        self._offsets_m = [np.abs(part) for part in (self.ahead_m, right_m, *_in_frame(dx, dy, *heading))]
        self._turn = [np.abs(part) for part in _in_frame(*heading, *ego_heading)]

    def _near_line(self, z: Floats) -> tuple[_Indices, Table]:
        """Returns, by future and time step, roughly the nearest cell and whether the box is near enough to test."""
        line = self._stretch
        x = self.x
        y = self.y
        squares = (x[:, :, None] - line.x[::_SEARCH_STEP_M]) ** 2 + (y[:, :, None] - line.y[::_SEARCH_STEP_M]) ** 2
        least = squares.argmin(axis=2, keepdims=True)
        nearest = _SEARCH_STEP_M * least[:, :, 0]
        near = np.take_along_axis(squares, least, axis=2)[:, :, 0] < _NEAR_LINE_M**2
        near[~self.moving, 1:] = False
        climb_m = _STEEPEST_SLOPE * np.hypot(x - x[:, :1], y - y[:, :1])
        return nearest, near & (np.abs(line.z[nearest] - z[:, None]) < _SAME_LEVEL_M + climb_m)

    def apart_m(self, margins: _Margins) -> Floats:
        """Returns the widest distance between the boxes along any of their axes, which is negative if they overlap."""
        ego_length, ego_width = self._ego.extent[0] + margins.ego_length_m, self._ego.extent[1] + margins.ego_width_m
        crossing = self.walking & ~self.aligned
        length = self.half_length + (margins.walker_length_m * crossing + margins.headway_s * self.speed)
        width = self.half_width + margins.walker_width_m * crossing
        length, width = length[self.which, None], width[self.which, None]
        (along_ego, across_ego, along, across) = self._offsets_m
        (cos, sin) = self._turn
        distances_m = (
            along_ego - (ego_length + length * cos + width * sin),
            across_ego - (ego_width + length * sin + width * cos),
            along - (length + ego_length * cos + ego_width * sin),
            across - (width + ego_length * sin + ego_width * cos),
        )
        return np.asarray(functools.reduce(np.maximum, distances_m))

    def enter(self, clearance_m: Floats, apart_m: Floats, who: Table) -> None:
        """Lowers a table of clearances to the results of a test, for some of the futures."""
        chosen = (apart_m < AMPLE_M) & who[self.which, None]
        # numpy does this many times quicker with one index than with two.
        places = self.steps[chosen] * clearance_m.shape[1] + self.cells[chosen]
        np.minimum.at(clearance_m.reshape(-1), places, apart_m[chosen])

    def in_line(self) -> tuple[Table, Floats]:
        """Returns, by future, whether the actor is now in the ego's own file of traffic, and how far ahead it is."""
        line = self._stretch
        ego = self._ego
        cell = self.cell_now
        dx, dy = self.x_now - line.x[cell], self.y_now - line.y[cell]
        cos, sin = np.cos(line.yaw[cell]), np.sin(line.yaw[cell])
        ahead_m = cell + dx * cos + dy * sin
        right_m = dy * cos - dx * sin
        touching_m = ego.extent[1] + self.half_width
        on_line = self.aligned & (np.abs(right_m) < touching_m)
        # Behind the ego there is no line. Whoever is about to drive over its present place is following it.
        dx = self.x - ego.x
        dy = self.y - ego.y
        heading = np.radians(ego.yaw)
        closest = np.arange(len(cell)), np.hypot(dx, dy).argmin(axis=1)
        _, miss_m = _in_frame(dx[closest], dy[closest], np.cos(heading), np.sin(heading))
        same_way = np.cos(self.yaw[closest] - heading) > _FOLLOWING_COS
        follows = same_way & (np.abs(miss_m) < touching_m - _FOLLOWING_OVERLAP_M) & (ahead_m < -ego.extent[0])
        return np.where(ahead_m < 0, follows, on_line), ahead_m


def _in_frame(x: Floats, y: Floats, cos: Floats, sin: Floats) -> tuple[Floats, Floats]:
    """Returns a vector's components along a heading and to the right of it."""
    return x * cos + y * sin, y * cos - x * sin
