"""Infractions, and the arithmetic that both rule sets share."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from recorder import EndReason
from recorder.table import TickTable
from scoring.coefficients import COEFFICIENT_OF
from scoring.rule_sets import RuleSet

DECIMALS = 6
PERFECT, COMPLETED, FAILED = "Perfect", "Completed", "Failed"

FAILURES = {
    EndReason.DEVIATED: "Agent deviated from the route",
    EndReason.BLOCKED: "Agent got blocked",
    EndReason.ROUTE_TIMEOUT: "Agent timed out",
    EndReason.TICK_CAP: "TickRuntime",
    EndReason.CUT_SHORT: "Cut short",
    EndReason.SENSORS_INVALID: "Agent's sensors were invalid",
    EndReason.AGENT_SETUP_FAILED: "Agent couldn't be set up",
    EndReason.AGENT_CRASHED: "Agent crashed",
    EndReason.SIMULATION_CRASHED: "Simulation crashed",
}
"""The leaderboard's wording, which other tools match on."""


@dataclass(frozen=True)
class Infraction:
    kind: str
    tick: int | None
    """None only where there is no tick to point to."""
    line: int | None
    """In the tick file, from 1."""
    message: str
    values: Mapping[str, object] = field(default_factory=dict)
    """What triggered it."""
    percent: float = 100.0
    """How much of the infraction there was, for the one kind that comes in degrees."""
    factor: float = 1.0

    @classmethod
    def at(cls, ticks: TickTable, row: int, kind: str, message: str, **values: object) -> "Infraction":
        if not len(ticks):
            return cls(kind, None, None, message, values)
        return cls(kind, int(ticks["tick"][row]), int(ticks["line"][row]), message, values)


@dataclass(frozen=True)
class RouteScore:
    score_route: float
    score_penalty: float
    score_composed: float
    status: str
    infractions: dict[str, list[Infraction]]
    """Has every kind as a key."""
    rule_set: str
    end_reason: EndReason | None
    """Why the route ended under these rules, if that is known."""
    ticks_scored: int


def compose(completion: float, factors: Iterable[float]) -> tuple[float, float, float]:
    """The route score, the penalty and their product."""
    penalty = math.prod(factors, start=1.0)
    return (round(completion, DECIMALS), round(penalty, DECIMALS), round(max(completion * penalty, 0.0), DECIMALS))


def make_score(
    rules: RuleSet,
    completion: float,
    found: Iterable[Infraction],
    *,
    completed: bool,
    end_reason: EndReason | None,
    ticks_scored: int,
) -> RouteScore:
    priced = [replace(each, factor=rules.factor(each.kind, each.percent)) for each in found]
    if completed:
        status = COMPLETED if priced else PERFECT
    else:
        status = f"{FAILED} - {FAILURES[end_reason]}" if end_reason in FAILURES else FAILED
    by_kind = {kind: [each for each in priced if each.kind == kind] for kind in COEFFICIENT_OF}
    scores = compose(completion, (each.factor for each in priced))
    return RouteScore(*scores, status, by_kind, rules.name, end_reason, ticks_scored)


def place(location: Iterable[float]) -> str:
    x, y, z = (round(float(value), 3) for value in location)
    return f"(x={x}, y={y}, z={z})"
