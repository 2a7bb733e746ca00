import itertools
from dataclasses import replace

import pytest
from pytest import approx

from executor.agents.blind import Blind
from recorder import Control
from recorder.reader import read_actors
from scenarios.stage.driver import Driver
from scenarios.stage.models import TRAFFIC_CAR
from scenarios.stage.signals import Stop
from tests.support.commands import embedded_server
from tests.support.driving import MID_BLOCK, drive, drive_route, make_route
from tests.support.stories import AVENUE, LIT_RIGHT, UNLIT_STRAIGHT, route_with, tell


def watch(port, folder, setting, **options):
    return tell(port, folder, make_route(setting[0]), background=True, **options)


def check_orderly(story):
    """Nobody touches anybody, and nobody on a straight road strays from the lane."""
    for frame in story.frames[::2]:
        assert all(a.distance(b) > 7 or a.clearance(b) > 0.02 for a, b in itertools.combinations(frame.background, 2))
        on_avenue = [car for car in frame.background if abs(car.y) < 7 and abs(car.x) > 32 and abs(car.x - 240) > 32]
        assert all(min(abs(abs(car.y) - lane) for lane in (1.75, 5.25)) < 0.6 for car in on_avenue)


def crossings(story, arm):
    """The frames on which a car's tail leaves that arm for the lit junction."""
    along = {"west": lambda c: -c.x, "east": lambda c: c.x, "north": lambda c: -c.y}[arm]
    for before, frame in itertools.pairwise(story.frames):
        outside = {car.id for car in before.background if along(car) > 16}
        yield from (frame for car in frame.background if car.id in outside and along(car) <= 16)


def test_the_road_is_filled_around_the_ego(port, tmp_path):
    story = watch(port, tmp_path, AVENUE)
    start = story.frames[1]
    same_way = sorted((round(car.x - start.ego.x), round(car.y, 2)) for car in start.background if car.y > 0)
    assert same_way == [(ahead, lane) for ahead in (-30, -15, 15, 30) for lane in (1.75, 5.25)]
    assert sorted((round(car.x - start.ego.x), round(car.y, 2)) for car in start.background if car.y < 0) == [
        (80, -5.25),
        (80, -1.75),
    ]
    oncoming = sorted(car.x for car in story.frames[250].background if abs(car.y + 1.75) < 0.5)
    assert [b - a for a, b in itertools.pairwise(oncoming)] == approx([42] * (len(oncoming) - 1), abs=3)
    assert len(oncoming) >= 3
    assert min(car.x - frame.ego.x for frame in story.frames for car in frame.background) > -86
    assert story.result.ticks[100].detail.background_count == len(story.frames[100].background)
    check_orderly(story)


def test_cars_ahead_wait_for_the_ego_and_those_behind_keep_their_distance(port, tmp_path):
    last = watch(port, tmp_path, AVENUE, halt=lambda stage: True, tick_cap=400).frames[-1]
    own_lane = sorted((car.x - last.ego.x, car.speed) for car in last.background if car.y > 3.5)
    assert [speed for _, speed in own_lane] == approx([0] * 4, abs=0.3)
    assert (own_lane[1][0], own_lane[3][0]) == approx((-9, 45), abs=1.5)


def test_junction_traffic_obeys_the_lights(port, tmp_path):
    story = watch(port, tmp_path, LIT_RIGHT, halt=lambda stage: stage.ego.y < 40, tick_cap=1300)
    states = [frame.lights[arm] for arm in ("west", "east", "north") for frame in crossings(story, arm)]
    assert len(states) >= 8
    assert "Red" not in states
    check_orderly(story)


def test_junction_traffic_stops_at_stop_signs(port, tmp_path):
    story = watch(port, tmp_path, UNLIT_STRAIGHT, halt=lambda stage: stage.ego.x > 195, tick_cap=900)
    entering = {
        car.id: car for f in story.frames for car in f.background if 14 < abs(car.y) < 17 and car.y * car.vy < 0
    }
    assert len(entering) >= 3
    for car in entering.values():
        assert min(seen.speed for _, seen in story.track(car) if 19 < abs(seen.y) < 25 and seen.y * car.y > 0) < 0.1
    check_orderly(story)


def test_a_scenario_clears_the_lane_before_its_obstacle_and_later_gives_it_back(port, tmp_path):
    def own_lane(frame):
        return sorted(car.x + 250 for car in frame.background if car.y > 3.5 and car.x > frame.ego.x)

    accident = tell(port, tmp_path / "a", route_with("Accident"), background=True, tick_cap=80)
    assert own_lane(accident.at("triggered", 0.3)) == approx([77, 92], abs=1)
    works = tell(port, tmp_path / "b", route_with("ConstructionObstacle"), background=True)
    assert own_lane(works.at("triggered", 0.3)) == []
    assert own_lane(works.at("finished", 0.5))


@pytest.mark.parametrize(
    "gains",
    [(0.7, 0.7, 0.7), (1.3, 1.3, 1.3), (1.3, 0.7, 0.7), (0.7, 1.3, 1.3), (1.3, 0.7, 1.3), (0.7, 1.3, 0.7)],
    ids=str,
)
def test_the_controllers_hold_with_other_physics_and_a_tick_of_lag(tmp_path, gains):
    with embedded_server("--gains", *gains, "--control-delay", 1) as server:
        story = watch(server.port, tmp_path / "a", LIT_RIGHT, halt=lambda stage: stage.ego.y < 45, tick_cap=800)
        flow = tell(server.port, tmp_path / "b", route_with("NonSignalizedJunctionLeftTurnEnterFlow"))
        cut_in = tell(
            server.port, tmp_path / "c", route_with("ParkingCutIn"), halt=lambda stage: stage.ego.x > -226, tick_cap=260
        )
    states = [frame.lights[arm] for arm in ("west", "east", "north") for frame in crossings(story, arm)]
    assert len(states) >= 4
    assert "Red" not in states
    check_orderly(story)
    turned = [car for frame in flow.frames for car in frame.all() if car.y < -16]
    assert max(abs(car.x - 241.75) for car in turned) < 0.7
    parked, adversary = cut_in.frames[0].all()
    _, last = cut_in.track(adversary)[-1]
    assert (last.y, last.speed) == approx((5.25, 20 / 3.6), abs=0.3)
    assert cut_in.track(parked)[-1][1].distance(parked) == 0


def test_a_driver_that_is_held_just_short_of_a_stop_sign_has_stopped_for_it(port, tmp_path):
    drivers = []

    def script(context):
        stage = context.stage
        car = stage.actor_manager.spawn(TRAFFIC_CAR, stage.route.spot(stage.progress + 20), "other", stage.random(""))
        path = stage.route.stretch(stage.progress + 20, stage.progress + 80)
        drivers.append(Driver(car, path, 5.0, stops=[Stop(13.0, None)], hold_at=10.0))
        stage.drivers[car] = drivers[0]
        return lambda *_: Control(brake=1)

    drive(port, tmp_path, MID_BLOCK, script, tick_cap=140)
    (driver,) = drivers
    assert (driver.stops, driver.distance + driver.actor.extent[0]) == ([], approx(10, abs=0.5))


def test_a_car_that_is_removed_before_its_first_tick_is_gone(port, tmp_path):
    others = []

    def script(context):
        stage = context.stage

        def step(seen):
            others.extend(stage.actor_cache.others())
            for ahead in 20, 30, 40:
                spot = stage.route.spot(stage.progress + ahead)
                stage.actor_manager.remove(stage.actor_manager.spawn(TRAFFIC_CAR, spot, "other", stage.random("")))
            return Control(brake=1)

        return step

    drive(port, tmp_path, MID_BLOCK, script, tick_cap=40)
    assert others == []


def test_oncoming_cars_beyond_a_wide_median_drive_past_and_do_not_blink(tmp_path):
    link = '<link><predecessor id="{0}"/><successor id="{0}"/></link>'
    lane = f'<lane id="{{0}}" type="{{1}}">{link}<width sOffset="0" a="{{2}}" b="0" c="0" d="0"/></lane>'.format
    roads = (
        f"""<road length="400" id="{n}" junction="-1"><link>
        <predecessor elementType="road" elementId="{(n - 1) % 3}" contactPoint="end"/>
        <successor elementType="road" elementId="{(n + 1) % 3}" contactPoint="start"/></link>
        <planView><geometry s="0" x="{400 * n}" y="0" hdg="0" length="400"><line/></geometry></planView>
        <lanes><laneSection s="0"><left>{lane(2, "driving", 3.5)}{lane(1, "median", 20)}</left>
        <center><lane id="0" type="none"/></center><right>{lane(-1, "driving", 3.5)}</right></laneSection></lanes>
        </road>"""
        for n in range(3)
    )
    (tmp_path / "Wide.xodr").write_text(f'<OpenDRIVE><header revMajor="1" revMinor="4"/>{"".join(roads)}</OpenDRIVE>')
    route = replace(make_route([(500, 1.75, 0), (700, 1.75, 0)]), town="Wide")
    with embedded_server("--maps", tmp_path) as server:
        drive_route(server.port, tmp_path, route, Blind, background=True, tick_cap=200)
    oncoming = [[a.id for a in each.actors if a.location[1] < -20] for each in read_actors(tmp_path / "attempt")]
    first = next(ids[0] for ids in oncoming if ids)
    assert sum(first in ids for ids in oncoming) > 100
