"""One route's result under one rule set, from a log or from an imported record."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from recorder import EndReason, InputError, Log
from recorder.attempt import OWN_SCENARIOS, Setup
from recorder.base import encodable
from recorder.run import route_name, save_name
from scoring import conditions
from scoring.bench2drive.abilities import junction_threshold
from scoring.bench2drive.comfort import Motion, corrected_comfort, official_comfort
from scoring.bench2drive.route import RouteLine
from scoring.bench2drive.scenarios import Outcome, outcomes
from scoring.diagnostics import Diagnostics, diagnose
from scoring.records import Record, RecordMeta, Scores, parse_record, rescored
from scoring.rule_sets import STORED, RuleSet, judge_log
from scoring.score import COMPLETED, RouteScore

SEVERAL_TYPES = "(several types)"
"""The scenario type of a route that has scenarios of more than one. Its score says nothing of any one of them."""
_LEADERBOARD_STEP_S = 0.05
_LONGEST_SHORT_ROUTE_M = 600.0
"""Bench2Drive's routes have one scenario and at most 223 m. The Leaderboard's have many, and about 1 km or more."""


@dataclass(frozen=True)
class Result:
    score: RouteScore
    record: Record
    """The route in the leaderboard's shape, with its labels and messages, for display and export."""
    source: Path
    route: str
    repetition: int
    success: bool
    scenario_type: str | None = None
    """The type of the route's scenarios, which decides its abilities."""
    scenarios: tuple[tuple[str, Outcome], ...] = ()
    tests_ability: bool = True
    """False where our own scenario was skipped. The official tool counts such a route, so with its scenarios we do."""
    junction_threshold: float | None = None
    motion_source: Path | None = None
    """The attempt folder or metric file from which comfort was computed."""
    comfort: float | None = None
    corrected_comfort: float | None = None
    details: dict[str, str] = field(default_factory=dict)
    """The conditions of the drive that its record does not hold."""
    interventions: tuple[str, ...] = ()
    """What the agent did to the world, and was allowed to."""
    setup: Setup | None = None
    version: str | None = None
    """The version of Tachograph that drove it."""

    @property
    def drive(self) -> tuple[str, int]:
        return self.route, self.repetition

    @property
    def conditions(self) -> conditions.Conditions:
        """What is known of the route and the world of this drive."""
        return conditions.of_record(self.record) | conditions.of_details(self.details)

    def is_same_drive(self, other: "Result") -> bool:
        """Whether one is a copy of the other, whichever repetition each is taken for."""
        renamed = other.record.model_copy(update={"route_id": self.record.route_id})
        return self.record == renamed and self.setup == other.setup

    def as_repetition(self, repetition: int) -> "Result":
        if repetition == self.repetition:
            return self
        record = self.record.model_copy(update={"route_id": route_name(self.route, repetition)})
        return replace(self, repetition=repetition, record=record)

    def diagnose(self) -> Diagnostics:
        """Result files and bare tick files have no actors to tell by."""
        return diagnose(self.source) if self.source.is_dir() else Diagnostics()

    @property
    def outcome(self) -> str:
        if self.success:
            return "Success"
        return "Completed with infractions" if self.score.status == COMPLETED else self.score.status

    @property
    def idle_hazards(self) -> list[tuple[str, Outcome]]:
        return [pair for pair in self.scenarios if pair[1] in ("skipped", "not_triggered")]

    @property
    def is_lost(self) -> bool:
        """Whether the simulator crashed. Only imported records can say so, since our runs keep no such result."""
        return self.score.failed_by(EndReason.SIMULATION_CRASHED)


def result_of_log(log: Log, rules: RuleSet, bare_name: str) -> Result:
    """Scores a log. A bare tick file does not say which route it is, so it goes by `bare_name`."""
    score, meta = judge_log(log, rules), log.meta
    route, repetition = (meta.route.id, meta.repetition) if meta else (encodable(bare_name), 0)
    record = _record(log, score, route_name(route, repetition))
    if meta is None:
        return Result(score, record, log.tick_file, route, repetition, rules.is_success(score))
    motion = Motion.of(log.ticks.head(score.ticks_scored)) if rules.metrics == "bench2drive" else None
    types = [scenario.type for scenario in meta.scenarios]
    reached = outcomes(log.ticks, len(types))
    return Result(
        score,
        record,
        log.tick_file.parent,
        route,
        repetition,
        rules.is_success(score),
        scenario_type=scenario_type_among(types),
        scenarios=tuple(zip(types, reached, strict=True)),
        tests_ability=reached[:1] != ["skipped"] or meta.setup.scenario_source != OWN_SCENARIOS,
        junction_threshold=junction_threshold(meta.plan),
        motion_source=motion and log.tick_file.parent,
        comfort=motion and official_comfort(motion),
        corrected_comfort=motion and corrected_comfort(motion, meta.step),
        details=conditions.drive_details(meta),
        interventions=log.end.interventions if log.end else (),
        setup=meta.setup,
        version=meta.tachograph_version,
    )


def result_of_record(
    record: Record, source: Path, rules: RuleSet, is_native: bool, metrics: tuple[Path, Motion] | None
) -> Result:
    """`is_native` says that those rules, or the ones that they derive from, gave the record its stored scores."""
    metric_file, motion = metrics or (None, None)
    score, base = parse_record(record, rules.name), rules.base or rules
    if (again := rescored(score, rules)) is None and not (is_native and rules is base):
        raise InputError(f"{source}: {record.route_id} has a message with no usable percentage")
    if again and rules is not STORED:
        # Messages round their percentages, so the stored scores stand wherever they can.
        stands = is_native and (rules is base or rescored(score, base) == replace(again, rule_set=base.name))
        score = replace(score, infractions=again.infractions) if stands else again
    return Result(
        score,
        record.model_copy(update={"scores": _scores(score)}),
        source,
        *record.route_and_repetition(),
        rules.is_success(score),
        scenario_type=_scenario_type_in(record),
        motion_source=metric_file,
        comfort=motion and official_comfort(motion),
        corrected_comfort=motion and corrected_comfort(motion, _LEADERBOARD_STEP_S),
    )


def scenario_type_among(types: Sequence[str]) -> str | None:
    """Returns the scenario type of a route whose scenarios have those types."""
    if len(set(types)) > 1:
        return SEVERAL_TYPES
    return types[0] if types else None


def _scenario_type_in(record: Record) -> str | None:
    """A record names only its route's first scenario, which is the only one on a short route."""
    if not record.scenario_name or (record.meta.route_length or 0.0) > _LONGEST_SHORT_ROUTE_M:
        return None
    return conditions.scenario_type_of(record.scenario_name)


def _scores(score: RouteScore) -> Scores:
    return Scores.model_validate(score, from_attributes=True)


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
        scores=_scores(score),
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
