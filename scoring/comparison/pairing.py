"""Pairs two evaluations by route, and says what the drives that they lack leave open."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from recorder.attempt import NoResultReason
from scoring import conditions
from scoring.conditions import Difference, Use, differences
from scoring.evaluation import Evaluation, by_route
from scoring.results import Result
from scoring.statistics.estimate import UNKNOWN, Bounds
from scoring.statistics.uncertainty import CONFIDENCE, interval

SIDES = "A", "B"
_REASON_WORDS = {NoResultReason.LOST: "lost to a simulator crash"}
"""`compare` uses these words in place of the reason's own."""
_OTHER_PLACE = {
    conditions.TOWN: "towns differ",
    conditions.LENGTH: f"lengths differ by more than {conditions.LENGTH_TOLERANCE_M:g} m",
}
"""Routes that differ in one of these are not even an edit of each other, so `compare` does not pair them."""


@dataclass(frozen=True)
class Pair:
    """A pair holds the results of one route's repetitions on side A and on side B."""

    route: str
    a: list[Result]
    b: list[Result]

    @property
    def scenario_type(self) -> str | None:
        return self.a[0].scenario_type or self.b[0].scenario_type

    def means(self, value: Callable[[Result], float]) -> tuple[float, float]:
        """Returns A's and B's mean of that figure over the repetitions."""
        return statistics.fmean(map(value, self.a)), statistics.fmean(map(value, self.b))

    def difference(self, value: Callable[[Result], float]) -> float:
        """Returns B's mean of that figure less A's."""
        first, second = self.means(value)
        return second - first


def route_differences(a: Evaluation, b: Evaluation, use: Use | None = None) -> dict[str, list[Difference]]:
    """Returns how the routes that have the same id on both sides differ, for those that do."""
    ours = a.route_conditions
    theirs = b.route_conditions
    found = {route: differences(ours[route], theirs[route], use) for route in ours if route in theirs}
    return {route: each for route, each in found.items() if each}


def pair_up(a: Evaluation, b: Evaluation, rules: str) -> tuple[list[Pair], dict[str, list[str]]]:
    """Returns the pairs, and by reason the routes or single repetitions that were left out."""
    sides = [by_route(evaluation.results[rules]) for evaluation in (a, b)]
    named = [*sides[0], *sides[1], *a.route_ids(), *b.route_ids(), *a.unsupported, *b.unsupported]
    elsewhere = routes_elsewhere(a, b)
    pairs: list[Pair] = []
    left_out: dict[str, list[str]] = defaultdict(list)
    for route in dict.fromkeys(named):
        usable = []
        for name, evaluation, results in zip(SIDES, (a, b), (side[route] for side in sides), strict=True):
            usable.append([result for result in results if not result.is_lost])
            reasons = {n: reason for (other, n), reason in evaluation.no_result_reasons.items() if other == route}
            if route in evaluation.unsupported:
                left_out[f"unsupported in {name}: {evaluation.unsupported[route]}"].append(route)
            elif not results and not reasons:
                left_out[f"missing from {name}"].append(route)
            count = len(results) + len(reasons)
            crashed = {result.repetition: NoResultReason.LOST for result in results if result.is_lost}
            for repetition, reason in (reasons | crashed).items():
                why = _REASON_WORDS.get(reason, reason.value)
                left_out[f"{why} in {name}"].append(f"{route} rep{repetition}" if count > 1 else route)
        if all(usable) and route in elsewhere:
            left_out[elsewhere[route]].append(route)
        elif all(usable):
            pairs.append(Pair(route, *usable))
    return pairs, dict(left_out)


def routes_elsewhere(a: Evaluation, b: Evaluation) -> dict[str, str]:
    """Returns the ids under which the sides have routes in different places, each with what shows it."""
    return {
        route: _OTHER_PLACE[each.aspect]
        for route, found in route_differences(a, b).items()
        for each in reversed(found)
        if each.aspect in _OTHER_PLACE
    }


def score_bounds(evaluation: Evaluation, rules: str) -> dict[str, Bounds]:
    """Returns by id what each route's mean score can be. A route whose drives are all still to come is left out."""
    results = by_route(evaluation.results[rules])
    lost = Counter(route for route, _ in evaluation.lost())
    bounds = {}
    for route in evaluation.route_ids():
        scores = [result.score.score_composed for result in results[route] if not result.is_lost]
        if count := len(results[route]) + lost[route]:
            unknown = count - len(scores)
            bounds[route] = Bounds(sum(scores) / count, (sum(scores) + UNKNOWN.high * unknown) / count)
    return bounds


def intervals_at_worst_and_best(
    bounds: Collection[Bounds], confidence: float = CONFIDENCE
) -> tuple[tuple[float, float], tuple[float, float]] | None:
    """Returns the interval of B - A with every route at its lower bound, and that with every one at its upper bound.

    It returns None if the routes are too few to give both.
    """
    lows = [each.low for each in bounds]
    highs = [each.high for each in bounds]
    at_worst = interval(lows, confidence)
    at_best = at_worst if highs == lows else interval(highs, confidence)
    return (at_worst, at_best) if at_worst and at_best else None


def difference_bounds(a: Evaluation, b: Evaluation, rules: str) -> dict[str, Bounds]:
    """Returns by id what B - A can be on each route that both sides were to drive, and have tried.

    A side without a route list is taken to have lost the other's routes that it lacks, since the official
    evaluator's users drop the records of routes that crashed.
    """
    first = score_bounds(a, rules)
    second = score_bounds(b, rules)
    for own, evaluation, other in (first, a, second), (second, b, first):
        if evaluation.routes is None:
            own |= dict.fromkeys(other.keys() - own.keys() - evaluation.unsupported.keys(), UNKNOWN)
    return {route: second[route].minus(first[route]) for route in sorted(first.keys() & second.keys())}
