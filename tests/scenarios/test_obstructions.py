import pytest
from pytest import approx

from scenarios.stage.actor_manager import BEACONS, HAZARD_LAMPS
from tests.support.driving import counts
from tests.support.engine import spelt
from tests.support.stories import types


def places(actors, scenario):
    """Ahead of the trigger, and to the right of the lane's centre."""
    spots = [(260 - t.y, t.x - 1.75) if scenario.endswith("TwoWays") else (t.x + 250, t.y - 5.25) for t in actors]
    return [(round(ahead, 2), round(right, 2)) for ahead, right in spots]


def check_passing(story, scenario, approach_at, last):
    """The timer, the switches, the oncoming stream and the end, which these types share."""
    ((end, _),) = places([story.at("finished", -0.05).ego], scenario)
    assert end == approx(last + 50, abs=0.5)
    assert story.at("finished").all() == []
    assert {("blocked", False, story.life["triggered"]), ("blocked", True, story.life["finished"])} < {
        *story.switches,
        0,
    }
    direction = [(on, tick) for check, on, tick in story.switches if check == "wrong_direction"]
    oncoming = [(f.tick, t) for f in story.frames for t in f.all("vehicle") if t.vy > 1]
    if not scenario.endswith("TwoWays"):
        assert direction == oncoming == []
        return
    approach = story.first(
        lambda f: f.tick >= story.life["triggered"] and places([f.ego], scenario)[0][0] > approach_at
    )
    assert direction == [(False, approx(approach.tick + 100, abs=2)), (True, story.life["finished"])]
    tick, car = oncoming[0]
    assert tick == direction[0][1] + 1
    assert (*places([car], scenario)[0], car.speed) == approx((last + 76, -3.5, 30 / 3.6), abs=1)


@types("Accident", "AccidentTwoWays")
def test_an_accident(play, scenario):
    story = play(scenario)
    cars = story.frames[0].all("vehicle")
    assert places(cars, scenario) == [(40, 1.05), (50, 1.05), (56, 1.05)]
    assert (cars[0].type_id, [car.lamps for car in cars]) == (
        spelt("vehicle.dodge.charger_police_2020"),
        [BEACONS, 0, 0],
    )
    assert places([story.frames[0].one("static.prop.warningaccident")], scenario) == [(0, 6.25)]
    check_passing(story, scenario, approach_at=0, last=56)


@types("ConstructionObstacle", "ConstructionObstacleTwoWays")
def test_road_works(play, scenario):
    story = play(scenario)
    assert [actor.type_id for actor in story.at("triggered", -0.05).all()] == ["static.prop.warningconstruction"]
    site = story.at("triggered")
    assert places([site.one("static.prop.trafficwarning"), site.one("static.prop.dirt")], scenario) == [
        (35, 0),
        (42, 0),
    ]
    cones = [(42, -1.49), (44, -1.49), (46, -1.49), (48, -1.49), (48, -0.49), (48, 0.51), (48, 1.51)]
    assert places(site.all("static.prop.constructioncone"), scenario) == cones
    check_passing(story, scenario, approach_at=10, last=40)


@types("ParkedObstacle", "ParkedObstacleTwoWays")
def test_a_parked_car(play, scenario):
    story = play(scenario)
    car = story.frames[0].one("vehicle")
    assert (*places([car], scenario)[0], car.lamps) == approx((40, 1.225, HAZARD_LAMPS), abs=0.01)
    check_passing(story, scenario, approach_at=-9, last=40)


def test_an_obstacle_can_lean_to_the_left(play):
    story = play("ParkedObstacle", {"direction": "LEFT"}, tick_cap=1)
    assert story.frames[0].one("vehicle").y == approx(5.25 - 1.225, abs=0.01)


@types("HazardAtSideLane", "HazardAtSideLaneTwoWays")
def test_cyclists_at_the_side(play, scenario):
    story = play(scenario, halt=lambda stage: 4 < stage.time < 14)
    cyclists = story.frames[0].all("vehicle")
    assert places(cyclists, scenario) == [(40, 0.96), (49, 0.96)]
    assert story.release(cyclists[1]).tick == story.life["triggered"]
    assert [cyclist.speed for cyclist in story.at("triggered", 5).all()] == approx([2.5, 2.5], abs=0.1)
    front = story.at("finished", -0.05).all()[1]
    assert (*places([front], scenario)[0], front.speed) == approx((79.4, 0.96, 0), abs=0.4)
    assert places([story.at("finished").ego], scenario)[0][0] == approx(129.4, abs=1.5)
    direction = [on for check, on, _ in story.switches if check == "wrong_direction"]
    assert direction == ([False, True] if scenario.endswith("TwoWays") else [])


@types("VehicleOpensDoorTwoWays")
def test_a_door_opens_into_the_lane(play, scenario):
    story = play(scenario)
    assert places(story.frames[0].all(), scenario) == [(40, 2.62)]
    opened = story.frames[story.first(lambda frame: frame.all()[0].open_door).tick - 2]
    assert (opened.ego.y - 220) / opened.ego.speed == approx(3, abs=0.06)
    check_passing(story, scenario, approach_at=places([opened.ego], scenario)[0][0] - 0.1, last=40)
    assert counts(play(scenario, ghost=False, tick_cap=200).result.bench2drive) == {"collisions_vehicle": 1}


def test_the_timer_suspends_the_blocked_check_and_runs_out_after_240_s(play):
    story = play("ParkedObstacle", halt=lambda stage: stage.time > 4, tick_cap=0)
    assert story.life["timed_out"] == story.life["finished"] == approx(story.life["triggered"] + 4800, abs=1)
    assert story.result.end.ticks == approx(story.life["finished"] + 1200, abs=1)
    assert counts(story.result.bench2drive) == {"scenario_timeouts": 1, "vehicle_blocked": 1}


@pytest.mark.parametrize(("scenario", "kind"), [("Accident", "vehicle"), ("ConstructionObstacle", "layout")])
def test_a_blind_driver_runs_into_it(play, scenario, kind):
    assert counts(play(scenario, ghost=False, tick_cap=200).result.bench2drive) == {f"collisions_{kind}": 1}
