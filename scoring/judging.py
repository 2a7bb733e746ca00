"""Judges an attempt under several rule sets, and remembers the outcome while its files and our code stay the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from recorder import InputError, Log, read_attempt
from recorder.attempt import END_FILE, META_FILE, TICKS_FILE
from recorder.history import History, read_endings
from scoring.remembering import remembered
from scoring.results import Result, result_of_log
from scoring.rule_sets import RuleSet, UnsuitableRules


@dataclass(frozen=True)
class Judged:
    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    results: list[Result]
    """One for each rule set."""
    notices: tuple[str, ...]


_JUDGED = TypeAdapter(Judged)


def judged_log(log: Log, rule_sets: Sequence[RuleSet], bare_name: str = "") -> Judged:
    results = [result_of_log(log, rules, bare_name) for rules in rule_sets]
    return Judged(results, log.notices)


def judge_attempt(attempt: Path, rule_sets: Sequence[RuleSet]) -> Judged:
    rules = [(r.name, r.base and r.base.name, r.thresholds, r.factors, r.weights, r.tick_cap) for r in rule_sets]

    def judge() -> Judged:
        judged = judged_log(read_attempt(attempt), rule_sets)
        return _moved(judged, Path())

    files = [attempt / name for name in (META_FILE, TICKS_FILE, END_FILE)]
    return _moved(remembered("results", files, repr(rules), _JUDGED, judge), attempt)


def judge_route(route: Path, rule_sets: Sequence[RuleSet]) -> tuple[History, Judged | None]:
    """What became of a route's attempts, and the one that counts. A damaged file costs its attempt."""
    history = read_endings(route)
    while history.counted:
        try:
            return history, judge_attempt(history.counted.folder, rule_sets)
        except UnsuitableRules:
            raise
        except InputError as error:
            history = history.with_damage(history.counted, error)
    return history, None


def _moved(judged: Judged, attempt: Path) -> Judged:
    """What is remembered names no folder, since the same attempt can be reached by other paths."""
    results = [replace(each, source=attempt, motion_source=each.motion_source and attempt) for each in judged.results]
    return replace(judged, results=results)
