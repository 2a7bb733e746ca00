"""Constructed stalls. Unless told, the ego drives 40 m along the x axis, and stands with its bumper at 42.5 m."""

import pytest

from recorder import EndReason, LightState, read_attempt
from recorder.attempt import StopSign
from scoring.failures import first_failure
from scoring.rules.rule_sets import BENCH2DRIVE, judge_log
from tachograph.display.explanation import ending
from tests.support.commands import scores, succeeds
from tests.support.logs import (
    core_ticks,
    hit,
    make_meta,
    record,
    reseal,
    straight_drive,
    write_attempt,
    write_bare,
    write_results,
)
from tests.support.scenes import car, red_light, write_actors

STOPS = [5] * 160 + [0] * 391
FAR_OFF = {1: car(-40)}
CAPPED = "The route ended at tick 551 (27.55 s): it reached the cap on ticks."
STALLED = "The ego stalled for 20.0 s, from tick 152 to 551, 40 m or 40 % along the route (x=40.0, y=0.0)."
NOTHING = "No vehicle, walker, prop, red light or stop sign stood in the next 15 m of its way."


def capped(folder, actors=None, speeds=STOPS, changes=None, meta=None):
    attempt = write_attempt(folder / "attempt", straight_drive(speeds, changes), meta, EndReason.TICK_CAP)
    write_actors(attempt, actors or FAR_OFF)
    return attempt


def said(attempt):
    log = read_attempt(attempt)
    return ending(log, judge_log(log, BENCH2DRIVE))


def always(actor, **changes):
    return dict.fromkeys(range(1, 552), actor.model_copy(update=changes))


@pytest.mark.parametrize(
    ("actors", "expected"),
    [
        (always(car(50)), "Ahead: a vehicle (vehicle.audi.tt 7) 5 m away."),
        (always(car(45)), "Ahead: a vehicle (vehicle.audi.tt 7) at its bumper."),
        (always(car(50), type_id="walker.pedestrian.1"), "Ahead: a walker (walker.pedestrian.1 7) 5 m away."),
        (always(car(50), type_id="static.prop.cone"), "Ahead: a prop (static.prop.cone 7) 5 m away."),
        (
            dict.fromkeys(range(252, 552), car(50)),
            "Ahead: a vehicle (vehicle.audi.tt 7) 5 m away, for 15 s of that time.",
        ),
        (dict.fromkeys(range(302, 402), car(50, 0, 90, 8)), "Ahead: passing traffic, for 5 s of that time."),
        (always(car(44, 3)), "Beside its front: a vehicle (vehicle.audi.tt 7) 1 m away."),
        ({551: car(50, speed=8)}, NOTHING),
        (always(car(50, 3.5)), NOTHING),
        (always(car(35)), NOTHING),
        (always(car(62)), NOTHING),
        (always(car(50), location=(50, 0, 8)), NOTHING),
        (always(car(50), extent=(1, 1, 0.05)), NOTHING),
    ],
)
def test_a_stall_is_told_with_what_stood_ahead(tmp_path, actors, expected):
    assert said(capped(tmp_path, actors)) == f"{CAPPED} {STALLED} {expected}"


def test_the_way_ahead_follows_the_route_round_a_bend(tmp_path):
    meta = make_meta()
    points = [
        point.model_copy(update={"location": (46, x - 46, 0), "yaw": 90}) if x > 46 else point
        for x, point in enumerate(meta.plan.points)
    ]
    meta = make_meta(plan=meta.plan.model_copy(update={"points": tuple(points)}))
    assert said(capped(tmp_path / "a", always(car(46, 9, 90)), meta=meta)).endswith("7) 10 m away.")
    assert said(capped(tmp_path / "b", always(car(55)), meta=meta)).endswith(NOTHING)


@pytest.mark.parametrize(
    ("line_x", "expected"), [(45.5, "Ahead: a red light 3 m away, for 12 s of that time."), (80, NOTHING)]
)
def test_a_light_is_named_if_it_is_near_and_with_how_long_it_was_red(tmp_path, line_x, expected):
    ticks = straight_drive(STOPS)
    ticks[200:440] = [tick.model_copy(update={"traffic_light_state": LightState.RED}) for tick in ticks[200:440]]
    write_actors(
        attempt := write_attempt(tmp_path / "a", ticks, red_light(line_x)["meta"], EndReason.TICK_CAP), FAR_OFF
    )
    assert said(attempt).endswith(expected)


@pytest.mark.parametrize(("y", "expected"), [(0, "Ahead: a stop sign 2 m away."), (-3.5, NOTHING)])
def test_a_stop_sign_is_named_if_it_is_for_the_egos_lane(tmp_path, y, expected):
    sign = StopSign(id=4, location=(46, 3, 0), centre=(46, y, 0), extent=(1.5, 1.5))
    assert said(capped(tmp_path, meta=make_meta(stop_signs=[sign]))).endswith(expected)


def test_scenery_is_known_by_its_contacts(tmp_path):
    attempt = capped(tmp_path, changes={550: {"collisions": [hit(550, "static.wall", 0)]}})
    assert said(attempt) == f"{CAPPED} {STALLED} It was in contact with static.wall."


@pytest.mark.parametrize("content", [None, "", "damaged\n"])
def test_without_the_actors_the_way_is_not_called_clear(tmp_path, content):
    attempt = capped(tmp_path)
    (attempt / "actors.jsonl").write_text('{"tick": 1, "actors": []}\n')
    reseal(attempt)
    assert said(attempt).endswith(NOTHING)
    (attempt / "actors.jsonl").unlink()
    if content is not None:
        (attempt / "actors.jsonl").write_text(content)
    reseal(attempt)
    assert said(attempt).endswith(f"{STALLED} The log lacks the other actors, so it does not tell if any stood ahead.")


@pytest.mark.parametrize(
    ("speeds", "expected"),
    [
        (
            [0] * 100,
            f"The ego had never moved: it stood at its start (x=0.0, y=0.0) for 5.0 s, from tick 1 to 100. {NOTHING}",
        ),
        ([1] * 600, "The ego was not stalled then, at 30 % of the route."),
        (STOPS + [5] * 100, "The ego was not stalled then, at 64 % of the route. The ego stalled for 20.0 s"),
        (STOPS + [5] * 100, "40 m or 40 % along the route (x=40.0, y=0.0)."),
        ([1] * 20, "The ego was not stalled then, at 1 % of the route."),
        ([5] * 160 + [-1] * 391, "It drove up to 18 m away meanwhile, but got no further along."),
    ],
)
def test_other_ways_to_reach_the_cap(tmp_path, speeds, expected):
    assert expected in said(capped(tmp_path, speeds=speeds))


def test_a_scenario_that_timed_out_has_its_stall_although_the_goal_was_reached(tmp_path):
    changes = {551: {"scenario_events": [{"scenario": 0, "event": "timed_out"}]}}
    attempt = write_attempt(tmp_path / "a", straight_drive(STOPS + [5] * 242, changes), make_meta("1", "Accident"))
    assert f"the ego reached the goal. A scenario timed out at tick 551. {STALLED}" in said(attempt)


def test_a_stall_that_outlasts_its_scenario_is_told_once(tmp_path):
    changes = {450: {"scenario_events": [{"scenario": 0, "event": "timed_out"}]}}
    assert said(capped(tmp_path, changes=changes, meta=make_meta("1", "Accident"))) == f"{CAPPED} {STALLED} {NOTHING}"


def test_each_rule_set_has_the_stall_up_to_its_own_ending_and_branches_go_by_the_same(tmp_path):
    attempt = write_attempt(tmp_path / "a", straight_drive([5] * 160 + [0] * 1210), reason=EndReason.BLOCKED)
    write_actors(attempt, dict.fromkeys(range(1, 1371), car(50)))
    found = {name: scored["routes"][0]["stalls"] for name, scored in scores(attempt).items()}
    ahead = {"kind": "vehicle", "seconds": 30.5, "distance_m": 5, "actor_id": 7, "actor_type": "vehicle.audi.tt"}
    assert found["core"] == [
        {"first_tick": 152, "last_tick": 761, "seconds": 30.5, "route_completion": 40, "place_m": 40}
        | {
            "location": [40, 0],
            "never_moved": False,
            "strayed_m": 2,
            "touching": None,
            "ahead": [ahead],
            "beside": None,
            "actors_known": True,
        }
    ]
    (stall,) = found["bench2drive"]
    failure = first_failure(read_attempt(attempt))
    assert (stall["first_tick"], stall["place_m"]) == (failure.tick, failure.place_m)
    text = " ".join(succeeds("explain", attempt, "--rules", "core", "--rules", "bench2drive").split())
    assert "stood still for too long. The ego stalled for 30.5 s" in text
    assert "stood still for too long. The ego stalled for 60.5 s" in text


def test_a_bare_tick_file_tells_what_it_can_and_a_result_file_nothing(tmp_path):
    path = write_bare(tmp_path / "ticks.jsonl", core_ticks((100, {}), (700, {"ego_speed": 0, "route_completion": 13})))
    text = " ".join(succeeds("explain", path).split())
    assert "from tick 92 to 701, 13 % along the route. The log lacks the other actors" in text
    assert scores(path)["core"]["routes"][0]["stalls"][0]["place_m"] is None
    results = write_results(tmp_path / "results.json", record("1", 40, status="Failed - TickRuntime"))
    assert scores(results)["bench2drive"]["routes"][0]["stalls"] is None
