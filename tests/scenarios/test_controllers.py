"""Our pedals and steering cope with every vehicle on both engines, and with responses far from the usual."""

import dataclasses
import math

import pytest

from scenarios.controllers import SpeedController, SteeringController, lookahead
from simulator.world.actors import VehicleControl
from simulator.world.editions import UE4, UE5
from simulator.world.response import Handling
from tests.support.bench_car import BenchCar

EDITIONS = {"UE4": UE4, "UE5": dataclasses.replace(UE5, sleep_after_s=math.inf)}
GAINS = [(1, 1, 1), (2, 1, 1), (0.7, 0.7, 0.7), (1.3, 1.3, 1.3), (1.3, 0.7, 0.7), (0.7, 1.3, 1.3)]

pytestmark = [pytest.mark.parametrize("engine", EDITIONS), pytest.mark.parametrize("gains", GAINS, ids=str)]


def every_car(engine, gains, **options):
    names = [name.removeprefix("vehicle.") for name in EDITIONS[engine].blueprints if name.startswith("vehicle.")]
    return [BenchCar(EDITIONS[engine], name, Handling(*gains, control_delay=1), **options) for name in names]


@pytest.mark.parametrize("slope_deg", [-4, 4])
def test_a_speed_is_reached_and_held(engine, gains, slope_deg):
    for car in every_car(engine, gains, slope_deg=slope_deg):
        pedals = SpeedController()
        for wanted in 8, 3:
            sign, errors = math.copysign(1, wanted - car.speed), []
            for _ in range(140):
                throttle, brake = pedals.step(car.speed, wanted)
                errors.append(sign * (car.run(VehicleControl(throttle, brake=brake), 0.05).speed - wanted))
            assert max(errors) < 0.8, car.vehicle.blueprint.id
            assert max(map(abs, errors[-20:])) < 0.4, car.vehicle.blueprint.id


@pytest.mark.parametrize(("speed", "radius"), [(6, 12), (18, 100)])
def test_a_bend_is_followed(engine, gains, speed, radius):
    for car in every_car(engine, gains, speed=speed):
        steering, errors = SteeringController(car.vehicle.extent[0]), []
        for _ in range(100):
            x, y, _, _, yaw, _ = car.vehicle.pose
            angle = math.atan2(x, radius - y) + lookahead(speed) / radius
            target = radius * math.sin(angle), radius - radius * math.cos(angle), 0.0
            car.set_speed(speed)
            car.run(VehicleControl(0.45, steering.towards(target, x, y, yaw)), 0.05)
            errors.append(abs(math.hypot(x, radius - y) - radius))
        assert max(errors) < 1.0, car.vehicle.blueprint.id
        assert max(errors[-20:]) < 0.5, car.vehicle.blueprint.id
