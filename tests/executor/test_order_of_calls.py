"""A server may handle an unawaited call after later ones. That must not change a run."""

import dataclasses

import carla
import pytest

from recorder.episode_spec import Keyframe
from scenarios.weather import DEFAULT_WEATHER
from tests.support.clients import client_of
from tests.support.commands import embedded_server
from tests.support.driving import hold_still, light_near, spawn
from tests.support.engine import ENGINE
from tests.support.stories import route_with, tell

NIGHTFALL = tuple(Keyframe(at, DEFAULT_WEATHER | {"sun_altitude_angle": sun}) for at, sun in ((0, 30.0), (2, -30.0)))


@pytest.fixture(scope="module")
def ports():
    with embedded_server("--reorder", "never") as orderly, embedded_server("--reorder", "always") as unruly:
        yield orderly.port, unruly.port


def held_world(port):
    client = client_of(port)
    hold_still(client)
    return client.load_world("Tachoville", reset_settings=False)


def late_controls(world, count):
    car, late = spawn(world, "vehicle.lincoln.mkz_2020", 40, 5.25), 0
    for number in range(1, count + 1):
        car.apply_control(carla.VehicleControl(brake=number / 1024))
        world.tick()
        late += car.get_control().brake != number / 1024
    return late


def test_by_default_a_tick_now_and_then_overtakes_a_control():
    with embedded_server() as server:
        assert 1 <= late_controls(held_world(server.port), 500) <= 15


def test_the_server_can_keep_the_order_or_always_break_it(ports):
    orderly, unruly = map(held_world, ports)
    assert late_controls(orderly, 100) == 0
    assert late_controls(unruly, 100) > 90
    light = light_near(unruly, 2, 21)
    light.set_state(carla.TrafficLightState.Yellow)
    light.set_state(carla.TrafficLightState.Green)
    unruly.tick()
    unruly.tick()
    assert light.state == carla.TrafficLightState.Yellow


@pytest.mark.parametrize(
    ("scenario", "parameters"),
    [
        pytest.param("ParkingExit", {}, id="teleport"),
        pytest.param("VehicleOpensDoorTwoWays", {"distance": 15}, id="door"),
        pytest.param("SignalizedJunctionLeftTurn", {}, id="lights and constant velocities"),
    ],
)
def test_a_run_is_the_same_whether_or_not_the_server_reorders_calls(ports, tmp_path, scenario, parameters):
    route = route_with(scenario, **parameters)
    if not ENGINE.fixed_weather:
        route = dataclasses.replace(route, weathers=NIGHTFALL)

    def run(port):
        shown = []

        def look(stage):
            ego = stage.ego.carla_actor
            shown.append((ego.get_control().throttle, int(ego.get_light_state()), str(stage.world.get_weather())))

        story = tell(port, tmp_path / str(port), route, halt=look, ghost=False, background=True, tick_cap=90)
        assert "triggered" in story.life
        applied = [tick.detail.applied_control.throttle for tick in story.result.ticks]
        assert [throttle for throttle, *_ in shown[1:]] == pytest.approx(applied[:-1])
        return shown, [([a.spot for a in (frame.ego, *frame.actors)], frame.lights) for frame in story.frames]

    assert run(ports[1]) == run(ports[0])
