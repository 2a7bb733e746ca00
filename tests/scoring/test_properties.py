"""Seeded, so that a failure repeats."""

import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from recorder import EndReason, read_attempt
from recorder.attempt import Light, StopSign
from scoring.reading.attempts import result_of_log
from scoring.rules.rule_sets import BENCH2DRIVE, CORE, judge_log
from tests.support.logs import hit, lane_at, make_meta, straight_drive, write_attempt

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
RULES = CORE, BENCH2DRIVE
LIGHT = Light(id=5, location=(20, 5, 0), centre=(17, 0, 0), stop_lines=[lane_at(20)])
SIGN = StopSign(id=6, location=(30, 5, 0), centre=(27, 0, 0), extent=(1.5, 1))
TYPES = st.sampled_from(["vehicle.audi.tt", "walker.pedestrian.0001", "static.pole", "static.sidewalk", "é"])


@st.composite
def drives(draw):
    """Speeds, and changes by tick. Contacts stay within the first 80 ticks."""
    speed, aside = st.sampled_from([-2, 0, 0.07, 0.5, 5, 12, 30]), st.sampled_from([0, 0, 1, 3, 16, 31])
    stretches = draw(st.lists(st.tuples(st.integers(1, 80), speed, aside), min_size=1, max_size=6))
    rows = [(speed, y) for count, speed, y in stretches for _ in range(count)]
    changes = {tick: {"y": y, "background_speed": draw(st.just(3.0))} for tick, (_, y) in enumerate(rows, start=1)}
    changes[1]["light_changes"] = [(5, draw(st.sampled_from(["Red", "Green"])))]
    for tick in draw(st.sets(st.integers(1, min(len(rows), 80)), max_size=4)):
        changes[tick]["collisions"] = [hit(tick, draw(TYPES), draw(st.integers(0, 2)))]
    return [speed for speed, _ in rows], changes


def logged(speeds, changes, reason=None, **meta):
    with tempfile.TemporaryDirectory() as folder:
        return read_attempt(
            write_attempt(Path(folder, "a"), straight_drive(speeds, changes), make_meta(**meta), reason)
        )


@seeded
@given(drives(), st.sampled_from([None, *EndReason]))
def test_scores_stay_between_0_and_100(drive, reason):
    log = logged(*drive, reason, lights=[LIGHT], stop_signs=[SIGN])
    for score in (judge_log(log, rules) for rules in RULES):
        assert 0 <= score.score_composed <= score.score_route <= 100
        assert 0 <= score.score_penalty <= 1


@seeded
@given(drives(), st.data())
def test_a_further_infraction_never_raises_the_score(drive, data):
    """A further contact comes after the others: officially, an earlier one can hide a graver one."""
    speeds, changes = drive
    last_contact = max((tick for tick in changes if "collisions" in changes[tick]), default=1)
    tick = data.draw(st.integers(last_contact, len(speeds)))

    def with_(**more):
        return logged(speeds, changes | {tick: changes[tick] | more})

    worse = [
        with_(collisions=[*changes[tick].get("collisions", []), hit(tick, data.draw(TYPES), 9)]),
        with_(scenario_events=[{"scenario": 0, "event": "timed_out"}]),
        logged(speeds, changes, lights=[LIGHT]),
        logged(speeds, changes, stop_signs=[SIGN]),
    ]
    for rules in RULES:
        before = judge_log(logged(speeds, changes), rules).score_composed
        assert max(judge_log(log, rules).score_composed for log in worse) <= before


@seeded
@given(drives())
def test_results_are_the_same_with_and_without_the_cache(drive):
    cache = Path(os.environ["TACHOGRAPH_CACHE"], "ticks")
    shutil.rmtree(cache, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        attempt = write_attempt(Path(folder, "a"), straight_drive(*drive), make_meta(lights=[LIGHT], stop_signs=[SIGN]))
        parsed = read_attempt(attempt)
        assert len(list(cache.iterdir())) == 1
        cached = read_attempt(attempt)
    for rules in RULES:
        assert judge_log(cached, rules) == judge_log(parsed, rules)
        assert result_of_log(cached, rules, "") == result_of_log(parsed, rules, "")


def test_an_unfinished_attempt_cut_at_any_byte_scores(tmp_path):
    ticks = straight_drive([25.0] * 3, {2: {"collisions": [hit(2, "static.café")]}})
    path = write_attempt(tmp_path / "a", ticks, make_meta(length=10), reason=None) / "ticks.jsonl"
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        log = read_attempt(path.parent)
        complete = whole[: size + 1].count(b"\n")
        assert len(log.ticks) == complete
        assert [judge_log(log, rules).score_route for rules in RULES] == [1.25 * complete, 10 * complete]
