"""Puts the page together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2

from scoring.comparison.figures import SIDES, compare, pair_up, shared_rule_sets
from scoring.evaluation import Evaluation
from scoring.results import Result
from tachograph import compare_tables
from tachograph.report.overview import overview
from tachograph.report.privacy import without_folders
from tachograph.report.replay import replay
from tachograph.score_tables import faults_of, scenarios_of

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass
class Row:
    """One repetition of a route in the report's table. Its lists have an item for each side."""

    first: Result
    results: list[dict[str, Result]]
    """Each side's results by rule set, which are empty where that side lacks the route."""
    replays: list[str | None]


def render(sides: Sequence[tuple[str, Evaluation]]) -> str:
    """The HTML for one evaluation, or for two to compare, each given with its label."""
    evaluations = [evaluation for _, evaluation in sides]
    names = shared_rule_sets(evaluations[0], evaluations[-1])
    rules = own if (own := evaluations[0].main_rules.name) in names else names[0]
    rows: dict[tuple[str, int], Row] = {}
    overviews = []
    for side, evaluation in enumerate(evaluations):
        timings = Counter[str]()
        for results in zip(*evaluation.results.values(), strict=True):
            first = results[0]
            row = rows.setdefault((first.route, first.repetition), Row(first, [{}] * len(sides), [None] * len(sides)))
            row.results[side] = dict(zip(evaluation.results, results, strict=True))
            if first.source.is_dir():
                made = replay(first.source, evaluation.rule_sets)
                row.replays[side] = made.packed
                timings += made.timings_us
        overviews.append(overview(evaluation, rules, timings))
    comparable = len(sides) == 2 and pair_up(evaluations[0], evaluations[1], rules)[0]
    return _TEMPLATES.get_template("page.html").render(
        labels=[f"{SIDES[n]}: {label}" if len(sides) > 1 else label for n, (label, _) in enumerate(sides)],
        overviews=overviews,
        comparisons={name: compare(evaluations[0], evaluations[1], name) for name in names} if comparable else {},
        rule_sets=names,
        rules=rules,
        rows=list(rows.values()),
        repeated=any(repetition for _, repetition in rows),
        tables=compare_tables,
        without_folders=without_folders,
        faults_of=faults_of,
        scenarios_of=scenarios_of,
    )
