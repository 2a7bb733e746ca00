"""Constructed collisions. The ego goes along the x axis, and the contact is on tick 100."""

import re

import numpy as np
import pytest

import tachograph
from recorder import EndReason, read_attempt
from recorder.lanes import LaneOutline, Lanes
from scoring.metrics.diagnostics import diagnose
from scoring.metrics.lane_keeping import kept_lane
from scoring.rules.rule_sets import BENCH2DRIVE, CORE, judge_log
from tachograph.display.explanation import blame, caption
from tests.support.commands import scores, succeeds
from tests.support.logs import core_ticks, hit, straight_drive, write_attempt, write_bare
from tests.support.scenes import car, collision, red_light, write_actors, write_lanes


@pytest.mark.parametrize(
    ("ego_speed", "other", "expected"),
    [
        (0, (5, 0, 180, 5), "ego_stood_still"),
        (0, (-5, 0, 0, 5), "ego_stood_still"),
        (5, (-5, 0.5, 0, 9), "hit_from_behind"),
        (5, (5, 0.5, 0, 2), "drove_into"),
        (5, (5, 0, 180, 5), "drove_into"),
        (5, (3.5, 0, 90, 5), "drove_into"),
        (5, (0, 2, 0, 0), "drove_into"),
        (-2, (-5, 0, 0, 0), "drove_into"),
        (5, (0, 3.5, -90, 5), "side_on"),
        (5, (-1, -2.2, 5, 5), "side_on"),
        (5, (1, -2, 0, 5), "drove_into"),
    ],
)
def test_a_collision_is_classed(tmp_path, ego_speed, other, expected):
    (touch,) = diagnose(collision(tmp_path / "attempt", ego_speed, *other)).touches
    assert touch.impact.collision_class == expected


@pytest.mark.parametrize(("actor_type", "expected"), [("static.wall", "drove_into"), ("vehicle.audi.tt", None)])
def test_without_the_other_party_only_scenery_is_classed(tmp_path, actor_type, expected):
    attempt = write_attempt(tmp_path / "attempt", straight_drive(changes={100: {"collisions": [hit(100, actor_type)]}}))
    assert [touch.impact.collision_class for touch in diagnose(attempt).touches] == [expected]


@pytest.mark.parametrize(
    ("other", "seconds"), [(car(40), 2.0), (car(40, speed=1), 2.5), (car(40, 2.5), None), (car(10, speed=9), None)]
)
def test_the_closest_call_is_the_time_until_the_boxes_meet(tmp_path, other, seconds):
    write_actors(attempt := write_attempt(tmp_path / "attempt"), {100: other})
    call = diagnose(attempt).closest_call
    assert (call and (call.seconds, call.tick, call.actor_id)) == (seconds and (seconds, 100, 7))


def said(attempt):
    score = judge_log(read_attempt(attempt), CORE)
    return blame(diagnose(attempt), score.faults[-1], score)


AT_FAULT = " The ego's fault by nuPlan's rule: "
NOT_AT_FAULT = " Not the ego's fault by nuPlan's rule: "
RAMMED = "An ambulance ran at 54 km/h into the side of the ego, which was moving at 18 km/h."
AMBULANCE = 0, 3.5, -90, 15, "vehicle.ford.ambulance"


@pytest.mark.parametrize(
    ("ego_speed", "other", "expected"),
    [
        (5, AMBULANCE, f"{RAMMED}{NOT_AT_FAULT}it was within one lane."),
        (
            5,
            (3.5, 0, 90, 2),
            "The ego drove at 18 km/h into the side of a vehicle, which was moving at 7 km/h."
            f"{AT_FAULT}its front bumper made contact.",
        ),
        (
            5,
            (2.5, 3.5, -90, 5),
            "A vehicle ran at 18 km/h into the front corner of the ego, which was moving at 18 km/h."
            f"{AT_FAULT}its front bumper made contact.",
        ),
        (
            5,
            (5, 0, 180, 5),
            "The ego, moving at 18 km/h, and a vehicle, at 18 km/h, ran into each other."
            f"{AT_FAULT}its front bumper made contact.",
        ),
        (
            5,
            (-5, 0, 0, 10),
            "A vehicle ran at 36 km/h into the rear of the ego, which was moving at 18 km/h."
            f"{NOT_AT_FAULT}the other was behind it.",
        ),
        (
            0,
            (-5, 0, 0, 5),
            f"A vehicle ran into the rear of the standing ego at 18 km/h.{NOT_AT_FAULT}it stood still.",
        ),
        (
            -2,
            (-5, 0, 0, 0),
            f"The ego backed at 7 km/h into a vehicle, which stood still.{AT_FAULT}only the ego moved.",
        ),
        (
            -2,
            (-5, 0, 180, 0.2),
            "The ego backed at 7 km/h into the rear of a vehicle, which was moving at under 1 km/h."
            f"{NOT_AT_FAULT}the other was behind it.",
        ),
        (
            5,
            (0, 4.5, -90, 5),
            "A vehicle ran at 18 km/h into the ego, which was moving at 18 km/h."
            " nuPlan's rule asks where the ego was touched, which this log leaves open.",
        ),
    ],
)
def test_a_collision_is_told_with_who_struck_whom_and_the_verdict(tmp_path, ego_speed, other, expected):
    attempt = collision(tmp_path / "attempt", ego_speed, *other)
    write_lanes(attempt)
    assert said(attempt) == expected


def test_a_vehicle_that_backs_into_the_ego_is_the_one_that_strikes(tmp_path):
    attempt = collision(tmp_path / "attempt", 0.5, 5, 0, 0, 3)
    write_actors(attempt, {tick: car(7.5 + (100 - tick) * 0.15, speed=3) for tick in range(90, 101)})
    assert said(attempt).startswith("A vehicle ran at 11 km/h into the front of the ego")


def test_an_ego_that_the_impact_throws_back_was_not_reversing(tmp_path):
    ticks = straight_drive([0.5] * 99 + [-4], {100: {"collisions": [hit(100, "static.wall")]}})
    assert said(write_attempt(tmp_path / "attempt", ticks)).startswith("The ego drove at 2 km/h into a fixed object.")


def test_the_verdict_on_a_blow_to_the_side_follows_the_lanes_whatever_is_cached(tmp_path):
    attempt = collision(tmp_path / "attempt", 5, *AMBULANCE)
    left_open = f"{RAMMED} nuPlan's rule asks whether the ego was within one lane, which this log leaves open."
    assert said(attempt) == left_open
    write_lanes(attempt, centres=(-1, 2.5))
    assert said(attempt) == f"{RAMMED}{AT_FAULT}it was not within one lane."
    write_lanes(attempt)
    assert said(attempt) == f"{RAMMED}{NOT_AT_FAULT}it was within one lane."
    (attempt / "lanes.json").write_text("damaged")
    assert said(attempt) == left_open


def lane(start, end, y=0.0, kind="Driving", backwards=False):
    """It runs along the x axis from `start` to `end`. The file may list its points `backwards`."""
    half = 1.75 if end > start else -1.75
    places = (end, start) if backwards else (start, end)
    return LaneOutline(
        type=kind, is_junction=False, left=[(x, y - half) for x in places], right=[(x, y + half) for x in places]
    )


def bend(radius):
    """The ego's centre is on this lane's centre line, midway between two points that are 3 m apart."""
    angles = np.arange(-4.5, 5, 3) / radius
    left, right = (
        [(25 + r * np.sin(angle), radius - r * np.cos(angle)) for angle in angles]
        for r in (radius + 1.75, radius - 1.75)
    )
    return LaneOutline(type="Driving", is_junction=True, left=left, right=right)


@pytest.mark.parametrize(
    ("lanes", "expected"),
    [
        ([lane(0, 50)], True),
        ([lane(50, 0)], True),
        ([lane(0, 24.9), lane(25, 50, backwards=True)], True),
        ([lane(0, 24), lane(24, 26), lane(26, 50)], True),
        ([lane(0, 24), lane(50, 24)], False),
        ([lane(0, 50, 1), lane(0, 50, -2.5)], False),
        ([lane(0, 50, 1), lane(0, 50, 0, "Parking")], False),
        ([lane(0, 50, 0.75)], None),
        ([lane(0, 50, 3.5)], None),
        ([], None),
        ([bend(3.5)], True),
        ([bend(2)], False),
    ],
)
def test_the_ego_keeps_its_lane_if_one_lane_or_a_row_of_them_holds_its_corners(tmp_path, lanes, expected):
    assert kept_lane(read_attempt(write_attempt(tmp_path / "attempt")), Lanes(lanes=lanes), 99) is expected


@pytest.mark.parametrize(("line_x", "expected"), [(10.4, ("red_light", 50, 2.5)), (-1.9, None)])
def test_an_infraction_is_named_if_it_came_just_before(tmp_path, line_x, expected):
    """Both lights are run, the second one on the first tick, 7 s before the collision."""
    attempt = collision(tmp_path / "attempt", 5, -5, 0, 0, 9, tick=100 if expected else 141, **red_light(line_x))
    (route,) = scores(attempt)["bench2drive"]["routes"]
    assert len(route["infractions"]["red_light"]) == 1
    after = route["collisions"][0]["after"]
    assert (after and tuple(after.values())) == expected
    text = " ".join(succeeds("explain", attempt).split())
    assert ("The ego ran a red light 2.5 s before, at tick 50." in text) is bool(expected)


def test_a_bare_tick_file_has_no_verdict_but_has_what_came_before(tmp_path):
    red = {"traffic_light_state": "Red", "is_junction": True}
    ticks = core_ticks((9, {}), (40, red), (1, {"collision_impulse": 1.0, "collision_actor": "vehicle.a"}))
    path = write_bare(tmp_path / "ticks.jsonl", ticks)
    text = " ".join(succeeds("explain", path).split())
    assert "The log does not tell who struck whom. The ego ran a red light 2 s before, at tick 10." in text
    (found,) = scores(path)["core"]["routes"][0]["collisions"]
    assert (found["at_fault"], found["after"]["seconds_before"]) == (None, 2)


def test_without_the_other_party_a_moving_ego_gets_no_verdict(tmp_path):
    attempt = collision(tmp_path / "attempt", 5, *AMBULANCE)
    (attempt / "actors.jsonl").unlink()
    assert (
        said(attempt)
        == "The ego was moving at 18 km/h. The log lacks the other party, so it does not tell who struck whom."
    )


def test_explain_and_the_json_tell_both(tmp_path):
    attempt = collision(tmp_path / "attempt", 5, 5, 0, 0, 2)
    text = " ".join(succeeds("explain", attempt).split())
    assert "The ego drove at 18 km/h into the rear of a vehicle" in text
    assert "First contact: with vehicle.audi.tt 7, at tick 100." in text
    assert "Closest call" not in text
    (route,) = scores(attempt)["bench2drive"]["routes"]
    assert route["collisions"] == [
        {"kind": "collisions_vehicle", "tick": 100, "actor_id": 7, "collision_class": "drove_into"}
        | {"struck_by": "ego", "ego_speed": 5, "other_speed": 2, "ego_part": "front", "other_part": "rear"}
        | {"is_reversing": False, "kept_lane": None, "at_fault": True, "first_contact_tick": 100, "after": None}
    ]
    assert (route["closest_call"]["seconds"], route["scores"]["score_penalty"]) == (0, 0.6)


def test_explain_tells_a_drive_once_unless_several_rule_sets_are_asked_for(tmp_path):
    attempt = collision(tmp_path / "attempt", 5, 5, 0, 0, 2)
    text = succeeds("explain", attempt)
    assert (text.count("Collision at tick 100"), "bench2drive: " in text) == (1, True)
    (brief,) = re.findall(r"Under core, the score is ([\d.]+)\. To see why, add --rules core", text)
    assert float(brief) == pytest.approx(scores(attempt)["core"]["routes"][0]["scores"]["score_composed"])
    both = succeeds("explain", attempt, "--rules", "core", "--rules", "bench2drive")
    assert (both.count("Collision at tick 100"), "To see why" in both) == (2, False)


def test_a_drive_that_is_hit_from_behind_has_a_closest_call_of_0(tmp_path):
    attempt = collision(tmp_path / "attempt", 5, -5, 0, 0, 9)
    assert [row["closest_call"] for row in tachograph.score(attempt, metric="closest_call").rows()] == [0]


def test_so_has_one_that_collides_in_the_step_after_its_last_tick(tmp_path):
    ticks = straight_drive([5] * 100, {100: {"collisions": [hit(101)]}})
    call = diagnose(write_attempt(tmp_path / "attempt", ticks, reason=EndReason.TICK_CAP)).closest_call
    assert (call.seconds, call.tick) == (0, 100)


def test_explain_and_a_films_caption_give_the_speed_before_the_impact(tmp_path):
    ticks = straight_drive([7.03] * 99 + [1.05] * 21, {100: {"collisions": [hit(100, "static.wall")]}})
    attempt = write_attempt(tmp_path / "attempt", ticks)
    assert re.findall(r"before:\s+([\d.]+)", succeeds("explain", attempt)) == ["7.03"]
    assert re.findall(r"before:\s+([\d.]+)", succeeds("explain", attempt, "--rules", "core")) == ["7.03"]
    (fault,) = judge_log(read_attempt(attempt), BENCH2DRIVE).faults
    assert caption(diagnose(attempt), fault) == "Tick 100: collisions layout at 25 km/h, 0.65. The ego struck it"
