"""When and where along its line the ego would meet somebody: tables by time step and metre."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from executor.agents.expert.forecast import TIMES, Future
from executor.agents.expert.line import Floats, Stretch
from scenarios.stage.actor_manager import BEACONS
from scenarios.stage.actors import ActorState

Table = NDArray[np.bool_]

_WINDOW = np.arange(-11, 12)
_WALKER_BERTH_M = 1.0


@dataclass
class Occupancy:
    hit: Table
    """The ego would touch something that moves."""
    close: Table
    """It would pass it more closely than is comfortable."""
    chased: Table
    """Somebody now behind it, who may not brake, would run into it."""
    swept: Table
    """By metre alone: where crossing or merging traffic will pass, so that one should not stand there."""
    blocked_at: float
    """Metres to where the ego would touch something that stands still."""
    leader: tuple[float, float] | None
    """The gap to the nearest thing that is moving ahead on the line, and its speed."""
    all_heed: bool = True
    """Everybody who sweeps the line has been seen to mind the traffic."""


def occupancy(stretch: Stretch, futures: Sequence[Future], ego: ActorState) -> Occupancy:
    shape = len(TIMES), len(stretch.x)
    tables = np.zeros((3, *shape), bool)
    result = Occupancy(tables[0], tables[1], tables[2], np.zeros(shape[1], bool), np.inf, None)
    if not futures:
        return result
    x, y, yaw = (np.array([getattr(future, name) for future in futures]) for name in ("x", "y", "yaw"))
    moving = np.array([future.moving for future in futures])
    coarse = (x[:, :, None] - stretch.x[::4]) ** 2 + (y[:, :, None] - stretch.y[::4]) ** 2
    nearest, near = 4 * coarse.argmin(axis=2), coarse.min(axis=2) < 8.0**2
    near[~moving, 1:] = False
    near &= np.abs(stretch.z[nearest] - np.array([future.actor.z for future in futures])[:, None]) < 4 + 0.1 * np.hypot(
        x - x[:, :1], y - y[:, :1]
    )
    which, step = np.nonzero(near)
    cells = np.clip(nearest[which, step][:, None] + _WINDOW, 0, shape[1] - 1)

    def overlaps(ego_margin: tuple[float, float], lengthen: Floats, widen: Floats) -> Table:
        """Separating axes: whether the two boxes overlap, for each cell."""
        own_length, own_width = ego.extent[0] + ego_margin[0], ego.extent[1] + ego_margin[1]
        length, width = (lengths + lengthen)[which, None], (widths + widen)[which, None]
        return np.asarray(
            (along < own_length + length * cos + width * sin)
            & (across < own_width + length * sin + width * cos)
            & (their_along < length + own_length * cos + own_width * sin)
            & (their_across < width + own_length * sin + own_width * cos)
        )

    lengths, widths = np.array([(future.half_length, future.half_width) for future in futures]).T
    dx, dy = x[which, step][:, None] - stretch.x[cells], y[which, step][:, None] - stretch.y[cells]
    own_cos, own_sin = np.cos(stretch.yaw)[cells], np.sin(stretch.yaw)[cells]
    their_cos, their_sin = np.cos(yaw[which, step])[:, None], np.sin(yaw[which, step])[:, None]
    along, across = np.abs(dx * own_cos + dy * own_sin), np.abs(dy * own_cos - dx * own_sin)
    their_along, their_across = np.abs(dx * their_cos + dy * their_sin), np.abs(dy * their_cos - dx * their_sin)
    cos, sin = np.abs(own_cos * their_cos + own_sin * their_sin), np.abs(own_cos * their_sin - own_sin * their_cos)

    speeds = np.array([future.actor.speed for future in futures])
    berth = _WALKER_BERTH_M * (moving & ((widths < 0.5) & (speeds < 2.5) & ~_aligned(stretch, nearest, yaw)))
    urgent = np.array([bool(future.actor.lamps & BEACONS) for future in futures])
    hit = overlaps((0.4, 0.15), berth + 0.03 * speeds, 0.2 * berth)
    close = overlaps((1.5, 0.45), 3 * berth + np.where(urgent, 1.0, 0.25) * speeds, 2 * berth)

    if (standing := hit & ~moving[which, None] & (dx * own_cos + dy * own_sin > 0)).any():
        result.blocked_at = float(cells[standing].min())
    in_line, ahead = _in_line(stretch, futures, nearest, yaw, ego)
    behind, leading = moving & in_line & (ahead < 0), moving & in_line & (ahead >= 0)
    rows = np.broadcast_to(step[:, None], cells.shape)
    heedless = ~np.array([future.heeds_others for future in futures])
    for table, overlap, who in (
        (result.hit, hit, moving & ~behind),
        (result.close, close, moving & (~behind | heedless)),
        (result.chased, hit, behind & heedless),
    ):
        chosen = overlap & who[which, None]
        table[rows[chosen], cells[chosen]] = True
    sweeping = hit & (moving & ~in_line)[which, None]
    result.swept[cells[sweeping]] = True
    result.all_heed = not (sweeping & heedless[which, None]).any()
    if leading.any():
        gap = np.where(leading, ahead - lengths - ego.extent[0], np.inf)
        result.leader = float(gap.min()), float(speeds[gap.argmin()])
    return result


def _aligned(stretch: Stretch, nearest: NDArray[np.intp], yaw: Floats) -> Table:
    return np.asarray(np.cos(yaw[:, 0] - stretch.yaw[nearest[:, 0]]) > 0.7)


def _in_line(
    stretch: Stretch, futures: Sequence[Future], nearest: NDArray[np.intp], yaw: Floats, ego: ActorState
) -> tuple[Table, Floats]:
    """Which of them are now in the ego's own file of traffic, and how far ahead of it."""
    cell = nearest[:, 0]
    dx = np.array([future.actor.x for future in futures]) - stretch.x[cell]
    dy = np.array([future.actor.y for future in futures]) - stretch.y[cell]
    cos, sin = np.cos(stretch.yaw[cell]), np.sin(stretch.yaw[cell])
    ahead, aside = cell + dx * cos + dy * sin, np.abs(dy * cos - dx * sin)
    reach = ego.extent[1] + np.array([future.half_width for future in futures])
    in_file = _aligned(stretch, nearest, yaw) & (aside < reach)
    # Behind the ego there is no line. Whoever is about to drive over its present place is following it.
    passing = np.array([np.hypot(future.x - ego.x, future.y - ego.y) for future in futures])
    step = passing.argmin(axis=1)
    rows = np.arange(len(futures))
    heading = np.radians(ego.yaw)
    offset_x = np.array([future.x for future in futures])[rows, step] - ego.x
    offset_y = np.array([future.y for future in futures])[rows, step] - ego.y
    follows = (np.abs(offset_y * np.cos(heading) - offset_x * np.sin(heading)) < reach - 0.3) & (
        np.cos(yaw[rows, step] - heading) > 0.8
    )
    return np.where(ahead < 0, follows & (ahead < -ego.extent[0]), in_file), ahead
