"""Tells from their shape and their arithmetic which rules made some result files. No official file says so itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from recorder import EndReason, InputError
from recorder.errors import some
from scoring.reading.records import Record, ResultFile, parse_record, rescored
from scoring.rules import rule_sets
from scoring.rules.rule_sets import BENCH2DRIVE, RULE_SETS, STORED, RuleSet
from scoring.rules.score import SPEED, RouteScore

PENALTY_TOLERANCE = 1e-4
"""A recomputed penalty fits the stored one if it is this close.

Messages round the share outside the lanes. One real record differs by only 0.0009 between 2.0 and 2.1.
"""
_RECORDS_PER_IMPOSSIBLE_ONE = 20
"""One record in this many may have a penalty without an infraction. With more, no rule set fits."""
_MOST_LEADERBOARD_SPEED_CHECKS = 5
"""The Leaderboard checks the speed in each quarter of a route, and may write the last check twice."""
_VERSION_1 = rule_sets.LEADERBOARD_1_0.name, rule_sets.LONGEST6_V1.name
_VERSION_2 = rule_sets.LEADERBOARD_2_0.name, rule_sets.LEADERBOARD_2_1.name
_PREFERENCE = *_VERSION_2, BENCH2DRIVE.name, *_VERSION_1, rule_sets.BENCH2DRIVE_SPEED.name
"""Rule sets that fit equally well are taken in this order."""


@dataclass(frozen=True)
class InferredRules:
    """This says which rule sets can have made some result files, and to which they can be converted."""

    fitting: list[RuleSet]
    """The rule sets that give the stored scores, the likeliest first. It is `STORED` if none does."""
    convertible: set[str]
    """The rule sets for which the messages say enough."""
    notices: list[str]


def infer_rules(files: Mapping[Path, ResultFile]) -> InferredRules:
    """Returns the rule sets that fit the files, and refuses files that were made under different rules."""
    records = [(path, record) for path, file in files.items() for record in file.checkpoint.records]
    shapes = set(_PREFERENCE)
    by_file = {path: list(_PREFERENCE) for path in files}
    misfits = list[str]()
    impossible = list[str]()
    for path, record in records:
        score = parse_record(record, "")
        shape = _rules_by_shape(record, score)
        shapes &= set(shape)
        if names := [name for name in shape if _fits(score, RULE_SETS[name])]:
            by_file[path] = [name for name in by_file[path] if name in names]
        elif _is_impossible(score):
            impossible.append(record.route_id)
        else:
            misfits.append(record.route_id)
    convertible = shapes | {BENCH2DRIVE.name}
    if len(set(impossible)) * _RECORDS_PER_IMPOSSIBLE_ONE > len({record.route_id for _, record in records}):
        misfits += impossible
    mixed = [f"those of {path}, which fit different ones" for path, names in by_file.items() if not names]
    if misfits or mixed:
        unexplained = some([*dict.fromkeys(misfits), *mixed])
        notice = (
            f"No rule set gives the stored scores of these records, so all are shown as {STORED.name}: {unexplained}"
        )
        return InferredRules([STORED], convertible, [notice])
    names = _common_rules(by_file)
    stated = {file.tachograph_rules for file in files.values()} & set(names)
    if len(stated) == 1:
        names = [*map(str, stated)]
    elif len(names) == len(_PREFERENCE):  # there is no record to go by
        names = [BENCH2DRIVE.name]
    notices = []
    if impossible:
        notices.append(f"No evaluator can have written these, whose stored scores stand: {some(sorted({*impossible}))}")
    if len(names) > 1:
        notices.append(f"The records fit {' and '.join(names)} alike, which give them the same scores.")
    return InferredRules([RULE_SETS[name] for name in names], convertible, notices)


def _rules_by_shape(record: Record, score: RouteScore) -> tuple[str, ...]:
    """Returns the names of the rule sets whose evaluators write a record with such keys and messages."""
    speeds = [each.amount or 0.0 for each in score.infractions[SPEED]]
    if record.has_details or "overtake" in record.infractions or re.search(r"\d(easy|medium|hard)", record.route_id):
        return (rule_sets.BENCH2DRIVE_SPEED.name,)
    is_capped = score.end_reason is EndReason.TICK_CAP
    is_fast = max(speeds, default=0) >= 100
    if "save_name" in record.model_fields_set or is_capped or is_fast or len(speeds) > _MOST_LEADERBOARD_SPEED_CHECKS:
        return (BENCH2DRIVE.name,)
    if SPEED not in record.infractions and not re.search(r"_rep\d+$", record.route_id):
        return _VERSION_1
    # Bench2Drive's first release wrote no save name either, but gave each completed route speed messages.
    return _VERSION_2 if score.completed and not speeds else (*_VERSION_2, BENCH2DRIVE.name)


def _fits(score: RouteScore, rules: RuleSet) -> bool:
    """Returns whether those rules make the stored scores out of the record's messages."""
    if score.score_route == score.score_composed == 0:  # a route that never began has any penalty
        return True
    again = rescored(score, rules)
    return (
        again is not None
        and abs(again.score_penalty - score.score_penalty) <= PENALTY_TOLERANCE
        and abs(again.score_composed - score.score_composed) <= 100 * PENALTY_TOLERANCE
    )


def _is_impossible(score: RouteScore) -> bool:
    """Returns whether a record that fits no rules has no infraction that could cost points under any."""
    # A kind that Bench2Drive does not know is a fork's own, and may have a coefficient there.
    free_kinds = {kind for kind, coefficient in BENCH2DRIVE.coefficient_of.items() if coefficient is None}
    return all(each.kind in free_kinds for each in score.faults)


def _common_rules(by_file: Mapping[Path, list[str]]) -> list[str]:
    """Returns the rule sets that fit every file, and refuses files that have none in common."""
    (first, names), *others = by_file.items()
    for path, own in others:
        shared = [name for name in names if name in own]
        if not shared:
            raise InputError(
                f"{first} was scored under {' or '.join(names)}, "
                f"and {path} under {' or '.join(own)}; score them separately"
            )
        if shared != names:
            first = path
        names = shared
    return names
