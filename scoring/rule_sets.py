"""The table of built-in rule sets, and those that users derive from them in a TOML file."""

import hashlib
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

import tomli
from pydantic import Field, ValidationError

from recorder import EndReason, InputError, Log, TickRecord
from recorder.attempt import Plan
from recorder.errors import first_problem
from recorder.files import read_limited
from recorder.reader import in_order
from recorder.table import tabulate
from scoring import core
from scoring.bench2drive import judge as bench2drive
from scoring.bench2drive.endings import RouteEndings
from scoring.bench2drive.thresholds import Bench2DriveThresholds
from scoring.score import (
    COEFFICIENT_OF,
    COMPLETED,
    DECIMALS,
    FAILED,
    FAILURES,
    PENALTY_PERC_DICT,
    PENALTY_VALUE_DICT,
    PERFECT,
    Findings,
    Infraction,
    RouteScore,
    StrictModel,
)

InputKind = Literal["attempt", "tick file", "result file"]


class LiveLimits(Protocol):
    """The rules that end a route, applied tick by tick while it is driven."""

    @property
    def at_goal(self) -> bool:
        """Whether these limits have seen the ego reach the goal."""

    def step(self, tick: TickRecord) -> EndReason | None:
        """Why the route ends on this tick, or None if it goes on."""


@dataclass(frozen=True)
class RuleSet:
    name: str
    inputs: tuple[InputKind, ...]
    """The kinds of input that it can score."""
    thresholds: StrictModel
    """The numbers that a rule file may change. `judge` and `make_limits` get them as their second argument."""
    judge: Callable[[Log, Any], Findings]
    coefficient_of: Mapping[str, str | None]
    """The name of the coefficient that each kind of infraction costs."""
    penalty: Callable[[Sequence[Infraction]], float]
    is_success: Callable[[RouteScore], bool]
    has_bench2drive_metrics: bool
    """Whether its summary has efficiency, comfort and the abilities."""
    make_limits: Callable[[Plan, Any], LiveLimits]
    limits_name: str
    """What `meta.json` calls these limits."""
    tick_cap: int | None
    base: "RuleSet | None" = None
    """The built-in rule set from which a rule file derived this one."""
    changed_coefficients: dict[str, float] = field(default_factory=dict)

    def live_limits(self, plan: Plan) -> LiveLimits:
        return self.make_limits(plan, self.thresholds)

    def factor(self, kind: str, percent: float = 100.0) -> float:
        """What one infraction multiplies the penalty by. Only `outside_route_lanes` comes in degrees."""
        name = self.coefficient_of.get(kind)
        if name is None:
            return 1.0
        coefficient = self.changed_coefficients.get(name, _built_in_coefficients()[name])
        return coefficient if name in PENALTY_VALUE_DICT else 1 - (1 - coefficient) * percent / 100

    def score(self, found: Findings) -> RouteScore:
        """Prices each infraction, and multiplies the route completion by the penalty."""
        priced = [replace(each, factor=self.factor(each.kind, each.percent)) for each in found.infractions]
        if found.completed:
            status = COMPLETED if priced else PERFECT
        else:
            status = f"{FAILED} - {FAILURES[found.end_reason]}" if found.end_reason in FAILURES else FAILED
        by_kind = {kind: [each for each in priced if each.kind == kind] for kind in COEFFICIENT_OF}
        penalty = self.penalty(priced)
        route, penalty, composed = (
            round(n, DECIMALS) for n in (found.completion, penalty, max(found.completion * penalty, 0.0))
        )
        return RouteScore(
            route, penalty, composed, status, by_kind, self.name, found.completed, found.end_reason, found.ticks_scored
        )


def _product_of_factors(infractions: Sequence[Infraction]) -> float:
    return math.prod((each.factor for each in infractions), start=1.0)


def _completed_without_fault(score: RouteScore) -> bool:
    """Speed checks are listed among the infractions, but are no faults."""
    faults = (found for kind, found in score.infractions.items() if kind != "min_speed_infractions")
    return score.completed and not any(faults)


CORE = RuleSet(
    name="core",
    inputs=("attempt", "tick file"),
    thresholds=core.CoreThresholds(),
    judge=core.judge,
    coefficient_of=COEFFICIENT_OF | {"route_timeout": "scenario_timeout", "outside_route_lanes": None},
    penalty=_product_of_factors,
    is_success=lambda score: score.completed,
    has_bench2drive_metrics=False,
    make_limits=core.LiveEndings,
    limits_name="core",
    tick_cap=None,
)
BENCH2DRIVE = RuleSet(
    name="bench2drive",
    inputs=("attempt", "result file"),
    thresholds=Bench2DriveThresholds(),
    judge=bench2drive.judge,
    coefficient_of=COEFFICIENT_OF,
    penalty=_product_of_factors,
    is_success=_completed_without_fault,
    has_bench2drive_metrics=True,
    make_limits=RouteEndings,
    limits_name="bench2drive 0.0.4",
    tick_cap=4000,
)
RULE_SETS = {rules.name: rules for rules in (CORE, BENCH2DRIVE)}


def rule_sets_for(kind: InputKind) -> list[RuleSet]:
    """The built-in rule sets that can score this kind of input."""
    return [rules for rules in RULE_SETS.values() if kind in rules.inputs]


def judge_log(log: Log, rules: RuleSet) -> RouteScore:
    if log.meta is None and "tick file" not in rules.inputs:
        raise InputError(f"{log.tick_file}: a bare tick file supports only the core rules, not {rules.name}")
    return rules.score(rules.judge(log, rules.thresholds))


def compute_route_score(
    ticks: Iterable[TickRecord | Mapping[str, object]],
    route_road_ids: Collection[int] | None = None,
    timed_out: bool = False,
) -> RouteScore:
    """Scores one route under `core`. Without the route's road ids, deviation is not checked."""
    table = tabulate(in_order(_validated(ticks), "ticks"))
    end = EndReason.ROUTE_TIMEOUT if timed_out else None
    return CORE.score(core.judge_ticks(table, core.CoreThresholds(), route_road_ids, end))


def _validated(ticks: Iterable[TickRecord | Mapping[str, object]]) -> Iterator[tuple[int, TickRecord]]:
    for line, tick in enumerate(ticks, start=1):
        try:
            yield line, TickRecord.model_validate(tick)
        except ValidationError as error:
            raise InputError(f"ticks, line {line}: {first_problem(error)}") from None


class _RuleFile(StrictModel):
    base: Literal[tuple(RULE_SETS)]  # type: ignore[valid-type]
    coefficients: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    thresholds: dict[str, Any] = Field(default_factory=dict)


def find_rule_set(name: str) -> RuleSet:
    """Takes the name of a built-in rule set, or the path of a rule file."""
    if name.lower() in RULE_SETS:
        return RULE_SETS[name.lower()]
    if not Path(name).is_file():
        raise InputError(f"{name}: not a rule set; give {', '.join(RULE_SETS)} or a TOML file")
    return read_rule_file(Path(name))


def read_rule_file(path: Path) -> RuleSet:
    data = read_limited(path, 1)
    try:
        file = _RuleFile.model_validate(tomli.loads(data.decode()))
        base = RULE_SETS[file.base]
        thresholds = base.thresholds.model_validate(file.thresholds)
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    except (tomli.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None
    built_in = _built_in_coefficients()
    known = [name for name in built_in if name in base.coefficient_of.values()]
    if unknown := file.coefficients.keys() - known:
        raise InputError(f"{path}: {file.base} has no coefficient {min(unknown)}; it has {', '.join(known)}")
    changed = {name: value for name, value in file.coefficients.items() if value != built_in[name]}
    name = f"{path.name}@{hashlib.sha256(data).hexdigest()[:12]}"
    return replace(base, name=name, base=base, thresholds=thresholds, changed_coefficients=changed)


def _built_in_coefficients() -> dict[str, float]:
    return PENALTY_VALUE_DICT | {name: base for name, (base, use) in PENALTY_PERC_DICT.items() if use != "unused"}
