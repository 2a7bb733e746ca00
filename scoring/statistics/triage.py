"""Splits the points that a run has lost among their causes, its scenario types and its routes."""

import math
from collections import defaultdict
from dataclasses import dataclass

from scoring.evaluation import Evaluation, by_route
from scoring.results import Result, driving_score_of, scenario_type_among
from scoring.rules.score import FAILURES, RouteScore

NO_RESULT = "no result"
"""The points of a route without a result are charged to this cause."""
NO_SCENARIO = "(none)"
"""A route whose scenario type is unknown, or that has no scenario, is listed under this type."""
_LEAST_LOSS_POINTS = 1e-6
"""A smaller loss is an error of rounding, and is not listed."""
_LEAST_FACTOR = 1e-9
"""A factor of 0 has no logarithm, so it is taken for this."""


@dataclass(frozen=True)
class RouteLoss:
    """A route loss says how many points one route costs the run, and why."""

    route: str
    scenario_type: str
    points: float
    """The route takes this much off the whole run's driving score."""
    causes: list[str]
    """The costliest cause comes first."""
    worst: Result | None
    """The route's drive with the lowest score."""


@dataclass(frozen=True)
class Triage:
    """A triage splits the lost points in three ways. Each has the greatest loss first, and adds up to them all."""

    by_cause: dict[str, float]
    by_scenario_type: dict[str, float]
    routes: list[RouteLoss]


def triage(evaluation: Evaluation, rules: str) -> Triage:
    """Returns where the points between the driving score and 100 went, under the rule set of that name."""
    results_by_route = by_route(evaluation.results[rules])
    ids = evaluation.route_ids()
    by_cause = defaultdict[str, float](float)
    by_type = defaultdict[str, float](float)
    routes = []
    for route in ids:
        results = results_by_route[route]
        losses_by_drive = [_losses(result.score) for result in results] or [{NO_RESULT: 100.0}]
        losses = defaultdict[str, float](float)
        for drive_losses in losses_by_drive:
            for cause, points in drive_losses.items():
                points_of_run = points / len(losses_by_drive) / len(ids)
                losses[cause] += points_of_run
                by_cause[cause] += points_of_run
        listed = scenario_type_among(evaluation.routes[route].scenario_types) if evaluation.routes else None
        kind = next(filter(None, [*(result.scenario_type for result in results), listed]), NO_SCENARIO)
        if losses:
            by_type[kind] += sum(losses.values())
            worst = min(results, key=driving_score_of, default=None)
            routes.append(RouteLoss(route, kind, sum(losses.values()), list(_descending(losses)), worst))
    return Triage(_descending(by_cause), _descending(by_type), sorted(routes, key=lambda each: -each.points))


def _losses(score: RouteScore) -> dict[str, float]:
    """Returns one drive's lost points by cause.

    The part of the route that was not driven goes to the ending, and the rest of the loss to the infractions. Factors
    multiply, so each gets a share in proportion to its logarithm.
    """
    ending = FAILURES.get(score.end_reason, "ended early") if score.end_reason else "ended early"
    losses = {f"not completed: {ending.replace('TickRuntime', 'tick cap')}": 100 - score.score_route}
    weights = sum(each.weight for each in score.faults)
    shares = defaultdict[str, float](float)
    for each in score.faults:
        shares[each.kind] -= math.log(max(each.factor, _LEAST_FACTOR))
        if each.weight:
            shares[each.kind] += each.weight / weights * math.log1p(weights)
    penalised = score.score_route - score.score_composed
    whole = sum(shares.values())
    if whole:
        losses |= {kind: penalised * share / whole for kind, share in shares.items()}
    else:
        losses["a stored penalty"] = penalised
    return {cause: points for cause, points in losses.items() if abs(points) > _LEAST_LOSS_POINTS}


def _descending(points: dict[str, float]) -> dict[str, float]:
    return dict(sorted(points.items(), key=lambda item: -item[1]))
