"""Pairs two evaluations by route, and says what cannot be paired and what else is unequal."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from recorder import InputError
from recorder.attempt import Gap, differences
from scoring.evaluation import Evaluation
from scoring.results import Result

LENGTH_TOLERANCE_M = 1.0
SIDES = "A", "B"
_GAP_WORDS = {Gap.LOST: "lost to a simulator crash", Gap.UNFINISHED: "cut off"}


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
    """Where it does not concern the whole run. The values are then those of the first."""


def shared_rule_sets(first: Evaluation, second: Evaluation) -> list[str]:
    if not (names := [name for name in first.results if name in second.results]):
        raise InputError("bare tick files have only core scores, and result files only bench2drive scores")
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


def inequalities(a: Evaluation, b: Evaluation, pairs: list[Pair]) -> Iterator[Inequality]:
    first, second = (evaluation.setup.traits() if evaluation.setup else None for evaluation in (a, b))
    if first and second:
        for name, (in_a, in_b) in differences(first, second).items():
            yield Inequality(name, str(in_a), str(in_b))
    else:
        known = [f"{t['agent']} on {t['server']}" if t else "not recorded" for t in (first, second)]
        yield Inequality("agent, server and scenario source", known[0], known[1])
    if a.repetitions != b.repetitions:
        yield Inequality("repetitions", str(a.repetitions), str(b.repetitions))
    found: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for pair in pairs:
        ours, theirs = pair.a[0].conditions, pair.b[0].conditions
        for aspect, value in ours.items():
            if theirs.get(aspect, value) != value:
                found[aspect].append((pair.route, value, theirs[aspect]))
    for aspect, cases in found.items():
        yield Inequality(aspect, *cases[0][1:], [route for route, *_ in cases])


def _by_route(results: list[Result]) -> dict[str, list[Result]]:
    grouped = defaultdict(list)
    for result in results:
        grouped[result.route].append(result)
    return grouped
