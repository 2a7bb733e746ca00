"""Pairs two evaluations by route, and computes everything that `compare` reports under one rule set."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from recorder import InputError
from recorder.attempt import Gap, differences
from scoring.bench2drive.abilities import ABILITIES
from scoring.comparison.uncertainty import Rerun, interval, rerun
from scoring.evaluation import Evaluation
from scoring.results import Result
from scoring.rule_sets import STORED
from scoring.score import COEFFICIENT_OF

SIZES = (1.0, 2.0, 5.0)
LENGTH_TOLERANCE_M = 1.0
SIDES = "A", "B"
_GAP_WORDS = {Gap.LOST: "lost to a simulator crash"}


@dataclass(frozen=True)
class Pair:
    """One route's repetitions on each side."""

    route: str
    a: list[Result]
    b: list[Result]

    @property
    def scenario_type(self) -> str | None:
        return self.a[0].scenario_type or self.b[0].scenario_type

    def means(self, value: Callable[[Result], float]) -> tuple[float, float]:
        return statistics.fmean(map(value, self.a)), statistics.fmean(map(value, self.b))

    def difference(self, value: Callable[[Result], float]) -> float:
        first, second = self.means(value)
        return second - first


@dataclass(frozen=True)
class Inequality:
    aspect: str
    a: str
    b: str
    routes: list[str] | None = None
    """The routes concerned, or None for the whole run. `a` and `b` are the values of the first route."""


def shared_rule_sets(first: Evaluation, second: Evaluation) -> list[str]:
    if not (names := [name for name in first.results if name in second.results]):
        ours, theirs = (" and ".join(side.results) for side in (first, second))
        raise InputError(
            f"one side is scored under {ours}, and the other under {theirs}, and scores under different rules cannot "
            "be compared; --rules may name rules for both"
        )
    return names


def pair_up(a: Evaluation, b: Evaluation, rules: str) -> tuple[list[Pair], dict[str, list[str]]]:
    """The pairs, and by reason the routes or single repetitions that were left out."""
    sides = [_by_route(evaluation.results[rules]) for evaluation in (a, b)]
    named = [*sides[0], *sides[1], *a.route_ids(), *b.route_ids(), *a.unsupported, *b.unsupported]
    pairs: list[Pair] = []
    left_out: dict[str, list[str]] = defaultdict(list)
    for route in dict.fromkeys(named):
        usable = []
        for name, evaluation, results in zip(SIDES, (a, b), (side[route] for side in sides), strict=True):
            usable.append([result for result in results if not result.is_lost])
            gaps = {n: gap for (other, n), gap in evaluation.gaps.items() if other == route}
            if route in evaluation.unsupported:
                left_out[f"unsupported in {name}: {evaluation.unsupported[route]}"].append(route)
            elif not results and not gaps:
                left_out[f"missing from {name}"].append(route)
            count = len(results) + len(gaps)
            for n, gap in (gaps | {result.repetition: Gap.LOST for result in results if result.is_lost}).items():
                left_out[f"{_GAP_WORDS.get(gap, gap.value)} in {name}"].append(
                    f"{route} rep{n}" if count > 1 else route
                )
        if all(usable):
            lengths = [length for side in usable for r in side if (length := r.record.meta.route_length) is not None]
            if lengths and max(lengths) - min(lengths) > LENGTH_TOLERANCE_M:
                left_out[f"lengths differ by more than {LENGTH_TOLERANCE_M:g} m"].append(route)
            else:
                pairs.append(Pair(route, *usable))
    return pairs, dict(left_out)


def _inequalities(a: Evaluation, b: Evaluation, pairs: list[Pair]) -> Iterator[Inequality]:
    first, second = (evaluation.setup.traits() if evaluation.setup else None for evaluation in (a, b))
    if first and second:
        for name, (in_a, in_b) in differences(first, second).items():
            yield Inequality(name, str(in_a), str(in_b))
    else:
        known = [f"{t['agent']} on {t['server']}" if t else "not recorded" for t in (first, second)]
        yield Inequality("agent, server and scenario source", known[0], known[1])
    if not (first and second) and (STORED.name in a.native or set(a.native).isdisjoint(b.native)):
        in_a, in_b = (" or ".join(side.native).replace(STORED.name, "unknown") for side in (a, b))
        yield Inequality("rules when driven", in_a, in_b)
    if a.repetitions != b.repetitions:
        yield Inequality("repetitions", str(a.repetitions), str(b.repetitions))
    found: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for pair in pairs:
        for aspect, (in_a, in_b) in differences(pair.a[0].conditions, pair.b[0].conditions).items():
            found[aspect].append((pair.route, str(in_a), str(in_b)))
    for aspect, cases in found.items():
        yield Inequality(aspect, *cases[0][1:], [route for route, *_ in cases])


def _by_route(results: list[Result]) -> dict[str, list[Result]]:
    grouped = defaultdict(list)
    for result in results:
        grouped[result.route].append(result)
    return grouped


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
    return Comparison(
        **vars(whole),
        abilities={name: _difference(group) for name, group in abilities.items() if group},
        scenario_types={name: _difference([pair for pair in pairs if pair.scenario_type == name]) for name in types},
        routes=sorted((_route(pair, len(pairs)) for pair in pairs), key=lambda route: -abs(route.contribution)),
        infractions={kind: found for kind in COEFFICIENT_OF if any((found := _changes(pairs, kind)).values())},
        noise=rerun(drives[0], drives[1], whole.difference, sizes),
        left_out=left_out,
        unequal=list(_inequalities(a, b, pairs)),
    )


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
