from pytest import approx

from scenarios.stage.actor_manager import BEACONS, BRAKE_LAMPS
from tests.support.driving import counts
from tests.support.stories import time_to, types


@types("ParkingCutIn")
def test_a_parked_car_pulls_out(play, scenario):
    story = play(scenario, halt=lambda stage: stage.ego.x > -226 and stage.time < 15)
    parked, adversary = story.frames[0].all()
    assert (parked.x, adversary.x, adversary.y) == approx((-222, -215, 8.625), abs=0.01)
    assert time_to(story.release(adversary), -215, 5.25) == approx(2.35, abs=0.06)
    frame, last = story.track(adversary)[-1]
    assert (last.x, last.y, last.speed) == approx((-185.6, 5.25, 20 / 3.6), abs=0.6)
    assert frame.tick == story.life["finished"] == len(story.track(parked))


@types("StaticCutIn")
def test_a_car_leaves_a_standing_queue(play, scenario):
    story = play(scenario)
    assert story.at("triggered", -0.05).all() == []
    queue = story.at("triggered").all()
    assert [(round(car.x), round(car.y, 2)) for car in queue] == [(-210 + 11 * n, 1.75) for n in range(6)]
    assert time_to(story.release(queue[2]), -188, 5.25) == approx(2.7, abs=0.06)
    across = next(car for _, car in story.track(queue[2]) if car.y > 3.5)
    assert (across.x - queue[2].x < 5, across.speed < 4) == (True, True)
    frame, last = story.track(queue[2])[-1]
    assert (last.x, last.y, last.speed) == approx((-120, 5.25, 60 / 3.6), abs=1.5)
    assert frame.tick == story.life["finished"]
    assert [car.speed for car in frame.all() if car.id != last.id] == [0] * 5


@types("HighwayCutIn")
def test_a_car_keeps_pace_and_cuts_in(play, scenario):
    story = play(scenario, halt=lambda stage: 5 < stage.time < 8)
    car = story.at("triggered").one("vehicle")
    assert (car.x, car.y) == approx((185, 5.25), abs=0.5)
    assert story.frames[150].one("vehicle").speed == story.frames[150].ego.speed == 0
    level = story.first(lambda frame: frame.ego.x > 252)
    assert level.one("vehicle").x - level.ego.x == approx(10, abs=2)
    frame, last = story.track(car)[-1]
    assert (last.y, last.speed) == approx((1.75, 0.8 * 8), abs=0.4)
    assert frame.tick == story.life["finished"]


@types("OppositeVehicleRunningRedLight", "OppositeVehicleTakingPriority")
def test_an_emergency_vehicle_races_across(play, scenario):
    story, lit = play(scenario), scenario.endswith("Light")
    x, side = (1.75, 1) if lit else (238.25, -1)
    vehicle = story.at("triggered").one("vehicle")
    assert (vehicle.x, vehicle.y, vehicle.lamps) == approx((x, 49 * side, BEACONS), abs=1.5)
    assert time_to(story.release(vehicle), x, 5.25) == approx(2.2, abs=0.06)
    _, last = story.track(vehicle)[-1]
    assert (last.y, last.speed) == approx((-27 * side, 60 / 3.6), abs=2.5)
    assert "finished" in story.life
    if lit:
        held = story.frames[story.life["triggered"] : story.life["finished"]]
        assert {tuple(frame.lights.values()) for frame in held} == {("Green", "Red", "Red", "Red")}


@types("BlockedIntersection")
def test_a_car_blocks_the_exit_for_ten_seconds(play, scenario):
    story = play(scenario, halt=lambda stage: stage.ego.y < -12 and stage.time < 25)
    car = story.at("triggered").one("vehicle")
    assert (car.x, car.y, car.lamps) == approx((241.75, -23, BRAKE_LAMPS), abs=1)
    near = story.first(lambda frame: frame.ego.distance(car) < 13)
    frame, last = story.track(car)[-1]
    assert frame.tick == story.life["finished"] == near.tick + 200
    assert last.distance(car) == 0


@types("YieldToEmergencyVehicle")
def test_an_emergency_vehicle_comes_up_behind(play, scenario):
    story = play(scenario)
    vehicle = story.at("triggered").one("vehicle")
    assert (vehicle.x, vehicle.y, vehicle.lamps & BEACONS) == approx((-280, 5.25, BEACONS), abs=2)
    track = story.track(vehicle)
    assert max(actor.speed for _, actor in track) > 12
    assert all(frame.ego.clearance(actor) > 2 for frame, actor in track)
    assert track[-1][0].ego.distance(track[-1][1]) == approx(10 + 8, abs=2)
    assert story.life["finished"] == story.life["triggered"] + 200
    reported = [tick.tick for tick in story.result.ticks if tick.detail.emergency_vehicles]
    assert reported == list(range(story.life["triggered"], story.life["finished"] + 1))
    for score in story.result.core, story.result.bench2drive:
        assert counts(score) == {"yield_emergency_vehicle_infractions": 1}
