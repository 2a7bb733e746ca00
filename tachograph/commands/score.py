import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scoring.results import Result
from scoring.summary import summarise
from tachograph.loading import Selection, load
from tachograph.score_tables import show_scores
from tachograph.terminal import tell


def score(paths: Sequence[Path], as_json: bool = False, **given: Any) -> None:
    evaluation = load(paths, Selection(**given))
    for notice in evaluation.notices:
        tell(notice)
    summaries = {rules.name: summarise(evaluation, rules) for rules in evaluation.rule_sets}
    if as_json:
        content = {
            name: {"summary": summary.as_dict(), "routes": _records(evaluation.results[name])}
            for name, summary in summaries.items()
        }
        print(json.dumps(content, indent=2))
    else:
        show_scores(evaluation, summaries)


def _records(results: Sequence[Result]) -> list[dict[str, object]]:
    return [
        result.record.model_dump()
        | {"scenarios": [{"type": kind, "outcome": outcome} for kind, outcome in result.scenarios]}
        | {"source": str(result.source)}
        for result in results
    ]
