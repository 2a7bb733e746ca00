"""Constructed collisions. The ego goes along the x axis, and the contact is on tick 100."""

import math
import re

import pytest

from recorder import read_attempt
from scoring.metrics.diagnostics import diagnose
from scoring.rules.rule_sets import BENCH2DRIVE, judge_log
from tachograph.display.explanation import caption
from tests.support.commands import scores, succeeds
from tests.support.logs import hit, straight_drive, write_attempt
from tests.support.scenes import car, write_actors


def collision(folder, ego_speed, ahead, right, yaw, speed, actor_type="vehicle.audi.tt"):
    ticks = straight_drive([ego_speed] * 120, {100: {"collisions": [hit(100, actor_type)]}})
    attempt, along, across = write_attempt(folder, ticks), math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    ways = {tick: speed * (tick - 100) / 20 for tick in range(60, 101)}
    write_actors(
        attempt,
        {t: car(5 * ego_speed + ahead + way * along, right + way * across, yaw, speed) for t, way in ways.items()},
    )
    return attempt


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
        (5, (1, -2, 5, 5), "side_on"),
    ],
)
def test_a_collision_is_classed(tmp_path, ego_speed, other, expected):
    (touch,) = diagnose(collision(tmp_path / "attempt", ego_speed, *other)).touches
    assert touch.collision_class == expected


@pytest.mark.parametrize(("actor_type", "expected"), [("static.wall", "drove_into"), ("vehicle.audi.tt", None)])
def test_without_the_other_party_only_scenery_is_classed(tmp_path, actor_type, expected):
    attempt = write_attempt(tmp_path / "attempt", straight_drive(changes={100: {"collisions": [hit(100, actor_type)]}}))
    assert [touch.collision_class for touch in diagnose(attempt).touches] == [expected]


@pytest.mark.parametrize(
    ("other", "seconds"), [(car(40), 2.0), (car(40, speed=1), 2.5), (car(40, 2.5), None), (car(10, speed=9), None)]
)
def test_the_closest_call_is_the_time_until_the_boxes_meet(tmp_path, other, seconds):
    write_actors(attempt := write_attempt(tmp_path / "attempt"), {100: other})
    call = diagnose(attempt).closest_call
    assert (call and (call.seconds, call.tick, call.actor_id)) == (seconds and (seconds, 100, 7))


def test_explain_and_the_json_tell_both(tmp_path):
    attempt = collision(tmp_path / "attempt", 5, 5, 0, 0, 2)
    text = " ".join(succeeds("explain", attempt).split())
    assert "The ego drove into it" in text
    assert "Closest call: 0.05 s from a collision with vehicle.audi.tt 7, at tick 99." in text
    (route,) = scores(attempt)["bench2drive"]["routes"]
    assert route["collisions"] == [
        {"kind": "collisions_vehicle", "tick": 100, "actor_id": 7, "collision_class": "drove_into"}
    ]
    assert (route["closest_call"]["seconds"], route["scores"]["score_penalty"]) == (0.05, 0.6)


def test_explain_and_a_films_caption_give_the_speed_before_the_impact(tmp_path):
    ticks = straight_drive([7.03] * 99 + [1.05] * 21, {100: {"collisions": [hit(100, "static.wall")]}})
    attempt = write_attempt(tmp_path / "attempt", ticks)
    assert re.findall(r"ego_speed=([\d.]+)", succeeds("explain", attempt)) == ["7.03", "7.03"]
    (fault,) = judge_log(read_attempt(attempt), BENCH2DRIVE).faults
    assert caption(diagnose(attempt), fault) == "Tick 100: collisions layout at 25 km/h, 0.65. The ego drove into it"
