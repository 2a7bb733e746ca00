"""One route's result under one rule set, from a log or from an imported record."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from recorder import EndReason, InputError, Log, Meta
from recorder.base import encodable
from recorder.run import route_name, save_name
from scoring import core
from scoring.bench2drive import judge as bench2drive
from scoring.bench2drive.abilities import junction_threshold
from scoring.bench2drive.comfort import Motion, corrected_comfort, official_comfort
from scoring.bench2drive.route import RouteLine
from scoring.bench2drive.scenarios import Outcome, outcomes
from scoring.bench2drive.speed import percentage_in
from scoring.records import Record, RecordMeta, Scores, read_metric_file
from scoring.rule_sets import BENCH2DRIVE, RuleSet
from scoring.score import COMPLETED, FAILURES, PERFECT, RouteScore, compose

_LEADERBOARD_STEP_S = 0.05


@dataclass(frozen=True)
class Result:
    record: Record
    source: Path
    route: str
    repetition: int
    success: bool
    scenario_type: str | None = None
    """Of the route's first scenario, which decides its abilities."""
    scenarios: tuple[tuple[str, Outcome], ...] = ()
    junction_threshold: float | None = None
    motion_source: Path | None = None
    """The attempt folder or metric file from which comfort was computed."""
    comfort: float | None = None
    corrected_comfort: float | None = None
    conditions: dict[str, str] = field(default_factory=dict)
    """What is known of the drive that can make a comparison unequal."""

    @property
    def outcome(self) -> str:
        if self.success:
            return "Success"
        return "Completed with infractions" if self.record.status == COMPLETED else self.record.status

    @property
    def idle_hazards(self) -> list[tuple[str, Outcome]]:
        return [pair for pair in self.scenarios if pair[1] in ("skipped", "not_triggered")]

    @property
    def is_lost(self) -> bool:
        """Only an imported record can be: the official evaluator scores a crash of the simulator."""
        return FAILURES[EndReason.SIMULATION_CRASHED] in self.record.status


def judge_log(log: Log, rules: RuleSet) -> RouteScore:
    meta, recorded_end = log.meta, log.end.reason if log.end else None
    if rules.is_core:
        return core.judge(log.ticks, rules, meta.plan.road_ids if meta else None, recorded_end, meta)
    if meta is None:
        raise InputError(f"{log.tick_file}: a bare tick file supports only the core rules, not {rules.name}")
    return bench2drive.judge(log.ticks, rules, meta, recorded_end)


def result_of_log(log: Log, rules: RuleSet, bare_name: str) -> Result:
    """A bare tick file does not say which route it is, so it goes by `bare_name`."""
    score, meta = judge_log(log, rules), log.meta
    route, repetition = (meta.route.id, meta.repetition) if meta else (encodable(bare_name), 0)
    record = _record(log, score, route_name(route, repetition))
    if meta is None:
        return Result(record, log.tick_file, route, repetition, _is_success(record, rules))
    motion = None if rules.is_core else Motion.of(log.ticks.head(score.ticks_scored))
    types = [scenario.type for scenario in meta.scenarios]
    return Result(
        record,
        log.tick_file.parent,
        route,
        repetition,
        _is_success(record, rules),
        scenario_type=types[0] if types else None,
        scenarios=tuple(zip(types, outcomes(log.ticks, len(types)), strict=True)),
        junction_threshold=junction_threshold(meta.plan),
        motion_source=motion and log.tick_file.parent,
        comfort=motion and official_comfort(motion),
        corrected_comfort=motion and corrected_comfort(motion, meta.step),
        conditions=_conditions(meta),
    )


def result_of_record(record: Record, source: Path, rules: RuleSet, metric_file: Path | None) -> Result:
    if rules.thresholds != BENCH2DRIVE.thresholds:
        lacking = "the core rules" if rules.is_core else "changed thresholds"
        raise InputError(f"{source}: a result file has no ticks, so it cannot be scored with {lacking}")
    motion = read_metric_file(metric_file) if metric_file else None
    return Result(
        _repriced(record, rules, source),
        source,
        *record.route_and_repetition(),
        _is_success(record, rules),
        scenario_type=record.scenario_name and re.sub(r"_\d+$", "", record.scenario_name),
        motion_source=metric_file,
        comfort=motion and official_comfort(motion),
        corrected_comfort=motion and corrected_comfort(motion, _LEADERBOARD_STEP_S),
        conditions={"weather id": record.weather_id} if record.weather_id else {},
    )


def _conditions(meta: Meta) -> dict[str, str]:
    weather = ", ".join(f"{name} {value:g}" for name, value in meta.weather.items() if value)
    return {
        "weather": "fixed daylight" if meta.requested_weather else weather,
        **({"weather id": meta.weather_id} if meta.weather_id else {}),
        "ego size": " x ".join(f"{2 * half:.2f}" for half in meta.ego.extent) + " m",
        "map": meta.map_sha256[:12],
        "route's content": meta.route.fingerprint,
    }


def _is_success(record: Record, rules: RuleSet) -> bool:
    """`core` asks only that the route be completed. Bench2Drive allows no message but those about speed."""
    faults = [kind for kind, messages in record.infractions.items() if messages and kind != "min_speed_infractions"]
    return record.status in (PERFECT, COMPLETED) and (rules.is_core or not faults)


def _repriced(record: Record, rules: RuleSet, source: Path) -> Record:
    """The stored scores stand, unless the record holds an infraction whose coefficient was changed."""
    found = [(kind, message) for kind, messages in record.infractions.items() for message in messages]
    if not any(rules.coefficient_of(kind) in rules.changed_coefficients for kind, _ in found):
        return record
    factors = []
    for kind, message in found:
        percent = percentage_in(message) if kind == "outside_route_lanes" else 100.0
        if percent is None or percent > 100:
            raise InputError(f"{source}: {record.route_id} has no usable percentage in {message!r}")
        factors.append(rules.factor(kind, percent))
    route, penalty, composed = compose(record.scores.score_route, factors)
    scores = Scores(score_route=route, score_penalty=penalty, score_composed=composed)
    return record.model_copy(update={"scores": scores})


def _record(log: Log, score: RouteScore, name: str) -> Record:
    meta, end, clock, wall = log.meta, log.end, log.ticks["sim_time"], log.ticks["timestamp"]
    game_s = wall_s = 0.0
    if end and score.ticks_scored == len(clock):
        game_s, wall_s = end.sim_time, end.wall_time
    elif last := score.ticks_scored:
        # The official clock includes the step on which the cap strikes.
        game_s = clock[last if score.end_reason is EndReason.TICK_CAP else last - 1] - (0 if meta else clock[0])
        wall_s = wall[last - 1] - wall[0]
    record = Record(
        route_id=name,
        status=score.status,
        num_infractions=sum(map(len, score.infractions.values())),
        infractions={kind: [each.message for each in found] for kind, found in score.infractions.items()},
        scores=Scores(
            score_route=score.score_route, score_penalty=score.score_penalty, score_composed=score.score_composed
        ),
        meta=RecordMeta(
            route_length=round(RouteLine(meta.plan).length, 3) if meta else None,
            duration_game=round(float(game_s), 3),
            duration_system=round(float(wall_s), 3),
        ),
    )
    if meta is None:
        return record
    scenario = meta.scenarios[0].name if meta.scenarios else None
    labels = {"scenario_name": scenario, "weather_id": meta.weather_id, "town_name": meta.route.town}
    return record.model_copy(update=labels | {"save_name": save_name(meta)})
