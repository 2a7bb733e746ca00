"""The expert, among background traffic, must get through without an infraction."""

import carla
import pytest

from executor.agents.blind import Blind
from executor.agents.expert import Expert
from recorder import Control
from scenarios.script.lights import hold
from tests.support.commands import embedded_server
from tests.support.driving import (
    MID_BLOCK,
    THROUGH_LIGHTS,
    Scripted,
    counts,
    drive_route,
    light_near,
    make_route,
    spawn,
)
from tests.support.stories import SETTINGS, route_with


def check_passes(port, folder, name):
    result = drive_route(port, folder, route_with(name), Expert, background=True)
    assert (result.bench2drive.status, counts(result.bench2drive)) == ("Completed", {})
    assert "triggered" in [event.event for _, event in result.log.ticks.events.scenario_events]


@pytest.mark.parametrize("name", SETTINGS)
def test_it_passes(port, tmp_path, name):
    check_passes(port, tmp_path, name)


@pytest.mark.parametrize("gains", [(0.7, 0.7, 0.7), (1.3, 1.3, 1.3)], ids=str)
def test_it_passes_with_other_physics_and_a_tick_of_lag(tmp_path, gains):
    with embedded_server("--gains", *gains, "--control-delay", 1) as server:
        for name in "ParkedObstacleTwoWays", "ParkingCrossingPedestrian", "VanillaNonSignalizedTurnEncounterStopsign":
            check_passes(server.port, tmp_path / name, name)


def test_it_backs_away_from_an_obstacle_that_is_too_close_to_pass(port, tmp_path):
    def make_agent(context):
        stage, blind, experts = context.stage, Blind(context), []

        def step(seen):
            gap = min((stage.ego.clearance(car) for car in stage.actor_cache.others() if car.is_vehicle), default=99)
            if not experts and gap < 0.7:
                experts.append(Expert(context))
            if experts:
                return experts[0].step(seen)
            control = blind.step(seen)
            return control if gap > 12 else Control(throttle=0.4 * (stage.ego.speed < 1), steer=control.steer)

        return Scripted(step)

    result = drive_route(port, tmp_path, route_with("ParkedObstacleTwoWays"), make_agent)
    assert (result.bench2drive.status, counts(result.bench2drive)) == ("Completed", {})
    assert any(tick.detail.applied_control.reverse and tick.ego_speed > 1 for tick in result.ticks)


@pytest.mark.parametrize("metres_before_line", [4.5, 6, 9])
def test_it_stops_for_a_light_that_turns_red_without_yellow(port, tmp_path, metres_before_line):
    def make_agent(context):
        stage, expert, light = context.stage, Expert(context), light_near(context.stage.world, -21, 3)
        hold(light, carla.TrafficLightState.Green)

        def step(seen):
            if stage.ego.x > -18 - metres_before_line:
                light.set_state(carla.TrafficLightState.Red)
            return expert.step(seen)

        return Scripted(step)

    result = drive_route(port, tmp_path, make_route(THROUGH_LIGHTS), make_agent, tick_cap=240)
    assert max(tick.ego_speed for tick in result.ticks) > 8
    assert (result.ticks[-1].ego_speed, result.bench2drive.infractions["red_light"]) == (0, [])


def test_it_makes_way_for_an_emergency_vehicle_that_is_not_of_our_scenarios(port, tmp_path):
    def make_agent(context):
        ambulance = spawn(context.stage.world, "vehicle.ford.ambulance", 20, 5.25, 0.2)
        ambulance.set_light_state(carla.VehicleLightState.Special1)
        ambulance.enable_constant_velocity(carla.Vector3D(2))
        return Expert(context)

    result = drive_route(port, tmp_path, make_route(MID_BLOCK), make_agent, tick_cap=120)
    assert result.ticks[-1].lane_id == -1
