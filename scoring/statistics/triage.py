"""Splits the points that a run has lost among their causes, its scenario types and its routes."""

import math
from collections import defaultdict
from dataclasses import dataclass

from scoring.evaluation import Evaluation, by_route
from scoring.results import Result, scenario_type_among
from scoring.rules.score import FAILURES, RouteScore

NO_RESULT, NO_SCENARIO = "no result", "(none)"
_ROUNDING = 1e-3


@dataclass(frozen=True)
class RouteLoss:
    route: str
    scenario_type: str
    points: float
    """Of the whole run's driving score."""
    causes: list[str]
    """The costliest first."""
    worst: Result | None
    """The route's drive with the lowest score."""


@dataclass(frozen=True)
class Triage:
    """Each part is sorted with the greatest loss first, and adds up to 100 minus the driving score."""

    by_cause: dict[str, float]
    by_scenario_type: dict[str, float]
    routes: list[RouteLoss]


def triage(evaluation: Evaluation, rules: str) -> Triage:
    drives, ids = by_route(evaluation.results[rules]), evaluation.route_ids()
    by_cause, by_type, routes = defaultdict[str, float](float), defaultdict[str, float](float), []
    for route in ids:
        losses, own = defaultdict[str, float](float), drives[route]
        for parts in [_losses(result.score) for result in own] or [{NO_RESULT: 100.0}]:
            for cause, points in parts.items():
                losses[cause] += points / max(len(own), 1) / len(ids)
                by_cause[cause] += points / max(len(own), 1) / len(ids)
        listed = scenario_type_among(evaluation.routes[route].scenario_types) if evaluation.routes else None
        kind = next(filter(None, [*(result.scenario_type for result in own), listed]), NO_SCENARIO)
        if losses:
            by_type[kind] += sum(losses.values())
            worst = min(own, key=lambda result: result.score.score_composed, default=None)
            routes.append(RouteLoss(route, kind, sum(losses.values()), list(_descending(losses)), worst))
    return Triage(_descending(by_cause), _descending(by_type), sorted(routes, key=lambda each: -each.points))


def _losses(score: RouteScore) -> dict[str, float]:
    """The part of the route that was not driven goes to the ending, and the rest of the loss to the infractions.

    Factors multiply, so each gets a share in proportion to its logarithm.
    """
    ending = FAILURES.get(score.end_reason, "ended early") if score.end_reason else "ended early"
    losses = {f"not completed: {ending.replace('TickRuntime', 'tick cap')}": 100 - score.score_route}
    weights, shares = sum(each.weight for each in score.faults), defaultdict[str, float](float)
    for each in score.faults:
        shares[each.kind] -= math.log(max(each.factor, _ROUNDING**3))
        shares[each.kind] += each.weight and each.weight / weights * math.log1p(weights)
    penalised, whole = score.score_route - score.score_composed, sum(shares.values())
    losses |= (
        {kind: penalised * share / whole for kind, share in shares.items()}
        if whole
        else {"a stored penalty": penalised}
    )
    return {cause: points for cause, points in losses.items() if abs(points) > _ROUNDING**2}


def _descending(points: dict[str, float]) -> dict[str, float]:
    return dict(sorted(points.items(), key=lambda item: -item[1]))
