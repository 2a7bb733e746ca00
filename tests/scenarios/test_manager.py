import importlib
import pkgutil

import pytest

import tests.scenarios
from executor.agents.expert import Expert
from recorder.episode_spec import Keyframe
from scenarios.catalogue import TYPES
from scenarios.stage.actor_manager import NIGHT_LAMPS
from scenarios.weather import DEFAULT_WEATHER, is_night
from scoring.metrics.abilities import ABILITIES
from scoring.rules.bench2drive.scenarios import outcomes
from tests.support.clients import another_client, client_of
from tests.support.commands import embedded_server, scores, succeeds
from tests.support.driving import MID_BLOCK, drive, make_route
from tests.support.engine import ue4_only
from tests.support.stories import SETTINGS, route_with, spec, tell


def test_every_type_has_a_test():
    modules = [
        importlib.import_module(f"tests.scenarios.{m.name}") for m in pkgutil.iter_modules(tests.scenarios.__path__)
    ]
    marks = [mark for module in modules for test in vars(module).values() for mark in getattr(test, "pytestmark", ())]
    assert (
        {name for mark in marks if mark.args[0] == "scenario" for name in mark.args[1]} == set(TYPES) == set(SETTINGS)
    )


def test_the_types_are_bench2drives_and_two_more():
    assert set(TYPES) - set().union(*ABILITIES.values()) == {"EnterActorFlowV2", "PriorityAtJunction"}
    assert len(TYPES) == 46


def test_each_scenarios_life_is_logged(port, tmp_path):
    scenarios = [
        spec("ControlLoss", (-290, 5.25, 0), {}),
        spec("ControlLoss", (-290, -5.25, 180), {}),
        spec("VanillaSignalizedTurnEncounterRedLight", (150, 5.25, 0), {}),
        spec("T_Junction", (100, 5.25, 0), {}),
        spec("ParkedObstacle", (300, 5.25, 0), {}),
    ]
    story = tell(port, tmp_path, make_route(((-300, 5.25, 0), (440, 5.25, 0)), scenarios), tick_cap=1200)
    events = [(t.detail.ego.location[0], e) for t in story.result.ticks for e in t.detail.scenario_events]
    assert outcomes(story.result.log.ticks, 5) == ["finished", "skipped", "skipped", "triggered", "not_triggered"]
    assert [event.reason for _, event in events if event.reason] == [
        "its trigger point is not on the route",
        "the junction has no traffic light for the ego",
    ]
    assert [x for x, event in events if event.scenario == 4] == [pytest.approx(-200, abs=1)]
    assert [x for x, event in events if event.scenario == 3] == pytest.approx([-300, 98], abs=0.5)


def test_what_a_scenario_changed_is_undone_when_the_route_ends_first(port, tmp_path):
    story = tell(port, tmp_path, route_with("SignalizedJunctionLeftTurn"), background=True, tick_cap=100)
    assert story.frames[-1].all("vehicle")
    world = client_of(port).get_world()
    world.wait_for_tick()
    assert not world.get_actors().filter("vehicle.*")
    assert {light.get_green_time() for light in world.get_actors().filter("traffic.traffic_light")} == {10}


def observations(result):
    """Without the wall clock, and with the server's running numbers counted from the attempt's own first."""
    first_frame, first_id = result.ticks[0].detail.frame, min(light.id for light in result.log.meta.lights)
    ticks = [tick.model_dump(exclude={"timestamp": True, "detail": {"timings_us"}}) for tick in result.ticks]
    for detail in (tick["detail"] for tick in ticks):
        detail["frame"] -= first_frame
        detail["governing_light"] = detail["governing_light"] and detail["governing_light"] - first_id
        detail["light_changes"] = sorted((light - first_id, state) for light, state in detail["light_changes"])
    return ticks


def test_the_seed_alone_decides_the_ticks(port, tmp_path):
    def run(port, name, seed):
        route = route_with("SignalizedJunctionLeftTurn")
        return observations(tell(port, tmp_path / name, route, Expert, ghost=False, background=True, seed=seed).result)

    with embedded_server() as server:
        fresh = run(server.port, "fresh", 3)
    other_seed = run(port, "other", 4)
    assert run(port, "after others", 3) == fresh
    assert [tick["detail"]["background_speed"] for tick in other_seed] != [
        t["detail"]["background_speed"] for t in fresh
    ]


@ue4_only
def test_the_weather_follows_the_route_and_lamps_come_on_at_night(tmp_path):
    weathers = [
        Keyframe(at, DEFAULT_WEATHER | {"sun_altitude_angle": sun}) for at, sun in ((100 / 14, 60.0), (600 / 14, -40.0))
    ]
    seen = []

    def script(context):
        stage = context.stage

        def each_tick(ego, time, control):
            if round(time * 20) % 10 == 5:
                lamps = {
                    int(car.carla_actor.get_light_state()) & NIGHT_LAMPS
                    for car in stage.actor_manager.members
                    if car.distance(stage.ego) < 40
                }
                street = another_client(server.port).get_world().get_lightmanager().get_turned_on_lights()
                own = int(stage.ego.carla_actor.get_light_state())
                seen.append((ego.location[0], stage.world.get_weather().sun_altitude_angle, own, lamps, len(street)))

        return each_tick

    keypoints = (40, 5.25, 0), (140, 5.25, 0), (180, 5.25, 0)
    with embedded_server() as server:
        drive(server.port, tmp_path, keypoints, script, weathers=weathers, background=True)
    assert seen[0][1:] == (60, 0, {0}, 0)
    x, sun, *_ = next(item for item in seen if item[0] > 70)
    assert sun == pytest.approx(60 - 2 * (x - 50), abs=5)
    assert next(item for item in seen if item[0] > 102)[1:4] == (-40, NIGHT_LAMPS, {NIGHT_LAMPS})
    assert (next(item for item in seen if item[0] > 80)[4], seen[-1][4]) == (4, 0)


@pytest.mark.parametrize(
    ("changes", "night"),
    [
        ({}, False),
        ({"sun_altitude_angle": 14}, True),
        ({"sun_altitude_angle": 166}, True),
        ({"fog_density": 41}, True),
        ({"cloudiness": 75}, False),
        ({"cloudiness": 75, "sun_altitude_angle": 20}, True),
    ],
)
def test_night(changes, night):
    assert is_night(DEFAULT_WEATHER | changes) is night


AT_THE_TRIGGER = {"HardBreakRoute", "ParkingExit", "SequentialLaneChange", "T_Junction", "YieldToEmergencyVehicle"}


@pytest.mark.parametrize("name", sorted(set(TYPES) - AT_THE_TRIGGER))
def test_a_hazard_beyond_the_goal_is_skipped(port, tmp_path, name):
    route = route_with(name)
    (start, *_), (scenario,) = route.keypoints, route.scenarios
    just_past_the_trigger = tuple(a + 1.5 * (b - a) for a, b in zip(start, scenario.trigger, strict=True))
    story = tell(port, tmp_path, make_route((start, just_past_the_trigger), [scenario]), tick_cap=1)
    (event,) = story.result.ticks[0].detail.scenario_events
    assert (event.event, "goal" in event.reason) == ("skipped", True)


def test_a_skipped_hazard_earns_no_ability(port, tmp_path):
    story = tell(port, tmp_path, make_route(MID_BLOCK, [spec("Accident", (45, 5.25, 0), {})]))
    summary = scores(story.result.folder)["bench2drive"]["summary"]
    assert (summary["success_rate"], summary["abilities"]["Overtaking"]) == (100, None)
    assert "A hazard never ran on 1 of the routes" in succeeds("score", story.result.folder)
