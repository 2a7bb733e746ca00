"""Computes everything that `compare` reports under one rule set."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from recorder import InputError
from scoring import conditions
from scoring.comparison.pairing import Pair, difference_bounds, pair_up, route_differences, routes_elsewhere
from scoring.evaluation import Evaluation
from scoring.marks import marks_of
from scoring.metrics.abilities import ABILITIES
from scoring.results import Result
from scoring.rules.score import COEFFICIENT_OF
from scoring.statistics.estimate import Bounds
from scoring.statistics.uncertainty import Rerun, interval, rerun

SIZES = (1.0, 2.0, 5.0)
"""The differences, in points, for which `compare` says by default how many repetitions they need."""


@dataclass(frozen=True)
class Inequality:
    aspect: str
    a: str
    b: str
    routes: list[str] | None = None
    """The routes concerned, or None for the whole run. `a` and `b` are the values of the first route."""
    may_decide: bool = False
    """Whether it makes one side's task another, so that it alone could explain a difference."""


def shared_rule_sets(first: Evaluation, second: Evaluation) -> list[str]:
    if not (names := [name for name in first.results if name in second.results]):
        ours, theirs = (" and ".join(side.results) for side in (first, second))
        raise InputError(
            f"one side is scored under {ours}, and the other under {theirs}, and scores under different rules cannot "
            "be compared; --rules may name rules for both"
        )
    return names


def _inequalities(a: Evaluation, b: Evaluation, pairs: list[Pair]) -> Iterator[Inequality]:
    def inequality(difference: conditions.Difference, routes: list[str] | None = None) -> Inequality:
        may_decide = conditions.Use.RANK in difference.aspect.refused_for
        return Inequality(difference.aspect.name, difference.first, difference.second, routes, may_decide)

    first, second = (
        side.conditions | {conditions.REPETITIONS: conditions.exactly(side.repetitions)} for side in (a, b)
    )
    # Where the files differ, the routes below say in what.
    yield from map(inequality, conditions.differences(conditions.without(first, [conditions.ROUTE_FILE.name]), second))
    if not (a.setup and b.setup):
        in_a, in_b = (side.setup.agent if side.setup else "not recorded" for side in (a, b))
        yield Inequality("agent", in_a, in_b)
    by_aspect: dict[conditions.Aspect, dict[str, conditions.Difference]] = defaultdict(dict)
    of_routes = route_differences(a, b)
    for pair in pairs:
        for difference in of_routes.get(pair.route, ()):
            by_aspect[difference.aspect][pair.route] = difference
    for by_id in by_aspect.values():
        yield inequality(next(iter(by_id.values())), list(by_id))


@dataclass(frozen=True)
class Difference:
    """The difference between the sides over a group of paired routes. Success rates are in percent."""

    routes_paired: int
    driving_score: tuple[float, float]
    difference: float
    interval: tuple[float, float] | None
    success_rate: tuple[float, float]
    success_difference: float
    success_interval: tuple[float, float] | None


@dataclass(frozen=True)
class RouteDifference:
    route: str
    scenario_type: str | None
    driving_score: tuple[float, float]
    contribution: float
    """This route's part of the difference in driving score. The parts add up to the whole."""
    outcome: tuple[str, str]
    flipped: bool


@dataclass(frozen=True)
class Comparison(Difference):
    better: Literal["A", "B"] | None
    """The side with the higher driving score, if `interval_with_lost` shows one."""
    routes_with_lost_drives: int
    interval_with_lost: tuple[float, float] | None
    """The interval that holds whatever the lost drives would have scored. Without any, it is `interval`."""
    marks: tuple[list[str], list[str]]
    abilities: dict[str, Difference]
    scenario_types: dict[str, Difference]
    routes: list[RouteDifference]
    """The paired routes, with those that contribute most first."""
    infractions: dict[str, dict[str, float]]
    """By kind, how many B has `gained` and `lost`, route by route and per repetition."""
    noise: Rerun
    left_out: dict[str, list[str]]
    unequal: list[Inequality]


def compare(a: Evaluation, b: Evaluation, rules: str, sizes: Sequence[float] = SIZES) -> Comparison:
    pairs, left_out = pair_up(a, b, rules)
    if not pairs:
        reasons = "; ".join(f"{len(routes)} {reason}" for reason, routes in left_out.items())
        raise InputError(f"no route can be paired: {reasons or 'neither side has any'}")
    whole = _difference(pairs)
    abilities = {name: [pair for pair in pairs if pair.scenario_type in types] for name, types in ABILITIES.items()}
    types = sorted({pair.scenario_type for pair in pairs if pair.scenario_type})
    drives = [{pair.route: list(map(_score, getattr(pair, side))) for pair in pairs} for side in "ab"]
    elsewhere = routes_elsewhere(a, b)
    bounds = [each for route, each in difference_bounds(a, b, rules).items() if route not in elsewhere]
    open_routes = sum(each.low != each.high for each in bounds)
    widest = _widest_interval(bounds) if open_routes else whole.interval
    return Comparison(
        **vars(whole),
        better=_better_side(widest),
        routes_with_lost_drives=open_routes,
        interval_with_lost=widest,
        marks=(_mark_labels(a, rules), _mark_labels(b, rules)),
        abilities={name: _difference(group) for name, group in abilities.items() if group},
        scenario_types={name: _difference([pair for pair in pairs if pair.scenario_type == name]) for name in types},
        routes=sorted((_route(pair, len(pairs)) for pair in pairs), key=lambda route: -abs(route.contribution)),
        infractions={kind: found for kind in COEFFICIENT_OF if any((found := _changes(pairs, kind)).values())},
        noise=rerun(drives[0], drives[1], _least_difference(bounds), sizes),
        left_out=left_out,
        unequal=list(_inequalities(a, b, pairs)),
    )


def _widest_interval(bounds: Sequence[Bounds]) -> tuple[float, float] | None:
    at_worst, at_best = interval([each.low for each in bounds]), interval([each.high for each in bounds])
    return (at_worst[0], at_best[1]) if at_worst and at_best else None


def _better_side(span: tuple[float, float] | None) -> Literal["A", "B"] | None:
    if span is None or span[0] <= 0 <= span[1]:
        return None
    return "B" if span[0] > 0 else "A"


def _least_difference(bounds: Sequence[Bounds]) -> float:
    """Returns the mean difference that is closest to 0 among those that the lost drives allow."""
    low, high = statistics.fmean(each.low for each in bounds), statistics.fmean(each.high for each in bounds)
    return min(max(low, 0.0), high)


def _mark_labels(evaluation: Evaluation, rules: str) -> list[str]:
    (rule_set,) = (each for each in evaluation.rule_sets if each.name == rules)
    return [mark.label for mark in marks_of(evaluation, rule_set)]


def _score(result: Result) -> float:
    return result.score.score_composed


def _success(result: Result) -> float:
    return 100.0 * result.success


def _difference(pairs: list[Pair]) -> Difference:
    figures = []
    for value in _score, _success:
        first, second = map(statistics.fmean, zip(*(pair.means(value) for pair in pairs), strict=True))
        figures.append(((first, second), second - first, interval([pair.difference(value) for pair in pairs])))
    return Difference(len(pairs), *figures[0], *figures[1])


def _route(pair: Pair, count: int) -> RouteDifference:
    """A route has flipped when no commonest outcome on one side is among the commonest on the other."""
    first, second = ([result.outcome for result in side] for side in (pair.a, pair.b))
    flipped = set(statistics.multimode(first)).isdisjoint(statistics.multimode(second))
    share = pair.difference(_score) / count
    return RouteDifference(
        pair.route, pair.scenario_type, pair.means(_score), share, (_tally(first), _tally(second)), flipped
    )


def _tally(outcomes: list[str]) -> str:
    counts = Counter(outcomes).most_common()
    return outcomes[0] if len(counts) == 1 else ", ".join(f"{count} x {outcome}" for outcome, count in counts)


def _changes(pairs: list[Pair], kind: str) -> dict[str, float]:
    if kind == "min_speed_infractions":
        return {}
    changes = [pair.difference(lambda result: len(result.score.infractions[kind])) for pair in pairs]
    return {"gained": sum(max(change, 0.0) for change in changes), "lost": sum(max(-change, 0.0) for change in changes)}
