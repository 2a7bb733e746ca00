"""Our scenarios among slopes, sidewalks, scenery and tiles."""

from dataclasses import replace

import pytest
from pytest import approx

from executor.agents.expert import Expert
from executor.episode import session
from recorder import Control
from recorder.episode_spec import Keyframe
from scenarios.script.play import Cues, Play
from scenarios.stage.actor_manager import NIGHT_LAMPS
from scenarios.stage.lanes import Spot
from scenarios.stage.models import EGO
from scenarios.weather import DEFAULT_WEATHER
from simulator.maps import BUNDLED_TOWN, MapLibrary
from tests.support.clients import another_client
from tests.support.commands import embedded_server
from tests.support.driving import MID_BLOCK, counts, drive, drive_route, hill, hold_still, make_route, spawn
from tests.support.engine import ue4_only
from tests.support.stories import spec, tell

NIGHT = [Keyframe(0, DEFAULT_WEATHER | {"sun_altitude_angle": -40.0})]


def on_the_hill(scenario, **parameters):
    x, y, z = hill(-292)
    return make_route([hill(-296), hill(-140)], [replace(spec(scenario, (x, y, 0), parameters), trigger=(x, y, z))])


def test_a_forced_stream_lands_on_a_falling_road(port, tmp_path):
    ends = {"start_actor_flow": hill(-270), "end_actor_flow": hill(-150)}
    story = tell(port, tmp_path, on_the_hill("EnterActorFlowV2", flow_speed=15, **ends), tick_cap=70)
    cars = story.at("triggered").all("vehicle")
    heights = [[car.z - hill(car.x)[2] for _, car in story.track(first)] for first in cars]
    assert len(cars) > 1
    assert max(height for each in heights for height in each[8:]) < 0.01


def test_obstacles_come_to_rest_where_they_were_dropped_on_a_slope(port, tmp_path):
    cars = tell(port, tmp_path, on_the_hill("Accident", distance=40), tick_cap=5).frames[-1].all("vehicle")
    assert [car.x for car in cars] == approx([-252, -242, -236], abs=0.1)
    assert [car.z for car in cars] == approx([hill(car.x)[2] for car in cars], abs=0.01)


def test_a_refused_spawn_is_tried_higher_and_then_further_on(port, tmp_path):
    placed = []

    def script(context):
        play = Play(context.stage, 0, 0.0, Cues)
        in_the_road, by_the_parked_car = Spot(60, 5.25, -0.5, 0), Spot(*hill(-116, right=3), 0)
        placed.extend(play.place(EGO, spot).spot for spot in (in_the_road, by_the_parked_car))

    drive(port, tmp_path, MID_BLOCK, script, tick_cap=1)
    assert [spot.x for spot in placed] == approx([60, -114.8])


@pytest.mark.parametrize("yaw", [0, 38, 90])
def test_props_have_their_own_size_at_any_heading(port, tmp_path, yaw):
    stages = []

    def script(context):
        stages.append(context.stage)
        for x, prop in (50, "vendingmachine"), (60, "mesh"):
            spawn(context.stage.world, f"static.prop.{prop}", x, -8.25, yaw=yaw)

    drive(port, tmp_path, MID_BLOCK, script, tick_cap=1)
    machine, parked_car = stages[0].actor_cache.others()
    assert machine.extent == approx((0.436, 0.551, 1.054))
    assert parked_car.extent == approx((2.446, 0.95, 0.8), abs=0.02)


def test_a_mesh_of_the_level_is_no_obstacle(port, tmp_path):
    """The fence at x = -200 reports a box that reaches across the ego's lane."""
    result = drive_route(port, tmp_path, make_route([hill(-225), hill(-185)]), Expert, tick_cap=200)
    assert (result.core.status, {tick.lane_id for tick in result.ticks}) == ("Perfect", {-2})


def test_a_kerb_is_charged_by_the_core_rules_only(port, tmp_path):
    def script(context):
        return lambda ego, time, control: Control(throttle=0.7, steer=0.3 if ego.rotation[1] < 40 else 0)

    result = drive(port, tmp_path, MID_BLOCK, script, tick_cap=90)
    assert [tick.collision_actor for tick in result.ticks if tick.collision_actor] == ["static.sidewalk"]
    assert (counts(result.core)["collisions_layout"], "collisions_layout" in counts(result.bench2drive)) == (1, False)


@ue4_only
def test_the_egos_lamps_come_on_after_the_first_frame(port, tmp_path):
    lamps = []

    def script(context):
        return lambda *_: lamps.append(int(context.stage.ego.carla_actor.get_light_state()))

    drive(port, tmp_path, MID_BLOCK, script, weathers=NIGHT, tick_cap=3)
    assert lamps == [0, NIGHT_LAMPS, NIGHT_LAMPS]


@ue4_only
def test_street_lamps_are_lit_on_tiles_that_load_during_the_drive(tmp_path, monkeypatch):
    """Tiles meet in the middle of the lit junction, so two of its four lamps are on the far side."""
    monkeypatch.setattr(session, "_STREAMING_DISTANCE_M", 30.0)
    (tmp_path / "Town12.xodr").write_bytes(MapLibrary().find(BUNDLED_TOWN).read_bytes())
    lit = []

    def halt(stage):
        if round(stage.time * 20) in (5, 100):
            lamps = another_client(server.port).get_world().get_lightmanager()
            lit.append((len(lamps.get_all_lights()), len(lamps.get_turned_on_lights())))

    route = replace(make_route([(-36, 5.25, 0), (60, 5.25, 0)], weathers=NIGHT), town="Town12")
    with embedded_server("--maps", tmp_path) as server:
        # A client never forgets a lamp, so the session must not connect while the server has the bundled town.
        hold_still(client := another_client(server.port))
        client.load_world("Town12", reset_settings=False).tick()
        tell(server.port, tmp_path, route, halt=halt, tick_cap=100)
    assert lit == [(2, 2), (4, 4)]
