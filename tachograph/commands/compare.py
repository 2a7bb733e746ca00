import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scoring.comparison.divergence import Divergence, find_divergence
from scoring.comparison.figures import SIZES, compare, shared_rule_sets
from scoring.evaluation import Evaluation
from tachograph.compare_tables import show_comparison
from tachograph.loading import Selection, load_sides
from tachograph.terminal import tell


def compare_paths(a: Path, b: Path, route: str | None, detect: Sequence[float], as_json: bool, **given: Any) -> None:
    first, second = load_sides([[a], [b]], Selection(**given))
    for notice in (*first.notices, *second.notices):
        tell(notice)
    names = shared_rule_sets(first, second)
    if route is not None:
        first, second = first.only(route), second.only(route)
    comparisons = {name: compare(first, second, name, detect or SIZES) for name in names}
    divergence = _divergence(first, second, names[0])
    if as_json:
        further = {"parting": divergence and dataclasses.asdict(divergence)}
        print(json.dumps({name: dataclasses.asdict(each) | further for name, each in comparisons.items()}, indent=2))
    else:
        show_comparison((a, b), (first, second), comparisons, divergence)


def _divergence(first: Evaluation, second: Evaluation, rules: str) -> Divergence | None:
    """Where the drives part, if each side holds one route: in the first shared repetition, or else the first."""
    ours, theirs = ({(r.route, r.repetition): r.source for r in side.results[rules]} for side in (first, second))
    if len({route for route, _ in (*ours, *theirs)}) != 1:
        return None
    both = min(ours.keys() & theirs.keys(), default=None)
    attempts = ours[both or min(ours)], theirs[both or min(theirs)]
    return find_divergence(*attempts) if all(map(Path.is_dir, attempts)) else None
