"""Holds our offline records against those of the official criteria, for runs driven with --official-criteria.

python -m tests.reference.both_ways RUN...
"""

import json
import sys
from pathlib import Path

from recorder import read_attempt
from recorder.history import read_history
from scoring.reading.attempts import result_of_log
from scoring.reading.records import record_of
from scoring.reading.sources import find_sources
from scoring.rules.rule_sets import RULE_SETS


def differences(attempt):
    """Gives our value and the official one of each field in which the records differ. Wall-clock time is left out."""
    log, theirs = read_attempt(attempt), json.loads((attempt / "official.json").read_text())
    ours = record_of(result_of_log(log, RULE_SETS[log.meta.setup.benchmark])).model_dump()
    mine, official = (
        {"status": record["status"], **record["scores"], **record["meta"], **record["infractions"]}
        for record in (ours, theirs)
    )
    del mine["duration_system"]
    return {name: (mine[name], official[name]) for name in mine if mine[name] != official[name]}


def counted_attempts(run):
    return {key: read_history(route).counted.folder for route, key in find_sources([run]).routes.items()}


def unequal_records(run):
    """Gives the differences of each of the run's drives that has any."""
    return {key: found for key, attempt in counted_attempts(run).items() if (found := differences(attempt))}


if __name__ == "__main__":
    for run in map(Path, sys.argv[1:]):
        unequal, count = unequal_records(run), len(counted_attempts(run))
        for key, found in unequal.items():
            print(f"{key}: {found}")
        print(f"{run}: {count - len(unequal)} of {count} records are equal")
