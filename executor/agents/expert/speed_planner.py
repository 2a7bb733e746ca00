"""Picks a speed by trying a few hundred simple plans against the forecast, and taking the cheapest.

A plan holds one speed for a while and then another. That is enough to wait for a gap and go, to fall in
behind somebody, or to get ahead of them. A cost of 1 is as bad as driving 1 m/s too slowly throughout.
Tables are indexed by time step and plan, unless they say otherwise.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from executor.agents.expert.forecast import FORECAST_STEP_S, TIMES
from executor.agents.expert.line import Floats, Stretch
from executor.agents.expert.occupancy import AMPLE_M, Occupancy, Table

CALM, BRISK, URGENT = range(3)
"""The manners of driving, which index the next four arrays."""
_ACCELERATION_MPS2 = np.array([2.0, 3.5, 5.3])
"""The ego speeds up at most this hard in each manner."""
_BRAKING_MPS2 = np.array([3.0, 4.0, 7.5])
"""The ego brakes at most this hard in each manner, except for a stop."""
_LATERAL_MPS2 = np.array([3.0, 5.0, 9.0])
"""The ego takes bends with at most this lateral acceleration in each manner."""
_MANNER_COST = np.array([0.0, 1.0, 2.0])
"""A plan costs this much for its manner alone, so the calmest that works is chosen."""

_POWER_W_PER_KG = 60.0
"""The engine's power limits the acceleration at speed."""
_RESPONSE_S = 0.35
"""The ego aims to close the difference to its target speed in this time."""
_ANTICIPATION_S = 0.15
"""The target is compared with the speed that the present acceleration gives after this time."""
_REACHED_ON_AVERAGE = 0.4
"""A car delivers this share of a change in the wanted acceleration, averaged over one time step."""
_REACHED_AT_END = 0.65
"""A car delivers this share of a change in the wanted acceleration by the end of one time step."""
_BEND_BRAKING_SHARE = 0.8
"""The ego plans to slow down for a bend with this share of its braking."""
_TIGHTEST_BEND_MPS = 2.0
"""No bend slows the ego to less than this."""
_STRAIGHT_PER_M = 1e-3
"""A smaller curvature is raised to this one, so that a straight road causes no division by zero."""
_STOPPING_MPS2 = 2.8
"""The ego plans to brake this hard for a stop."""
_STANDING_GAP_M = 2.0
"""The ego stops this far behind whatever is ahead of it."""
_HEADWAY_S = 0.3
"""The gap to a moving leader is longer by the distance that the ego covers in this time."""
_FOLLOWING_STEPS = 4
"""The leader caps the target speed for this many time steps. After that, its forecast decides."""
_STILL_MPS = 0.1
"""A speed below this counts as standing, and a smaller gain in one time step as not speeding up."""
_HALTING_MPS = 0.4
"""An ego that is slowing down to less than this halts altogether."""
_SET_OFF_MPS = 2.0
"""Below this speed, a plan for a manoeuvre must speed up at once, or it counts as falling short."""
_CREEPING_MPS = 2.5
"""A plan that drops below this speed between the two entry steps counts as waiting on."""
FLOWING_MPS = 3
"""A vehicle that is faster than this moves with the traffic."""
CRAWLING_MPS = 3.1
"""An ego that is slower than this is in others' way as if it stood."""
_SLOW_TARGETS_MPS = (0.0, 1.5, 3.0, 5.0)
"""These speeds are tried for the first part of a plan, besides the present, cruising and fast ones."""
_SPURTS_MPS = (3, 6)
"""Plans that are faster than cruising by these amounts are tried too."""
_SWITCH_TIMES_S = 0.4, 0.8, 1.2, 1.8, 2.6, 3.6
"""A plan may switch from its first speed to its second after each of these times."""

_HIT_COST = 200
"""A plan with a collision costs this much."""
_HIT_SOON_COST = 600
"""A collision costs up to this much more, the sooner it comes."""
_HIT_STANDING_SHARE = 0.6
"""Being hit while standing costs only this share of `_HIT_SOON_COST`."""
_CRASH_SOON_COST = 1200
"""A collision costs up to this much more again, the sooner it comes and the deeper it goes."""
_CRASH_DEPTH_M = 0.8
"""An overlap of this depth has the whole of `_CRASH_SOON_COST`."""
_TIGHT_WEIGHT = 3
"""A near miss with no room at all costs this many times more on top of a plain one."""
_TIGHT_M = 0.8
"""A near miss begins to cost more when there is less room than this."""
_CHASED_COST = 40
"""A plan in which the ego is run into from behind costs this much."""
_CHASED_SOON_COST = 150
"""Being run into from behind costs up to this much more, the sooner it comes."""
_FREE_ROAD_S = 6
"""The ego flees from a vehicle behind only if its next stop is more than this much driving away."""
_CLOSE_COST_PER_STEP = 6
"""Each time step of a near miss costs up to this much, before its tightness is counted."""
_CLOSE_COST_HALVED_AFTER_S = 4
"""After this long a wait, a near miss costs half as much."""
_SOONNESS = np.exp(-TIMES[1:, None] / 3)
"""The weight of trouble at each step. Later trouble counts for less, since the forecast may yet change."""
_FALLING_SHORT_COST = 100
"""A plan costs this much if it does not get as far as a manoeuvre needs, or does not set off."""
_UNFINISHED_COST_PER_STEP = 0.7
"""Each time step until a manoeuvre has got far enough costs this much."""
_SPEEDING_SHARE = 0.6
"""Driving too fast costs this share of what driving too slowly by as much does."""
_SAME_PLAN_BONUS = 0.3
"""The previous plan is cheaper by this much, so that the ego keeps to it when plans are about equal."""
_SAME_PLAN_LENIENCY_M = 0.15
"""A plan under way may use up some of the safety margin, since giving up a gap half-way is dangerous too."""
_WAITING_COST_PER_S = 0.5
"""A plan that waits on costs this much for each second that the ego has waited already."""
_MOST_WAITING_COST = 8.0
"""Waiting on never costs more than this."""
_EARLIEST_ENTRY_STEP = 5
"""A plan may still be slow before this time step without counting as waiting on."""
_LATEST_ENTRY_STEP = 24
"""A plan that enters traffic only after this time step counts as stopping at its edge."""

_EXPOSURE_COST_PER_STEP = 0.4
"""Each time step of standing where the ego enters a stream costs this much."""
_EXPOSED_M = 20
"""The entry into a stream is taken to be this long. Traffic is also always heeded this close to the ego."""
_HEEDED_AT_STOP_S = 3.5
"""Near a stop that is still some way off, traffic is heeded only this far into the forecast."""
_AT_STOP_M = 15
"""The ego counts as near its stop from this far before it."""

RUN_UP_M = 7
"""The ego waits this far short of crossing traffic, so as to cross at speed."""
_INTRUSION_COST_PER_M = 2
"""Standing in others' way costs this much for each metre of depth."""
_SWEPT_DEPTH_M = 10
"""Standing in the path of crossing traffic counts as this much more depth."""
_KEEP_CLEAR_DEPTH_M = 12
"""Standing in a stretch that is to be kept clear counts as this much depth."""
_KEEP_CLEAR_RAMP_M = 2
"""That depth falls to nothing over this distance at both ends of the stretch."""
_EDGE_IN_AFTER_S = 5.0
"""After this long a wait among drivers who brake for others, the ego gives up its run-up."""
_CLOSE_UP_AFTER_S = 8.0
"""After this long a wait, the ego may close up to what blocks its way, even in others' path."""
_CLOSE_UP_WITHIN_M = 25
"""The ego closes up only to something that is within this distance."""


class SpeedPlan(NamedTuple):
    """A target speed that holds until `switch_at_s`, another that holds afterwards, and a manner of driving."""

    first_mps: float
    switch_at_s: float
    second_mps: float
    manner: int

    def later(self, seconds: float) -> "SpeedPlan":
        """Returns what is left of the plan after that many seconds."""
        return self._replace(switch_at_s=max(self.switch_at_s - seconds, 0.0))


class Motion(NamedTuple):
    """The ego's present speed and acceleration."""

    speed_mps: float
    acceleration_mps2: float


class SpeedGoals(NamedTuple):
    """What the ego wants of its speed, apart from not hitting anybody."""

    cruise_mps: float
    stop_within_m: float
    """The distance to a red light, a stop sign, or the place to wait before a manoeuvre."""
    keep_clear_m: tuple[tuple[float, float], ...]
    """Stretches, measured from the ego, in which it should not stand."""
    traffic_speeds_mps: Iterable[float]
    """The speeds of the nearest flowing vehicles, which the ego may want to match."""
    waited_s: float
    """The longer the ego has waited, the less it minds a tight gap, and the less it hopes for a better one."""
    must_cover_m: float
    """How far the ego has to get within the forecast, setting off now. Zero outside a manoeuvre."""


class SpeedChoice(NamedTuple):
    """The cheapest plan, and what it asks of the ego now."""

    plan: SpeedPlan
    acceleration_mps2: float
    next_speed_mps: float
    covered_m: float
    """How far the plan takes the ego within the forecast."""
    is_safe: bool
    """Whether the plan has no collision."""
    is_roomy: bool
    """Whether the plan has no near miss."""


def choose_speed(
    now: Motion, stretch: Stretch, others: Occupancy, goals: SpeedGoals, previous: SpeedPlan | None
) -> SpeedChoice:
    """Returns the cheapest plan. Plain cruising is tried first, and the others only if that will not do."""
    limits = _bend_limits(stretch)
    cruise = goals.cruise_mps
    plans = [SpeedPlan(cruise, 0.0, cruise, CALM)]
    choice, has_trouble = _cheapest(plans, now, limits, others, goals)
    if not has_trouble and not goals.must_cover_m:
        return choice
    fast = sorted({*(cruise + spurt for spurt in _SPURTS_MPS), *(round(v, 1) for v in goals.traffic_speeds_mps)})
    firsts = sorted({*_SLOW_TARGETS_MPS, cruise, round(now.speed_mps, 1), *fast})
    plans += [SpeedPlan(v, 0.0, v, manner) for v in firsts for manner in (CALM, BRISK, URGENT)]
    seconds = [(0.0, CALM), (cruise, CALM), (cruise, BRISK), *((v, URGENT) for v in fast)]
    plans += [
        SpeedPlan(first, switch_at, second, manner)
        for first, switch_at, (second, manner) in itertools.product(firsts, _SWITCH_TIMES_S, seconds)
        if first != second
    ]
    return _cheapest([*plans, previous or plans[0]], now, limits, others, goals)[0]


def _bend_limits(stretch: Stretch) -> Floats:
    """Returns, by manner and metre, the highest speed from which the ego can still slow down for every bend."""
    squares = _LATERAL_MPS2[:, None] / np.maximum(stretch.curvature, _STRAIGHT_PER_M)
    braking = np.minimum(_BRAKING_MPS2, _BRAKING_MPS2[BRISK])[:, None]
    shed = 2 * braking * _BEND_BRAKING_SHARE * np.arange(len(stretch.x))
    squares = np.minimum.accumulate((squares + shed)[:, ::-1], axis=1)[:, ::-1] - shed
    return np.asarray(np.sqrt(np.maximum(squares, _TIGHTEST_BEND_MPS**2)))


def _cheapest(
    plans: list[SpeedPlan], now: Motion, limits: Floats, others: Occupancy, goals: SpeedGoals
) -> tuple[SpeedChoice, bool]:
    """Returns the plan with the lowest cost, and whether even that one runs into trouble."""
    covered, speeds, commands = _roll_out(np.array(plans), now, limits, others, goals)
    intended = np.maximum(now.speed_mps + commands * FORECAST_STEP_S, 0.0)
    steps = np.arange(len(TIMES))[:, None]
    cells = np.minimum(np.rint(covered).astype(int), limits.shape[1] - 1)
    close, chased = (table[steps, cells][1:] for table in (others.close, others.chased))
    at_steps, between = others.clearance_m[:, 1:]
    clearance_m = np.minimum(_read(at_steps, covered[1:]), _read(between, (covered[1:] + covered[:-1]) / 2))
    if len(plans) > 1:
        clearance_m[:, -1] += _SAME_PLAN_LENIENCY_M
    # The ego has to stop for a light whoever is behind it, and by then that driver may well brake or be gone.
    far_off = (TIMES[1:, None] > _HEEDED_AT_STOP_S) & (covered[1:] > max(goals.stop_within_m - _AT_STOP_M, _EXPOSED_M))
    clearance_m = np.where(far_off, AMPLE_M, clearance_m)
    close = close & ~far_off
    hesitates = bool(goals.must_cover_m) & (intended <= min(now.speed_mps, _SET_OFF_MPS))
    trouble = (
        _danger_cost(clearance_m, close, chased, speeds, goals)
        + _INTRUSION_COST_PER_M * _intrusion(covered, speeds, others, goals)
        + _EXPOSURE_COST_PER_STEP * _exposure(cells, speeds, others, goals)
        + _FALLING_SHORT_COST * ((covered[-1] < goals.must_cover_m) | hesitates)
    )
    cruise = goals.cruise_mps
    off_cruise = np.where(speeds < cruise, cruise - speeds, _SPEEDING_SHARE * (speeds - cruise)).mean(axis=0)
    waits_on = speeds[_EARLIEST_ENTRY_STEP:_LATEST_ENTRY_STEP].min(axis=0) < _CREEPING_MPS
    cost = trouble + off_cruise + _MANNER_COST[[plan.manner for plan in plans]]
    cost += min(_WAITING_COST_PER_S * goals.waited_s, _MOST_WAITING_COST) * waits_on
    cost += _UNFINISHED_COST_PER_STEP * (covered < goals.must_cover_m).sum(axis=0)
    cost[-1] -= _SAME_PLAN_BONUS  # the previous plan comes last
    best = int(cost.argmin())
    acceleration = commands[best]
    next_speed = 0.0 if acceleration <= 0 and intended[best] < _HALTING_MPS else intended[best]
    is_safe = bool(clearance_m[:, best].min() >= 0)
    is_roomy = not close[:, best].any()
    choice = SpeedChoice(plans[best], acceleration, next_speed, covered[-1, best], is_safe, is_roomy)
    return choice, bool(trouble[best] > 0)


def _roll_out(
    plans: Floats, now: Motion, limits: Floats, others: Occupancy, goals: SpeedGoals
) -> tuple[Floats, Floats, Floats]:
    """Simulates the ego following each plan as closely as bends, stops and its car allow.

    Returns the metres covered and the speed, both by time step and plan, and each plan's acceleration to ask for now.
    """
    # One plan is worked out on plain numbers, which is many times quicker than on arrays of one.
    is_single = len(plans) == 1
    least: Callable[[Any, Any], Any] = min if is_single else np.minimum
    most: Callable[[Any, Any], Any] = max if is_single else np.maximum
    first, switch_at, second, manner = plans[0] if is_single else plans.T
    manner = manner.astype(int)
    times = TIMES if is_single else TIMES[:, None]
    targets = np.where(times < switch_at - 1e-6, first, second)
    acceleration = _ACCELERATION_MPS2[manner]
    deceleration = -_BRAKING_MPS2[manner]
    last_cell = limits.shape[1] - 1
    stop_at = min(goals.stop_within_m, others.blocked_at_m - _STANDING_GAP_M)
    if others.leader:
        gap, lead_speed = others.leader
        room = gap - _STANDING_GAP_M - _HEADWAY_S * now.speed_mps
        safe = np.sqrt(max(lead_speed**2 + 2 * _BRAKING_MPS2[BRISK] * room, 0.0))
        targets[:_FOLLOWING_STEPS] = np.minimum(targets[:_FOLLOWING_STEPS], safe)
    covered = np.zeros(targets.shape)
    speeds = np.full(targets.shape, now.speed_mps)
    delivered = now.acceleration_mps2
    for step in range(1, len(TIMES)):
        s = covered[step - 1]
        v = speeds[step - 1]
        response_m = _RESPONSE_S * v
        limit = limits[manner, np.intp(least(s + response_m, last_cell))]
        soon = v + _ANTICIPATION_S * delivered
        change = most((least(targets[step - 1], limit) - soon) / _RESPONSE_S, deceleration)
        change = least(change, least(acceleration, _POWER_W_PER_KG / most(v, 1.0)))
        if stop_at < np.inf:
            stoppable = np.sqrt(2 * _STOPPING_MPS2 * most(stop_at - s - response_m, 0.0))
            change = most(least(change, (stoppable - soon) / FORECAST_STEP_S), -_BRAKING_MPS2[URGENT])
        if step == 1:
            commands = np.atleast_1d(change)
        missing = change - delivered
        speed = most(v + (delivered + _REACHED_ON_AVERAGE * missing) * FORECAST_STEP_S, 0.0)
        delivered = (delivered + _REACHED_AT_END * missing) * (speed > 0)
        speeds[step] = speed
        covered[step] = s + (v + speed) * (FORECAST_STEP_S / 2)
    return covered.reshape(len(TIMES), -1), speeds.reshape(len(TIMES), -1), commands


def _read(table: Floats, metres: Floats) -> Floats:
    """Interpolates a table by time step and metre at those metres, which are by time step and plan."""
    step_count, cell_count = table.shape
    cells = np.minimum(metres.astype(int), cell_count - 2)
    places = cells + cell_count * np.arange(step_count)[:, None]
    before = table.take(places)
    after = table.take(places + 1)
    return np.asarray(before + np.minimum(metres - cells, 1.0) * (after - before))


def _danger_cost(clearance_m: Floats, close: Table, chased: Table, speeds: Floats, goals: SpeedGoals) -> Floats:
    """Returns each plan's cost of collisions and near misses.

    A collision that cannot be avoided is cheapest if it is put off, and met standing.
    """
    hit = clearance_m < 0
    hit_soonness = (_SOONNESS * hit * np.where(speeds[1:] < _STILL_MPS, _HIT_STANDING_SHARE, 1.0)).max(axis=0)
    hit_cost = _HIT_COST * hit.any(axis=0) + _HIT_SOON_COST * hit_soonness
    # A graze of the safety margin now is better than a certain collision a moment later.
    hit_cost += _CRASH_SOON_COST * (_SOONNESS * np.clip(-clearance_m / _CRASH_DEPTH_M, 0, 1)).max(axis=0)
    # Running from somebody makes sense only in flowing traffic.
    chased = chased & (speeds[0] > FLOWING_MPS) & (goals.stop_within_m > _FREE_ROAD_S * speeds[0])
    chased_cost = _CHASED_COST * chased.any(axis=0) + _CHASED_SOON_COST * (_SOONNESS * chased).max(axis=0)
    caution = _CLOSE_COST_PER_STEP / (1 + goals.waited_s / _CLOSE_COST_HALVED_AFTER_S)
    tightness = _TIGHT_WEIGHT * np.clip(1 - clearance_m / _TIGHT_M, 0, 1) ** 2
    close_cost = caution * (_SOONNESS * close * (1 + tightness)).sum(axis=0) * ~(hit | chased).any(axis=0)
    return np.asarray(hit_cost + chased_cost + close_cost)


def _exposure(cells: NDArray[np.intp], speeds: Floats, others: Occupancy, goals: SpeedGoals) -> Floats:
    """Returns how long each plan is slow where it enters a stream, whose next vehicle may not be in view yet."""
    entry = others.stream & (np.arange(len(others.stream)) < others.stream.argmax() + _EXPOSED_M)
    slowness = np.maximum(1 - speeds / max([goals.cruise_mps, *goals.traffic_speeds_mps]), 0.0)
    return np.asarray((entry[cells] * slowness).sum(axis=0))


def _intrusion(covered: Floats, speeds: Floats, others: Occupancy, goals: SpeedGoals) -> Floats:
    """Returns how much deeper in others' way each plan stands or crawls than the ego is now, or must stop anyway."""
    metres = np.arange(len(others.swept))
    next_swept = np.minimum.accumulate(np.where(others.swept, metres, np.inf)[::-1])[::-1]
    # Among drivers who brake for others, the ego edges forward without a run-up until one of them lets it in.
    run_up = 0 if not others.stream.any() and goals.waited_s > _EDGE_IN_AFTER_S else RUN_UP_M
    depth = np.maximum(run_up - (next_swept - metres), 0.0) + _SWEPT_DEPTH_M * others.swept
    for start, end in goals.keep_clear_m:
        ramp = start - _KEEP_CLEAR_RAMP_M, start, end, end + _KEEP_CLEAR_RAMP_M
        depth += np.interp(metres, ramp, (0, _KEEP_CLEAR_DEPTH_M, _KEEP_CLEAR_DEPTH_M, 0))
    allowed = max(depth[0], np.interp(goals.stop_within_m, metres, depth, right=0.0))
    # Whatever blocks the way may itself be waiting for the ego.
    if goals.waited_s > _CLOSE_UP_AFTER_S and others.blocked_at_m < _CLOSE_UP_WITHIN_M:
        allowed = max(allowed, depth[metres <= others.blocked_at_m].max())
    crawls = (speeds[1:] < CRAWLING_MPS) & (np.diff(speeds, axis=0) < _STILL_MPS)
    # What follows an entry into traffic late in the forecast is unknown, so it counts as stopping there.
    if others.swept.any() and not others.swept[0]:
        crawls[-1] |= covered[_LATEST_ENTRY_STEP] < next_swept[0]
        covered = np.vstack([covered[:-1], np.minimum(covered[-1], np.where(crawls[-1], next_swept[0], np.inf))])
    return np.asarray(np.maximum(crawls * np.interp(covered[1:], metres, depth) - allowed, 0.0).max(axis=0))
