"""Applies the criteria that Bench2Drive and the Leaderboard share to one attempt."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from recorder import EndReason, Log
from recorder.table import TickTable
from scoring.rules.bench2drive.collisions import collisions
from scoring.rules.bench2drive.endings import RouteEndings
from scoring.rules.bench2drive.lanes import outside_route_lanes
from scoring.rules.bench2drive.red_lights import red_lights_run
from scoring.rules.bench2drive.scenarios import failures_to_yield, scenario_timeouts
from scoring.rules.bench2drive.speed import speed_checkpoints
from scoring.rules.bench2drive.stop_signs import stop_signs_run
from scoring.rules.bench2drive.thresholds import Bench2DriveThresholds
from scoring.rules.score import Findings, Infraction, place

_BY_A_LIMIT = EndReason.BLOCKED, EndReason.DEVIATED, EndReason.ROUTE_TIMEOUT, EndReason.CUT_SHORT
_AFTER_A_FURTHER_STEP = EndReason.TICK_CAP, EndReason.AGENT_CRASHED
"""These end a route when the world has already taken its next step, which is not a tick of the log."""


@dataclass(frozen=True)
class Benchmark:
    """What the benchmarks' criteria differ in, apart from their thresholds."""

    name: str
    tick_cap: int | None
    speed_intervals: int
    reports_only_slowness: bool


@dataclass
class _Progress:
    """Per tick up to the route's end, the route points that `Completion` and `Budget` had reached."""

    completion_indices: list[int]
    budget_indices: list[int]
    reasons: list[EndReason]


def judge(benchmark: Benchmark, log: Log, limits: Bench2DriveThresholds) -> Findings:
    ticks, meta, recorded_end = log.ticks, log.meta, log.end.reason if log.end else None
    assert meta is not None
    # A run of this very benchmark has the cap that its user chose.
    cap = limits.tick_cap or (None if meta.setup.benchmark == benchmark.name else benchmark.tick_cap)
    if cap is not None and len(ticks) > cap:
        ticks, recorded_end = ticks.head(cap), EndReason.TICK_CAP
    endings = RouteEndings(meta.plan, limits)
    line = endings.line
    progress = _replay(ticks, endings)
    ticks = ticks.head(len(progress.completion_indices))
    checks = speed_checkpoints(
        ticks, line, progress.completion_indices, bool(progress.reasons), benchmark.speed_intervals
    )
    reason = progress.reasons[0] if progress.reasons else recorded_end
    found = [
        *outside_route_lanes(ticks, line, progress.budget_indices, meta.ego.spawn_lane, limits.lane_margin_m),
        *collisions(ticks, limits, stepped_again=reason in _AFTER_A_FURTHER_STEP),
        *red_lights_run(ticks, meta.lights, meta.ego.extent[0], limits.red_light_distance_m),
        *stop_signs_run(ticks, meta.stop_signs, limits.stop_speed_mps),
        *(check for check in checks if check.percent or not benchmark.reports_only_slowness),
        *_ending_infractions(ticks, endings, progress.reasons),
        *failures_to_yield(ticks),
        *scenario_timeouts(ticks),
    ]
    percent = endings.completion.percent
    is_capped_early = reason is EndReason.TICK_CAP and len(ticks) < (limits.tick_cap or benchmark.tick_cap or math.inf)
    cut_short = percent < 100 and not progress.reasons and (reason in _BY_A_LIMIT or is_capped_early)
    if cut_short and benchmark.tick_cap is None:
        reason = EndReason.CUT_SHORT
    return Findings(percent, found, percent >= 100, reason, len(ticks), cut_short)


def _replay(ticks: TickTable, endings: RouteEndings) -> _Progress:
    switches = defaultdict(list)
    for row, switch in ticks.events.switches:
        if switch.check == "blocked":
            switches[row].append(switch.on)
    progress = _Progress([], [], [])
    columns = ticks["sim_time"], *ticks["location"].T, ticks["speed"], ticks["speed_limit"]
    for row, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        if row in switches:
            endings.blocked.switch(switches[row][-1], values[0])
        reasons = endings.advance(*values)
        progress.completion_indices.append(endings.completion.index)
        progress.budget_indices.append(endings.budget.index)
        if reasons:
            progress.reasons = reasons
            break
    return progress


def _ending_infractions(ticks: TickTable, endings: RouteEndings, reasons: list[EndReason]) -> Iterator[Infraction]:
    if EndReason.DEVIATED in reasons:
        message = f"Agent deviated from the route at {place(ticks['location'][-1])}"
        values = {"distance_m": endings.deviation.distance_m, "strayed_m": endings.deviation.strayed_m}
        yield Infraction.at(ticks, -1, "route_dev", message, **values)
    if EndReason.BLOCKED in reasons:
        message = f"Agent got blocked at {place(ticks['location'][-1])}"
        stood_s = float(ticks["sim_time"][-1]) - endings.blocked.since
        yield Infraction.at(ticks, -1, "vehicle_blocked", message, stood_s=stood_s)
    if EndReason.ROUTE_TIMEOUT in reasons:
        yield Infraction.at(ticks, -1, "route_timeout", "Route timeout.", budget_s=endings.budget.seconds)
