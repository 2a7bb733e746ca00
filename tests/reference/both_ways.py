"""Holds our offline records against those of the official criteria, for runs driven with --official-criteria.

python -m tests.reference.both_ways RUN...
"""

import json
import math
import sys
from collections import Counter
from pathlib import Path

from recorder import read_attempt
from recorder.history import read_history
from scoring.results import result_of_log
from scoring.rule_sets import RULE_SETS
from scoring.score import COEFFICIENT_OF, place
from scoring.sources import find_sources

COLLISIONS = [kind for kind in COEFFICIENT_OF if kind.startswith("collisions")]
EQUAL, RACED_PLACES, RACED_COUNTS = "equal", "the race moved a collision's place", "the race changed the collisions"


def verdict(attempt):
    """One of the three above, or else what differs."""
    log, theirs = read_attempt(attempt), json.loads((attempt / "official.json").read_text())
    ours = result_of_log(log, RULE_SETS[log.meta.setup.benchmark], "").record.model_dump()
    mine, official = (
        {"status": record["status"], **record["scores"], **record["meta"], **record["infractions"]}
        for record in (ours, theirs)
    )
    differing = {name for name in mine if mine[name] != official[name]} - {"duration_system"}
    if not differing:
        return EQUAL
    collisions = [message for kind in COLLISIONS for message in official[kind]]
    if all(len(mine[kind]) == len(official[kind]) for kind in COLLISIONS):
        outcome, excused = RACED_PLACES, set(COLLISIONS)
    else:
        outcome, excused = RACED_COUNTS, {*COLLISIONS, "score_penalty", "score_composed"}
    if differing <= excused and race_gives(log.ticks, collisions):
        return outcome
    return str({name: (mine[name], official[name]) for name in differing})


def race_gives(ticks, messages):
    """Whether exactly these messages result if each recorded event saw either its own tick or the one before."""
    location, time, speed = ticks["location"].tolist(), ticks["sim_time"], ticks["speed"]

    def handled(state, contact, row):
        unmatched, actor, _, spot = state
        if actor == contact.actor_id or (spot and math.dist(spot, location[row]) <= 5) or speed[row] < 0.1:
            return {state}
        if "sidewalk" in contact.actor_type:  # it gives no message, but hides other contacts
            return {(unmatched, actor, time[row], tuple(location[row]))}
        ending = f"id={contact.actor_id} at {place(location[row])}"
        matches = [message for message in unmatched if message.endswith(ending)]
        return {(unmatched - {m}, contact.actor_id or actor, time[row], tuple(location[row])) for m in matches}

    states, waiting = {(frozenset(messages), None, 0.0, None)}, list(ticks.events.contacts)
    for row in range(len(ticks)):
        while waiting and waiting[0].row == row:
            contact = waiting.pop(0)
            states = {new for state in states for seen in (row - 1, row) for new in handled(state, contact, seen)}
        states = {
            (left, actor if time[row] - since <= 5 else None, since, spot if near else None)
            for left, actor, since, spot in states
            for near in [spot and math.dist(spot, location[row]) <= 5]
        }
    return any(not unmatched for unmatched, *_ in states)


if __name__ == "__main__":
    for run in map(Path, sys.argv[1:]):
        verdicts = {
            key: verdict(read_history(route).counted.folder) for route, key in find_sources([run]).routes.items()
        }
        print(*(f"{name}: {text}" for name, text in verdicts.items() if text not in (EQUAL, RACED_PLACES)), sep="\n")
        print(run, dict(Counter(text[:60] for text in verdicts.values())))
