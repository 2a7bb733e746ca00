"""Everything that `compare` reports under one rule set."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from recorder import InputError
from scoring.bench2drive.abilities import ABILITIES
from scoring.comparison.pairs import Inequality, Pair, inequalities, pair_up
from scoring.comparison.uncertainty import Rerun, interval, rerun
from scoring.evaluation import Evaluation
from scoring.results import Result
from scoring.score import COEFFICIENT_OF

SIZES = (1.0, 2.0, 5.0)


@dataclass(frozen=True)
class Difference:
    """Over some of the pairs. Success rates are in percent."""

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
    """These add up to the whole difference."""
    outcome: tuple[str, str]
    flipped: bool


@dataclass(frozen=True)
class Comparison(Difference):
    abilities: dict[str, Difference]
    scenario_types: dict[str, Difference]
    routes: list[RouteDifference]
    """Those that contribute most come first."""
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
        unequal=list(inequalities(a, b, pairs)),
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
    """Its outcome has flipped when the commonest on one side is not among the commonest on the other."""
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
