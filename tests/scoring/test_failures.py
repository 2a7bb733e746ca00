"""On a straight route of 100 m, where 5 m/s make a metre in four ticks."""

import pytest

from recorder import EndReason, read_attempt
from recorder.branching import BranchPoint, DriveFailure
from scoring.failures import first_failure, verdict_of
from scoring.reading.branches import Branch
from tachograph.display.branches import last_avoidable_moment
from tests.support.logs import hit, make_meta, straight_drive, write_attempt

CRASH_AT_40_M = DriveFailure(kind="collisions_vehicle", tick=160, place_m=40, actor_id=7)
STALL_AT_40_M = DriveFailure(kind="stalled", tick=152, place_m=40)
AMBULANCE = {"emergency_vehicles": [{"scenario": 0, "location": (-9, 0, 0), "pitch": 0, "yaw": 0}]}
TRIGGER = {"scenario_events": [{"scenario": 0, "event": "triggered"}]}


def collision(tick, other="vehicle.audi.tt"):
    return {tick: {"collisions": [hit(tick, other)]}}


def log(folder, speeds, changes=None, reason=EndReason.CUT_SHORT, **meta):
    return read_attempt(write_attempt(folder, straight_drive(speeds, changes), make_meta(**meta), reason))


def point(failure, tick=100):
    return BranchPoint(source="a/b", source_digest="", tick=tick, failure=failure, stops_when_settled=True)


@pytest.mark.parametrize(
    ("speeds", "changes", "reason", "expected"),
    [
        ([5] * 402, None, EndReason.GOAL, None),
        ([5] * 402, collision(160) | collision(300), EndReason.GOAL, ("collisions_vehicle", 160, 40)),
        ([5] * 160 + [0] * 1210, None, EndReason.BLOCKED, ("stalled", 152, 40)),
        ([5] * 160 + [0, 0, 0.2, -0.2] * 100, None, EndReason.TICK_CAP, ("stalled", 153, 40.01)),
        ([5] * 80 + [0] * 100 + [5] * 80, None, EndReason.TICK_CAP, ("too_slow", 72, None)),
        ([5] * 160, None, EndReason.AGENT_CRASHED, ("agent_crashed", 160, 40)),
        ([5] * 402, {20: TRIGGER, 300: AMBULANCE}, EndReason.GOAL, ("yield_emergency_vehicle_infractions", 20, None)),
        ([5] * 300, {20: TRIGGER, 300: AMBULANCE}, None, None),
    ],
    ids=["success", "two hits", "blocked", "creeping", "slow", "crashed", "not yielded", "may still yield"],
)
def test_a_failure_is_dated_to_where_it_began(tmp_path, speeds, changes, reason, expected):
    found = first_failure(log(tmp_path, speeds, changes, reason))
    assert (found and (found.kind, found.tick, found.place_m and round(found.place_m, 2))) == expected


@pytest.mark.parametrize(
    ("failure", "speeds", "changes", "outcome"),
    [
        (CRASH_AT_40_M, [5] * 245, None, "mended"),
        (CRASH_AT_40_M, [5] * 235, None, "undecided"),
        (CRASH_AT_40_M, [5] * 300, collision(290), "mended"),
        (CRASH_AT_40_M, [5] * 245, collision(230), "repeated"),
        (CRASH_AT_40_M, [5] * 170, collision(160, "walker.pedestrian.0001"), "replaced"),
        (CRASH_AT_40_M, [5] * 140 + [0] * 1000, None, "undecided"),
        (CRASH_AT_40_M, [5] * 140 + [0] * 1000 + [5] * 110, None, "mended"),
        (CRASH_AT_40_M, [5] * 140 + [0] * 1230, None, "replaced"),
        (STALL_AT_40_M, [5] * 170 + [0] * 1210, None, "repeated"),
        (STALL_AT_40_M.model_copy(update={"place_m": 90}), [5] * 170 + [0] * 1210, None, "replaced"),
        (STALL_AT_40_M.model_copy(update={"place_m": 90}), [5] * 402, None, "mended"),
        (DriveFailure(kind="too_slow", tick=152, place_m=None), [5] * 380, None, "undecided"),
    ],
    ids=[
        "past the place",
        "not past it yet",
        "a hit beyond it",
        "the same a little later",
        "another kind",
        "standing still",
        "waiting and going on",
        "standing for good",
        "the same stall",
        "an earlier stall",
        "the goal within the margin",
        "only the goal would do",
    ],
)
def test_only_getting_past_the_place_unharmed_mends(tmp_path, failure, speeds, changes, outcome):
    assert verdict_of(log(tmp_path, speeds, changes, branch=point(failure))).outcome == outcome


def test_a_goal_that_the_recording_has_reached_mends_nothing(tmp_path):
    late = point(DriveFailure(kind="stalled", tick=500, place_m=99), tick=440)
    assert verdict_of(log(tmp_path, [5] * 402, reason=EndReason.GOAL, branch=late)).outcome == "undecided"


@pytest.mark.parametrize(
    ("outcomes", "text"),
    [
        (("repeated", "mended", "mended"), "2 s before, at tick 120"),
        (("mended", "replaced", "mended"), "1 s before, at tick 140, or later"),
        ((None, "replaced", "mended"), "4 s before, at tick 80; not known for 1 s before"),
        (("repeated", "replaced", "repeated"), "expert fails too, even from 4 s before"),
        (("repeated", "repeated", None), "expert fails too, even from 2 s before; not known for 4 s before"),
        ((None, "undecided", "capped"), "not known"),
    ],
)
def test_the_last_avoidable_moment_claims_only_what_was_driven(outcomes, text):
    fields = {
        "repeated": {"outcome": "repeated", "new_failure": CRASH_AT_40_M},
        "replaced": {"outcome": "replaced", "new_failure": STALL_AT_40_M},
        "capped": {"outcome": "replaced", "new_failure": STALL_AT_40_M, "ending": EndReason.TICK_CAP},
    }
    group = [
        Branch("1", 0, point(CRASH_AT_40_M, tick), **fields.get(each, {"outcome": each}))
        for tick, each in zip((140, 120, 80), outcomes, strict=True)
    ]
    assert last_avoidable_moment(group, "expert") == text
