"""Puts evaluations side by side: which are alike enough to be ranked, and which cannot be told from the best."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from recorder.attempt import OWN_SCENARIOS
from scoring.comparison.figures import pair_up
from scoring.comparison.uncertainty import CONFIDENCE, interval
from scoring.evaluation import Evaluation
from scoring.results import Result
from scoring.rule_sets import STORED
from scoring.summary import Summary, summarise

OTHER_RULES, OTHER_ROUTES, OTHER_SCENARIOS, OTHER_SERVER = (
    "other rules",
    "other routes",
    "other scenarios",
    "other server",
)


@dataclass(frozen=True)
class Row:
    name: str
    rules: str
    summary: Summary
    driving_score_spread: float | None
    """The standard deviation between the repetitions of the whole run, like `success_rate_spread`."""
    success_rate_spread: float | None
    marks: list[str]
    """What a reader must know before holding this row against the others."""
    rank: Literal["best", "tied", "worse"] | None = None
    """None for a row that cannot be held against the best."""


def rank(named: Sequence[tuple[str, Evaluation]]) -> list[Row]:
    """What most rows have in common is the standard, and among equally common values the first row's."""
    evaluations = [evaluation for _, evaluation in named]
    traits = [_traits(evaluation, evaluations) for evaluation in evaluations]
    unlike: list[list[str]] = [[] for _ in named]
    for mark in traits[0]:
        usual = statistics.mode(each[mark] for each, marks in zip(traits, unlike, strict=True) if not marks)
        for each, marks in zip(traits, unlike, strict=True):
            marks += [mark] * (each[mark] != usual)
    rows = [_row(name, evaluation, marks) for (name, evaluation), marks in zip(named, unlike, strict=True)]
    alike = [
        n for n, row in enumerate(rows) if not unlike[n] and row.summary.routes_scored and row.rules != STORED.name
    ]
    if len(alike) > 1:
        best = max(alike, key=lambda n: rows[n].summary.driving_score or 0.0)
        # Bonferroni's correction keeps the chance of any false "worse" at that of a single comparison.
        confidence = 1 - (1 - CONFIDENCE) / (len(alike) - 1)
        for n in alike:
            rows[n] = replace(rows[n], rank=_versus(evaluations[best], evaluations[n], rows[n].rules, confidence))
        rows[best] = replace(rows[best], rank="best")
    return rows


def _traits(evaluation: Evaluation, others: Sequence[Evaluation]) -> dict[str, Hashable]:
    """A published file names neither its scenarios nor its server, and is taken for official ones on CARLA."""
    setup = evaluation.setup
    checkouts = (each.setup.scenario_source for each in others if each.setup)
    official = next((source for source in checkouts if source != OWN_SCENARIOS), "official")
    return {
        OTHER_RULES: evaluation.main_rules.name,
        OTHER_SCENARIOS: setup.scenario_source if setup else official,
        OTHER_SERVER: setup.server.engine if setup else "ue4",
        OTHER_ROUTES: frozenset(evaluation.route_ids()),
    }


def _row(name: str, evaluation: Evaluation, unlike: list[str]) -> Row:
    rules = evaluation.main_rules
    summary, results = summarise(evaluation, rules), evaluation.results[rules.name]
    spreads = _spread(results, lambda r: r.score.score_composed), _spread(results, lambda r: 100.0 * r.success)
    return Row(name, rules.name, summary, *spreads, [*unlike, *_caveats(evaluation, summary)])


def _caveats(evaluation: Evaluation, summary: Summary) -> Iterator[str]:
    counted = {
        "routes missing": summary.routes_missing,
        "repetitions missing": summary.repetitions_missing,
        "routes cut short": summary.routes_cut_short,
    }
    yield from (f"{what}: {len(names)}" for what, names in counted.items() if names)
    flags = {
        "converted": evaluation.is_converted(evaluation.main_rules),
        "unknown rules": evaluation.main_rules is STORED,
        "collects data": summary.collects_data,
        "embedded server": summary.engine == "embedded",
    }
    yield from (what for what, applies in flags.items() if applies)


def _spread(results: Sequence[Result], value: Callable[[Result], float]) -> float | None:
    """Over the routes that have every repetition, so that a missing drive is not taken for noise."""
    drives: dict[str, dict[int, float]] = defaultdict(dict)
    for result in results:
        drives[result.route][result.repetition] = value(result)
    repetitions = {result.repetition for result in results}
    whole = [each for each in drives.values() if each.keys() == repetitions]
    if len(repetitions) < 2 or not whole:
        return None
    return statistics.stdev(statistics.fmean(each[n] for each in whole) for n in repetitions)


def _versus(best: Evaluation, other: Evaluation, rules: str, confidence: float) -> Literal["tied", "worse"] | None:
    pairs, _ = pair_up(best, other, rules)
    found = interval([pair.difference(lambda result: result.score.score_composed) for pair in pairs], confidence)
    return None if found is None else "worse" if found[1] < 0 else "tied"
