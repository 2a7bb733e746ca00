import itertools
import statistics

from pytest import approx

from tests.support.driving import counts
from tests.support.stories import types


@types("ParkingExit")
def test_the_ego_starts_between_parked_cars(play, scenario):
    story = play(scenario, halt=lambda stage: stage.time < 10)
    first = story.frames[0]
    places = [(round(actor.x, 2), round(actor.y, 3)) for actor in (first.ego, *first.all())]
    assert places == [(-260, 8.625), (-251, 8.625), (-269, 8.625), (-260, 5.25)]
    assert story.life["triggered"] == 1
    assert story.track(first.all()[2])[-1][1].x == approx(-210, abs=1)
    assert story.at("finished").ego.x == approx(-237, abs=1.5)


@types("ControlLoss")
def test_the_control_is_disturbed_on_each_patch(play, scenario):
    story = play(scenario)
    assert [round(patch.x) for patch in story.frames[0].all("static.prop.dirtdebris01")] == [-236, -202, -176]
    noise = [
        (tick.detail.ego.location[0], tick.detail.applied_control.steer - tick.detail.requested_control.steer)
        for tick in story.result.ticks
    ]
    runs = [list(run) for disturbed, run in itertools.groupby(noise, key=lambda item: item[1] != 0) if disturbed]
    assert [statistics.fmean(x for x, _ in run) for run in runs] == approx([-236, -202, -176], abs=0.5)
    assert [abs(statistics.fmean(steer for _, steer in run)) for run in runs] == approx([0.055] * 3, abs=0.015)
    assert story.at("finished").ego.x == approx(-140, abs=1)


@types("HardBreakRoute")
def test_the_cars_ahead_stop_for_ten_seconds(play, scenario):
    story = play(scenario, background=True, halt=lambda stage: 3 < stage.time < 14)

    def ahead(seconds):
        frame = story.at("triggered", seconds)
        return [car.speed for car in frame.background if car.y > 0 and car.x > frame.ego.x + 5]

    assert min(ahead(0)[:2]) > 3
    assert set(ahead(2)) == set(ahead(9.9)) == {0}
    assert max(ahead(12)) > 3
    assert story.at("finished").ego.x - story.at("triggered", 10).ego.x == approx(15, abs=1)


def phases(story, arm):
    frames = story.frames[story.life["triggered"] : story.life["finished"]]
    assert all(state == "Red" for frame in frames for other, state in frame.lights.items() if other != arm)
    return [(state, len(list(run)) / 20) for state, run in itertools.groupby(frame.lights[arm] for frame in frames)]


@types("VanillaSignalizedTurnEncounterGreenLight")
def test_the_light_is_green_and_then_red(play, scenario):
    story = play(scenario, halt=lambda stage: stage.time > 3, tick_cap=700)
    assert phases(story, "south") == [("Green", 5), ("Red", 5)]
    assert story.frames[-1].lights != story.at("finished").lights


@types("VanillaSignalizedTurnEncounterRedLight")
def test_the_light_is_red_and_then_green(play, scenario):
    story = play(scenario, halt=lambda stage: 3 < stage.time < 30)
    assert [(state, seconds if state == "Red" else seconds > 30) for state, seconds in phases(story, "west")] == [
        ("Red", 5),
        ("Green", True),
    ]
    assert story.at("finished").ego.y == approx(-28, abs=1.5)


@types("PriorityAtJunction")
def test_the_light_stays_green(play, scenario):
    story = play(scenario)
    assert [state for state, _ in phases(story, "south")] == ["Green"]
    assert story.at("finished").ego.x == approx(18, abs=1.5)
    assert story.at("finished").lights["south"] == "Red"


@types("VanillaNonSignalizedTurn", "VanillaNonSignalizedTurnEncounterStopsign")
def test_a_plain_turn(play, scenario):
    story, signed = play(scenario), scenario.endswith("Stopsign")
    assert (story.switches, [actor for frame in story.frames for actor in frame.actors]) == ([], [])
    ego = story.at("finished").ego
    assert (ego.x, ego.y) == approx((268, 5.25) if signed else (241.75, -28), abs=1.5)
    assert counts(story.result.bench2drive) == ({"stop_infraction": 1} if signed else {})


@types("T_Junction", "SequentialLaneChange")
def test_a_plain_drive(play, scenario):
    story = play(scenario)
    assert story.switches == [("blocked", False, story.life["triggered"]), ("blocked", True, story.life["finished"])]
    assert story.at("finished").ego.x - story.at("triggered").ego.x == approx(200, abs=1)
    assert story.frames[-1].ego.y == approx(5.25 if scenario == "T_Junction" else 1.75, abs=0.2)
