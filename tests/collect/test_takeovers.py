"""When the teacher takes over, and that it is none the worse for having watched."""

import itertools
import math

import carla
import pytest

from executor.agents.blind import Blind
from executor.agents.expert import Expert
from executor.agents.interface import AgentStarter
from executor.agents.takeover.agent import TakeoverStarter
from executor.collect.takeover_clips import Cut, cuts
from recorder import Control
from scenarios.controllers import SpeedController, SteeringController
from scenarios.route_file import read_route_file
from simulator.world.actors import VehicleControl
from simulator.world.editions import UE4
from simulator.world.response import Handling
from tachograph.commands.demo import ROUTES
from tests.support.bench_car import BenchCar
from tests.support.driving import (
    MID_BLOCK,
    PAST_STOP_SIGN,
    THROUGH_LIGHTS,
    Scripted,
    counts,
    drive_route,
    make_route,
)

DEMO = {route.id: route for route in read_route_file(ROUTES).routes}


def taught(port, folder, route, student, script=None):
    """Returns the drive, with the `choices` of each tick and the `reasons` of its takeovers."""
    choices = []

    def start(context):
        agent = TakeoverStarter(AgentStarter(student), AgentStarter(Expert), 2).start(context)

        def step(observation):
            if script:
                script(context.stage)
            control = agent.step(observation)
            choices.append(agent.choices)
            return control

        return Scripted(step)

    drive = drive_route(port, folder, route, start, tick_cap=900)
    drive.choices = choices
    drive.reasons = [reason for reason, _ in itertools.groupby(each.reason for each in choices) if reason]
    return drive


def always(**control):
    return lambda context: Scripted(lambda observation: Control(**control))


def red_at_first(stage):
    state = carla.TrafficLightState.Red if stage.time < 14 else carla.TrafficLightState.Green
    light = stage.signals.actors[stage.signals.stops_on(stage.route)[0].light]
    light.freeze(True)
    light.set_state(state)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "student", "script", "reason"),
    [
        (DEMO["2"], Blind, None, "collision"),
        (DEMO["3"], Blind, None, "collision"),
        (make_route(THROUGH_LIGHTS), Blind, red_at_first, "red light"),
        (make_route(PAST_STOP_SIGN), Blind, None, "stop sign"),
        (make_route(MID_BLOCK), always(brake=1), None, "no progress"),
        (make_route(MID_BLOCK), always(throttle=0.5, steer=0.1), None, "off the route"),
    ],
    ids=["road works", "walker", "light", "sign", "standing", "veering"],
)
def test_the_teacher_takes_over_in_time_and_for_the_right_reason(port, tmp_path, route, student, script, reason):
    drive = taught(port, tmp_path, route, student, script)
    assert drive.reasons[0] == reason
    assert (drive.end.reason.value, counts(drive.bench2drive)) == ("goal", {})
    turns = [(driver, len(list(ticks))) for driver, ticks in itertools.groupby(each.driver for each in drive.choices)]
    assert [driver for driver, _ in turns[:3]] == ["student", "teacher", "student"]
    assert turns[0][1] >= 40
    assert turns[1][1] >= 120
    assert all(ticks % 2 == 0 for _, ticks in turns[:-1])
    requested = [tick.detail.requested_control.clamped() for tick in drive.ticks]
    assert requested == [getattr(each, each.driver) for each in drive.choices]


@pytest.mark.slow
def test_a_student_that_drives_well_keeps_the_wheel_also_while_it_waits_at_a_light(port, tmp_path):
    drive = taught(port, tmp_path / "expert", make_route(THROUGH_LIGHTS), Expert, red_at_first)
    assert drive.reasons == []
    assert sum(tick.ego_speed < 0.1 for tick in drive.ticks[40:]) > 20
    assert taught(port, tmp_path / "blind", make_route(MID_BLOCK), Blind).reasons == []


@pytest.mark.slow
def test_a_watching_expert_does_not_turn_back_into_an_obstacle_that_the_student_is_passing(port, tmp_path):
    def early_overtaker(context):
        stage = context.stage
        steering = SteeringController(stage.ego.extent[0])
        pedals = SpeedController()

        def step(observation):
            ego = stage.ego
            target = stage.route.at(stage.progress + 6, -3.5 if 5 < stage.progress - stage.route.start < 70 else 0)
            throttle, brake = pedals.step(ego.speed, 7)
            return Control(throttle=throttle, brake=brake, steer=steering.towards(target, ego.x, ego.y, ego.yaw))

        return Scripted(step)

    drive = taught(port, tmp_path, DEMO["1"], early_overtaker)
    beside = [
        each for each, tick in zip(drive.choices, drive.ticks, strict=True) if -215 < tick.detail.ego.location[0] < -205
    ]
    assert {each.driver for each in beside} == {"student"}
    assert max(abs(each.teacher.steer) for each in beside) < 0.05
    assert max(each.teacher.brake for each in beside) == 0


def test_controllers_whose_output_is_dropped_learn_the_car_from_what_was_applied():
    car = BenchCar(UE4, "lincoln.mkz_2020", Handling(1, 1, 1, control_delay=1), speed=6)
    pedals, steering = SpeedController(), SteeringController(car.vehicle.extent[0])
    for _ in range(300):
        x, y, _, _, yaw, _ = car.vehicle.pose
        pedals.step(car.speed, 14)
        steering.towards(
            (x + 5 * math.cos(math.radians(yaw + 60)), y + 5 * math.sin(math.radians(yaw + 60)), 0), x, y, yaw
        )
        pedals.overruled(0.4, 0.0)
        steering.overruled(0.2)
        car.run(VehicleControl(0.4, 0.2), 0.05)
    assert pedals.step(car.speed, car.speed)[0] == pytest.approx(0.4, abs=0.03)
    x, y, _, _, yaw, _ = car.vehicle.pose
    car.run(VehicleControl(0.4, 0.2), 1.0)
    assert steering.towards((*car.vehicle.pose[:2], 0), x, y, yaw) == pytest.approx(0.2, abs=0.03)


def test_a_clip_has_two_seconds_of_the_student_at_most_and_none_of_the_takeover_before():
    reasons = ["collision"] * 3 + [None] * 30 + ["red light"] * 60 + [None] * 5 + ["red light"] * 2
    assert list(cuts(reasons)) == [
        Cut("collision", range(0), range(3)),
        Cut("red light", range(13, 33), range(33, 93)),
        Cut("red light", range(93, 98), range(98, 100)),
    ]
