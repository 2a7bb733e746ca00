"""What each driver sees in its way. All of them are worked out together, since that is many times quicker."""

import math
from collections.abc import Sequence

import numpy as np

from scenarios.stage.actors import ActorState
from scenarios.stage.driver import Driver, Lead
from scenarios.stage.lane_path import SIGHT_SAMPLES
from scenarios.stage.lanes import STEP_M

_MARGIN_M = 0.25
_SAME_LEVEL_M = 3.0


def find_leads(drivers: Sequence[Driver], actors: Sequence[ActorState]) -> None:
    if not drivers:
        return
    firsts = [min(max(int(d.distance / STEP_M) + 1, 0), len(d.path.samples) - SIGHT_SAMPLES) for d in drivers]
    ahead = np.stack([d.path.samples[n : n + SIGHT_SAMPLES] for d, n in zip(drivers, firsts, strict=True)])
    x, y, z, yaw, length, width = np.array([(t.x, t.y, t.z, t.yaw, t.extent[0], t.extent[1]) for t in actors]).T
    dx, dy = ahead[:, :, None, 0] - x, ahead[:, :, None, 1] - y
    # Few samples are anywhere near an actor, so the exact test is for those alone.
    who, where, what = np.nonzero(dx * dx + dy * dy < (length + width + 2.0) ** 2)
    dx, dy = dx[who, where, what], dy[who, where, what]
    cos, sin = np.cos(np.radians(yaw))[what], np.sin(np.radians(yaw))[what]
    room = np.array([driver.actor.extent[1] + _MARGIN_M for driver in drivers])[who]
    blocked = (
        (np.abs(dx * cos + dy * sin) < length[what] + room)
        & (np.abs(dy * cos - dx * sin) < width[what] + room)
        & (np.abs(ahead[who, where, 2] - z[what]) < _SAME_LEVEL_M)
    )
    for driver in drivers:
        driver.lead = None
    for index, sample, other in zip(*(column[blocked].tolist() for column in (who, where, what)), strict=True):
        driver = drivers[index]
        if driver.lead is None and actors[other] is not driver.actor:
            driver.lead = _lead(driver, actors[other], STEP_M * (firsts[index] + sample))


def _lead(driver: Driver, other: ActorState, near: float) -> Lead | None:
    distance, _ = driver.path.locate(other.x, other.y, near)
    if distance < driver.distance:
        return None
    yaw = driver.path.yaw(distance)
    gap = distance - other.reach(yaw) - driver.distance - driver.actor.extent[0]
    return Lead(gap, other.vx * math.cos(math.radians(yaw)) + other.vy * math.sin(math.radians(yaw)))
