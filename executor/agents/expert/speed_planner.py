"""Picks a speed by trying a few hundred simple plans against the forecast.

A plan holds one speed for a while and then another. That is enough to wait for a gap and go, to fall in
behind somebody, or to get ahead of them.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from executor.agents.expert.forecast import FORECAST_STEP_S, TIMES
from executor.agents.expert.line import Floats, Stretch
from executor.agents.expert.occupancy import Occupancy

CALM, BRISK, URGENT = range(3)
_ACCELERATION = np.array([2.0, 3.5, 4.7])
_BRAKING = np.array([3.0, 4.0, 7.5])
_LATERAL = np.array([3.0, 5.0, 7.8])
_POWER_W_PER_KG = 63.0
_RESPONSE_S = 0.35
_SWITCH_TIMES = 0.4, 0.8, 1.2, 1.8, 2.6, 3.6

_LATEST_ENTRY_STEP = 24
_CLOSE_UP_AFTER_S = 8.0
_EDGE_IN_AFTER_S = 5.0
_STANDING_GAP_M = 2.0
_RUN_UP_M = 7
"""It waits this far short of crossing traffic, so as to cross at speed."""


class SpeedPlan(NamedTuple):
    first: float
    switch_at: float
    second: float
    manner: int

    def later(self, seconds: float) -> "SpeedPlan":
        return self._replace(switch_at=max(self.switch_at - seconds, 0.0))


@dataclass(frozen=True)
class SpeedGoals:
    cruise: float
    stop_within: float
    """Metres to a red light or a stop sign."""
    keep_clear: tuple[tuple[float, float], ...]
    """Further stretches, in metres from the ego, where it should not stand."""
    other_speeds: Iterable[float]
    waited_s: float
    """The longer it has waited, the less it minds a tight gap, and the less it trusts that a better one will come."""
    must_cover: float = 0.0
    """Metres, within the forecast, setting off now."""


class SpeedChoice(NamedTuple):
    plan: SpeedPlan
    acceleration: float
    speed: float
    """After the first step."""
    reach: Floats
    """Metres covered by each of `TIMES`."""
    is_safe: bool
    is_roomy: bool


def choose_speed(
    speed: float, stretch: Stretch, others: Occupancy, goals: SpeedGoals, previous: SpeedPlan | None
) -> SpeedChoice:
    limits = _limits(stretch)
    plans = [SpeedPlan(goals.cruise, 0.0, goals.cruise, CALM)]
    choice, trouble = _best(plans, speed, limits, others, goals)
    if not trouble and not goals.must_cover:
        return choice
    fast = sorted({goals.cruise + 3, goals.cruise + 6, *(round(v, 1) for v in goals.other_speeds if v > 3)})
    firsts = sorted({0.0, 1.5, 3.0, 5.0, goals.cruise, round(speed, 1), *fast})
    plans += [SpeedPlan(v, 0.0, v, manner) for v in firsts for manner in (CALM, BRISK, URGENT)]
    seconds = [(0.0, CALM), (goals.cruise, CALM), (goals.cruise, BRISK), *((v, URGENT) for v in fast)]
    plans += [
        SpeedPlan(first, switch_at, second, manner)
        for first, switch_at, (second, manner) in itertools.product(firsts, _SWITCH_TIMES, seconds)
        if first != second
    ]
    return _best([*plans, *filter(None, [previous])], speed, limits, others, goals)[0]


def _limits(stretch: Stretch) -> Floats:
    """By manner and metre, the highest speed for the bends."""
    metres = np.arange(len(stretch.x))
    squares = _LATERAL[:, None] / np.maximum(stretch.curvature, 1e-3)
    braking = 2 * np.minimum(_BRAKING, 4.0)[:, None] * 0.8
    squares = np.minimum.accumulate((squares + braking * metres)[:, ::-1], axis=1)[:, ::-1] - braking * metres
    return np.asarray(np.sqrt(np.maximum(squares, 4.0)))


def _best(
    plans: list[SpeedPlan], speed: float, limits: Floats, others: Occupancy, goals: SpeedGoals
) -> tuple[SpeedChoice, bool]:
    reach, speeds = _roll_out(np.array(plans), speed, limits, others, goals)
    cells = np.minimum(np.rint(reach).astype(int), limits.shape[1] - 1)
    steps = np.arange(len(TIMES))[:, None]
    hit, close, chased = (table[steps, cells][1:] for table in (others.hit, others.close, others.chased))
    soonness = np.exp(-TIMES[1:, None] / 3)
    # A collision that cannot be avoided is put off, since the forecast may yet change.
    # Meeting it at a standstill is the lesser evil.
    hit_soonness = (soonness * hit * np.where(speeds[1:] < 0.1, 0.3, 1.0)).max(axis=0)
    chase_soonness = (soonness * chased).max(axis=0)
    # Running from somebody makes sense only in flowing traffic.
    flowing = speed > 3 and goals.stop_within > 6 * speed
    trouble = (
        200 * hit.any(axis=0)
        + 600 * hit_soonness
        + flowing * (40 * chased.any(axis=0) + 150 * chase_soonness)
        + 6 / (1 + goals.waited_s / 4) * (soonness * close).sum(axis=0) * ~(hit | chased & flowing).any(axis=0)
        + 2 * _loitering(reach, speeds, others, goals)
        + 100 * ((reach[-1] < goals.must_cover) | (bool(goals.must_cover) & (speeds[1] <= min(speed, 2.0))))
    )
    lateness = np.where(speeds < goals.cruise, goals.cruise - speeds, 0.6 * (speeds - goals.cruise))
    manners = np.array([plan.manner for plan in plans])
    cost = trouble + lateness.mean(axis=0) + np.array([0.0, 1.0, 2.0])[manners]
    cost += min(goals.waited_s / 2, 8.0) * (speeds[5:_LATEST_ENTRY_STEP].min(axis=0) < 2.5)
    cost += 0.7 * (reach < goals.must_cover).sum(axis=0)
    cost[-1] -= 0.3  # the previous plan comes last, and is not dropped for a trifle
    best = int(cost.argmin())
    acceleration = (speeds[1, best] - speed) / FORECAST_STEP_S
    halting = acceleration <= 0 and speeds[1, best] < 0.4
    choice = SpeedChoice(
        plans[best],
        acceleration,
        0.0 if halting else speeds[1, best],
        reach[:, best],
        not hit[:, best].any(),
        not close[:, best].any(),
    )
    return choice, bool(trouble[best] > 0)


def _roll_out(
    plans: Floats, speed: float, limits: Floats, others: Occupancy, goals: SpeedGoals
) -> tuple[Floats, Floats]:
    """Metres covered and speed, by time step and plan."""
    first, switch_at, second, manner = plans[:, 0], plans[:, 1], plans[:, 2], plans[:, 3].astype(int)
    targets = np.where(TIMES[:, None] < switch_at - 1e-6, first, second)
    most, braking, last = _ACCELERATION[manner], _BRAKING[manner], limits.shape[1] - 1
    stop_at = min(goals.stop_within, others.blocked_at - _STANDING_GAP_M)
    if others.leader:
        gap, lead_speed = others.leader
        safe = np.sqrt(max(lead_speed**2 + 2 * 4.0 * (gap - _STANDING_GAP_M - 0.3 * speed), 0.0))
        targets[:4] = np.minimum(targets[:4], safe)
    reach, speeds = np.zeros(targets.shape), np.full(targets.shape, speed)
    for step in range(1, len(TIMES)):
        s, v = reach[step - 1], speeds[step - 1]
        limit = limits[manner, np.minimum(s + _RESPONSE_S * v, last).astype(int)]
        change = np.maximum((np.minimum(targets[step - 1], limit) - v) / _RESPONSE_S, -braking)
        change = np.minimum(change, np.minimum(most, _POWER_W_PER_KG / np.maximum(v, 1.0)))
        if stop_at < np.inf:
            stoppable = np.sqrt(2 * 2.8 * np.maximum(stop_at - s - _RESPONSE_S * v, 0.0))
            change = np.maximum(np.minimum(change, (stoppable - v) / FORECAST_STEP_S), -_BRAKING[URGENT])
        speeds[step] = np.maximum(v + change * FORECAST_STEP_S, 0.0)
        reach[step] = s + (v + speeds[step]) * (FORECAST_STEP_S / 2)
    return reach, speeds


def _loitering(reach: Floats, speeds: Floats, others: Occupancy, goals: SpeedGoals) -> Floats:
    """By plan, how much worse a place it stands or crawls in than where the ego is, or must stop anyway."""
    metres = np.arange(len(others.swept))
    next_swept = np.minimum.accumulate(np.where(others.swept, metres, 10**6)[::-1])[::-1]
    # Among drivers who mind, it edges forward instead, until one of them lets it in.
    run_up = 0 if others.all_heed and goals.waited_s > _EDGE_IN_AFTER_S else _RUN_UP_M
    depth = np.maximum(run_up - (next_swept - metres), 0.0) + 10 * others.swept
    for start, end in goals.keep_clear:
        depth += np.interp(metres, (start - 2, start, end, end + 2), (0, 12, 12, 0))
    allowed = max(depth[0], np.interp(goals.stop_within, metres, depth, right=0.0))
    if goals.waited_s > _CLOSE_UP_AFTER_S:  # whatever blocks the way may itself be waiting for the ego
        allowed = max(allowed, depth[metres <= others.blocked_at].max() if others.blocked_at < 25 else 0.0)
    dawdling = (speeds[1:] < 3.1) & (np.diff(speeds, axis=0) < 0.1)
    # What follows an entry into traffic late in the forecast is unknown, so it counts as stopping there.
    if others.swept.any() and not others.swept[0]:
        dawdling[-1] |= reach[_LATEST_ENTRY_STEP] < next_swept[0]
        reach = np.vstack([reach[:-1], np.minimum(reach[-1], np.where(dawdling[-1], next_swept[0] + 0.0, np.inf))])
    return np.asarray(np.maximum(dawdling * np.interp(reach[1:], metres, depth) - allowed, 0.0).max(axis=0))
