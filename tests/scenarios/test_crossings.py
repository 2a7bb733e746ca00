from pytest import approx

from tests.support.stories import time_to, types


def check_crossing(story, crosser, start, conflict, seconds, speed, distance):
    """It stands until released, goes straight, and vanishes; the scenario ends 40 m of driving later."""
    assert (crosser.x, crosser.y) == approx(start, abs=0.6)
    assert time_to(story.release(crosser), *conflict) == approx(seconds, abs=0.06)
    last_frame, last = story.track(crosser)[-1]
    assert (last.speed, last.distance(crosser)) == approx((speed, distance), abs=0.2)
    if "finished" in story.life:
        assert story.at("finished").ego.distance(last_frame.ego) == approx(40, abs=1)
    return last


@types("DynamicObjectCrossing")
def test_a_walker_steps_out_from_behind_an_object(play, scenario):
    story = play(scenario)
    blocker = story.frames[0].one("")
    assert (blocker.type_id, blocker.x, blocker.y) == (
        "static.prop.advertisement",
        approx(-210, abs=0.01),
        approx(10.75),
    )
    walker = story.at("triggered").one("walker")
    last = check_crossing(story, walker, (-209, 10.75), (-210, 5.25), 2.1, 2.0, 2 * 5.59)
    assert last.x == approx(walker.x, abs=0.01)
    assert len(story.track(blocker)) == story.track(walker)[-1][0].tick
    assert "finished" in story.life


def test_a_crossing_angle_turns_the_walker_towards_the_ego(play):
    story = play("DynamicObjectCrossing", {"crossing_angle": 15})
    walker = story.at("triggered").one("walker")
    assert story.track(walker)[-1][1].yaw == approx(-105)
    assert time_to(story.release(walker), -210, 5.25) == approx(2.4, abs=0.06)


@types("ParkingCrossingPedestrian")
def test_a_walker_steps_out_from_before_a_parked_car(play, scenario):
    story = play(scenario)
    car = story.frames[0].one("")
    assert (car.x, car.y) == approx((-210, 8.75))
    nose = -209.5 + car.extent[0]
    check_crossing(story, story.at("triggered").one("walker"), (nose, 8.75), (nose, 5.25), 2.15, 2.0, 8)
    assert "finished" in story.life


@types("PedestrianCrossing")
def test_three_walkers_cross_before_the_junction(play, scenario):
    story = play(scenario)
    walkers = story.at("triggered").all("walker")
    assert [walker.y for walker in walkers] == approx([12.25, 13.25, 11.25], abs=0.5)
    assert all(221 < walker.x < 224 for walker in walkers)
    assert all(1.9 < time_to(story.release(walker), 221, 5.25) < 3.6 for walker in walkers)
    ends = [story.track(walker)[-1] for walker in walkers]
    assert all(1.3 <= last.speed <= 2.0 and last.y < -2 for _, last in ends)
    assert story.life["finished"] == approx(max(frame.tick for frame, _ in ends), abs=1)


@types("VehicleTurningRoute")
def test_a_cyclist_crosses_after_the_turn(play, scenario):
    story = play(scenario)
    cyclist = story.frames[0].one("vehicle.diamondback.century")
    last = check_crossing(story, cyclist, (247.25, -29), (241.75, cyclist.y), 1.8, 1.8, 11)
    assert last.x < 238


@types("VehicleTurningRoutePedestrian")
def test_a_walker_crosses_from_the_outside_of_the_turn(play, scenario):
    story = play(scenario)
    walker = story.at("triggered").one("walker")
    last = check_crossing(story, walker, (247.25, -18.5), (241.75, walker.y), 2.2, 1.8, 14.5)
    assert last.x == approx(232.75, abs=0.2)
