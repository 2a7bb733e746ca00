"""Computes everything that `compare` reports under one rule set."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from recorder import InputError
from scoring import conditions
from scoring.comparison.pairing import (
    Pair,
    difference_bounds,
    intervals_at_worst_and_best,
    pair_up,
    route_differences,
    routes_elsewhere,
)
from scoring.evaluation import Evaluation
from scoring.marks import marks_of
from scoring.metrics.abilities import ABILITIES
from scoring.results import Result, driving_score_of, success_percent_of
from scoring.rules.score import COEFFICIENT_OF, SPEED
from scoring.statistics.estimate import Bounds
from scoring.statistics.uncertainty import DifferenceNoise, interval, rerun

DEFAULT_DETECT_POINTS = (1.0, 2.0, 5.0)
"""`compare` says how many repetitions these differences need, unless `--detect` names others."""


@dataclass(frozen=True)
class UnequalCondition:
    """The two sides were driven under different values of this condition, such as the tick cap."""

    aspect: str
    a: str
    b: str
    routes: list[str] | None = None
    """The routes concerned, or None for the whole run. `a` and `b` are the values of the first route."""
    may_decide: bool = False
    """This says whether the condition makes one side's task another, and so could alone explain a difference."""


def shared_rule_sets(first: Evaluation, second: Evaluation) -> list[str]:
    """Returns the names of the rule sets under which both sides are scored, and refuses sides that share none."""
    names = [name for name in first.results if name in second.results]
    if not names:
        ours, theirs = (" and ".join(side.results) for side in (first, second))
        raise InputError(
            f"one side is scored under {ours}, and the other under {theirs}, and scores under different rules cannot "
            "be compared; --rules may name rules for both"
        )
    return names


def _unequal_conditions(a: Evaluation, b: Evaluation, pairs: list[Pair]) -> Iterator[UnequalCondition]:
    """Yields the conditions in which the sides differ: first those of whole runs, then those of paired routes."""

    def unequal_condition(difference: conditions.Difference, routes: list[str] | None = None) -> UnequalCondition:
        may_decide = conditions.Use.RANK in difference.aspect.refused_for
        return UnequalCondition(difference.aspect.name, difference.first, difference.second, routes, may_decide)

    first, second = (
        side.conditions | {conditions.REPETITIONS: conditions.exactly(side.repetitions)} for side in (a, b)
    )
    # Where the files differ, the routes below say in what.
    yield from map(
        unequal_condition, conditions.differences(conditions.without(first, [conditions.ROUTE_FILE.name]), second)
    )
    if not (a.setup and b.setup):
        in_a, in_b = (side.setup.driven_by if side.setup else "not recorded" for side in (a, b))
        yield UnequalCondition("agent", in_a, in_b)
    by_aspect: dict[conditions.Aspect, dict[str, conditions.Difference]] = defaultdict(dict)
    of_routes = route_differences(a, b)
    for pair in pairs:
        for difference in of_routes.get(pair.route, ()):
            by_aspect[difference.aspect][pair.route] = difference
    for by_id in by_aspect.values():
        yield unequal_condition(next(iter(by_id.values())), list(by_id))


@dataclass(frozen=True)
class GroupDifference:
    """This gives B - A over a group of paired routes, with its 95 % intervals. Success rates are in percent."""

    routes_paired: int
    driving_score: tuple[float, float]
    difference: float
    interval: tuple[float, float] | None
    success_rate: tuple[float, float]
    success_difference: float
    success_interval: tuple[float, float] | None


@dataclass(frozen=True)
class RouteDifference:
    """This gives the scores and outcomes of A and B on one route."""

    route: str
    scenario_type: str | None
    driving_score: tuple[float, float]
    contribution: float
    """This route's part of the difference in driving score. The parts add up to the whole."""
    outcome: tuple[str, str]
    flipped: bool
    """A route has flipped when no commonest outcome on one side is among the commonest on the other."""


@dataclass(frozen=True)
class Comparison(GroupDifference):
    """A comparison holds the difference over all paired routes, its parts, and what limits its meaning."""

    better: Literal["A", "B"] | None
    """The side with the higher driving score, if `interval_with_lost` shows one."""
    routes_with_lost_drives: int
    interval_with_lost: tuple[float, float] | None
    """The interval that holds whatever the lost drives would have scored. Without any, it is `interval`."""
    marks: tuple[list[str], list[str]]
    abilities: dict[str, GroupDifference]
    scenario_types: dict[str, GroupDifference]
    routes: list[RouteDifference]
    """The paired routes, with those that contribute most first."""
    infractions: dict[str, dict[str, float]]
    """This says how many infractions of each kind B has `gained` and `lost`, route by route and per repetition."""
    noise: DifferenceNoise
    left_out: dict[str, list[str]]
    """This lists, by reason, the routes or single repetitions that could not be paired."""
    unequal: list[UnequalCondition]


def compare(a: Evaluation, b: Evaluation, rules: str, sizes: Sequence[float] = DEFAULT_DETECT_POINTS) -> Comparison:
    """Compares two evaluations under the rule set of that name, and refuses two that share no route.

    `sizes` are the differences in driving score for which it works out how many repetitions they need.
    """
    pairs, left_out = pair_up(a, b, rules)
    if not pairs:
        reasons = "; ".join(f"{len(routes)} {reason}" for reason, routes in left_out.items())
        raise InputError(f"no route can be paired: {reasons or 'neither side has any'}")
    whole = _group_difference(pairs)
    by_ability = {name: [pair for pair in pairs if pair.scenario_type in types] for name, types in ABILITIES.items()}
    types = sorted({pair.scenario_type for pair in pairs if pair.scenario_type})
    by_type = {name: [pair for pair in pairs if pair.scenario_type == name] for name in types}
    scores_a = {pair.route: list(map(driving_score_of, pair.a)) for pair in pairs}
    scores_b = {pair.route: list(map(driving_score_of, pair.b)) for pair in pairs}
    routes = [_route_difference(pair, len(pairs)) for pair in pairs]
    changes = {kind: _infraction_changes(pairs, kind) for kind in COEFFICIENT_OF if kind != SPEED}
    elsewhere = routes_elsewhere(a, b)
    bounds = [each for route, each in difference_bounds(a, b, rules).items() if route not in elsewhere]
    routes_with_lost_drives = sum(each.low != each.high for each in bounds)
    widest = _widest_interval(bounds) if routes_with_lost_drives else whole.interval
    return Comparison(
        **vars(whole),
        better=_better_side(widest),
        routes_with_lost_drives=routes_with_lost_drives,
        interval_with_lost=widest,
        marks=(_mark_labels(a, rules), _mark_labels(b, rules)),
        abilities={name: _group_difference(group) for name, group in by_ability.items() if group},
        scenario_types={name: _group_difference(group) for name, group in by_type.items()},
        routes=sorted(routes, key=lambda route: -abs(route.contribution)),
        infractions={kind: counts for kind, counts in changes.items() if any(counts.values())},
        noise=rerun(scores_a, scores_b, _least_difference(bounds), sizes),
        left_out=left_out,
        unequal=list(_unequal_conditions(a, b, pairs)),
    )


def _widest_interval(bounds: Sequence[Bounds]) -> tuple[float, float] | None:
    """Returns an interval of B - A that holds whatever the lost drives would have scored."""
    intervals = intervals_at_worst_and_best(bounds)
    if intervals is None:
        return None
    at_worst, at_best = intervals
    return at_worst[0], at_best[1]


def _better_side(span: tuple[float, float] | None) -> Literal["A", "B"] | None:
    """Returns the better side, if that interval of B - A excludes 0."""
    if span is None or span[0] <= 0 <= span[1]:
        return None
    return "B" if span[0] > 0 else "A"


def _least_difference(bounds: Sequence[Bounds]) -> float:
    """Returns the mean difference that is closest to 0 among those that the lost drives allow."""
    low = statistics.fmean(each.low for each in bounds)
    high = statistics.fmean(each.high for each in bounds)
    return min(max(low, 0.0), high)


def _mark_labels(evaluation: Evaluation, rules: str) -> list[str]:
    (rule_set,) = (each for each in evaluation.rule_sets if each.name == rules)
    return [mark.label for mark in marks_of(evaluation, rule_set)]


def _group_difference(pairs: list[Pair]) -> GroupDifference:
    score_a, score_b = _side_means(pairs, driving_score_of)
    success_a, success_b = _side_means(pairs, success_percent_of)
    return GroupDifference(
        routes_paired=len(pairs),
        driving_score=(score_a, score_b),
        difference=score_b - score_a,
        interval=interval([pair.difference(driving_score_of) for pair in pairs]),
        success_rate=(success_a, success_b),
        success_difference=success_b - success_a,
        success_interval=interval([pair.difference(success_percent_of) for pair in pairs]),
    )


def _side_means(pairs: list[Pair], value: Callable[[Result], float]) -> tuple[float, float]:
    """Returns A's and B's mean over the routes, after averaging each route's repetitions."""
    means = [pair.means(value) for pair in pairs]
    return statistics.fmean(a for a, _ in means), statistics.fmean(b for _, b in means)


def _route_difference(pair: Pair, routes_paired: int) -> RouteDifference:
    outcomes_a = [result.outcome for result in pair.a]
    outcomes_b = [result.outcome for result in pair.b]
    return RouteDifference(
        route=pair.route,
        scenario_type=pair.scenario_type,
        driving_score=pair.means(driving_score_of),
        contribution=pair.difference(driving_score_of) / routes_paired,
        outcome=(_tally(outcomes_a), _tally(outcomes_b)),
        flipped=set(statistics.multimode(outcomes_a)).isdisjoint(statistics.multimode(outcomes_b)),
    )


def _tally(outcomes: list[str]) -> str:
    """Returns the outcome of a route's repetitions, or how often each occurred if they differ."""
    counts = Counter(outcomes).most_common()
    return outcomes[0] if len(counts) == 1 else ", ".join(f"{count} x {outcome}" for outcome, count in counts)


def _infraction_changes(pairs: list[Pair], kind: str) -> dict[str, float]:
    """Returns how many infractions of one kind B has gained on some routes, and lost on others."""
    changes = [pair.difference(lambda result: len(result.score.infractions[kind])) for pair in pairs]
    return {"gained": sum(max(change, 0.0) for change in changes), "lost": sum(max(-change, 0.0) for change in changes)}
