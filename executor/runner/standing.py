"""`standing.json`: a result's score, kept so that a run's progress shows at once. No real score is read from it."""

import contextlib
from pathlib import Path
from typing import Any

from pydantic import Field

from recorder import InputError, read_attempt
from recorder.base import LogModel
from recorder.files import read_model, write_atomically

STANDING_FILE = "standing.json"


class Standing(LogModel):
    rules: str
    score: float
    success: bool
    wall_s: float
    """How long the route kept its worker, with the boot, the loading and any attempts that were lost."""
    phases: dict[str, float] = Field(default_factory=dict)
    """Those seconds, by what they went to."""


def note_standing(attempt: Path, rules: str, phases: dict[str, float]) -> None:
    with contextlib.suppress(OSError, InputError):
        write_atomically(
            attempt / STANDING_FILE, _judged(attempt, rules, phases).model_dump_json().encode(), durable=False
        )


def standing_of(attempt: Path, rules: str) -> Standing:
    """Judges the log only if its standing under these rules was not kept."""
    with contextlib.suppress(InputError):
        if (kept := read_model(attempt / STANDING_FILE, Standing)).rules == rules:
            return kept
    return _judged(attempt, rules)


def phases_of(attempt: Path) -> dict[str, float]:
    """Empty if they were not kept."""
    with contextlib.suppress(InputError):
        return read_model(attempt / STANDING_FILE, Standing).phases
    return {}


def _judged(attempt: Path, name: str, phases: dict[str, float] | None = None) -> Standing:
    from scoring.rule_sets import RULE_SETS, judge_log  # slow to import, and seldom needed

    log, rules = read_attempt(attempt), RULE_SETS[name]
    score, driving_s = judge_log(log, rules), log.end.wall_time if log.end else 0.0
    times: dict[str, Any] = {"wall_s": sum(phases.values()), "phases": phases} if phases else {"wall_s": driving_s}
    return Standing(rules=name, score=score.score_composed, success=rules.is_success(score), **times)
