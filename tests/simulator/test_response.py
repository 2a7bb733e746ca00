"""How vehicles respond. The expected figures were measured on Unreal servers, or reported from them."""

import math

import pytest
from pytest import approx

from simulator.world.actors import VehicleControl
from simulator.world.editions import UE4, UE5
from tests.support.bench_car import BenchCar
from tests.support.driving import spawn


def acceleration(car, control, speed):
    """Once the response has settled, with the speed held meanwhile."""
    for _ in range(40):
        car.set_speed(speed)
        car.run(control, 0.05)
    return (car.speed - speed) / 0.05


@pytest.mark.parametrize(
    ("throttle", "brake", "speed", "measured"),
    [(0.5, 0, 8, 0.7), (0.6, 0, 12.5, 1.7), (1, 0, 3, 6.1), (1, 0, 17.5, 3.6), (0, 0, 17.5, -2.5), (0, 1, 25, -7.5)],
)
def test_the_lincoln_accelerates_as_measured(throttle, brake, speed, measured):
    found = acceleration(BenchCar(speed=speed), VehicleControl(throttle, brake=brake), speed)
    assert found == approx(measured, rel=0.15, abs=0.4)


@pytest.mark.parametrize(("throttle", "first_s"), [(0.4, 1.0), (1, 0.55)])
def test_the_first_start_is_slow_and_later_ones_are_not(throttle, first_s):
    def seconds_to_start():
        return next(tick for tick in range(1, 99) if car.run(VehicleControl(throttle), 0.05).speed > 0.02) * 0.05

    car = BenchCar()
    assert seconds_to_start() == approx(first_s, abs=0.11)
    assert car.run(VehicleControl(brake=1), 1).speed == 0
    assert seconds_to_start() <= 0.2


def test_a_car_spawned_at_speed_slows_under_throttle_unless_it_is_put_in_gear():
    left_alone, shifted = BenchCar(), BenchCar()
    for car in left_alone, shifted:
        car.set_speed(25)
    shifted.run(VehicleControl(0.7, manual_gear_shift=True, gear=4), 0.05)
    assert 17 < min(left_alone.run(VehicleControl(0.7), 0.05).speed for _ in range(80)) < 21
    assert min(shifted.run(VehicleControl(0.7), 0.05).speed for _ in range(80)) > 24.9


def test_gravity_pulls_along_a_slope_but_a_car_at_rest_stays():
    level, uphill = (acceleration(BenchCar(speed=10, slope_deg=slope), VehicleControl(0.6), 10) for slope in (0, 5))
    assert level - uphill == approx(9.81 * math.sin(math.radians(5)))
    assert BenchCar(slope_deg=12).run(VehicleControl(0.5), 0.5).speed == 0


@pytest.mark.parametrize(
    ("steer", "speed", "measured"), [(0.11, 3.5, 8.3), (0.4, 3.5, 30), (0.62, 3.5, 47), (0.3, 13.5, 64), (0.2, 18, 52)]
)
def test_the_lincoln_turns_as_measured(steer, speed, measured):
    car = BenchCar(speed=speed)
    acceleration(car, VehicleControl(0.45, steer), speed)
    assert car.vehicle.yaw_rate == approx(measured, rel=0.15)


def test_other_cars_differ():
    names = "lincoln.mkz_2020", "audi.tt", "ford.mustang", "carlamotors.firetruck"
    found = [acceleration(BenchCar(UE4, name, speed=8), VehicleControl(1), 8) for name in names]
    assert len({round(each, 1) for each in found}) == len(names)
    assert all(3 < each < 9 for each in found)


def test_0_10_0_differs_as_reported():
    def car():
        return BenchCar(UE5, speed=8)

    full, half, feathered, closed = (acceleration(car(), VehicleControl(pedal), 8) for pedal in (1, 0.5, 0.01, 0))
    assert half - feathered == approx((full - feathered) / 4, rel=0.01)
    assert closed < -2 < -0.2 < feathered
    wheels = [
        math.degrees(BenchCar(UE5).run(VehicleControl(steer=steer), 1).vehicle.wheel_angle) for steer in (0.37, 1)
    ]
    assert wheels == approx([7.5, 45], abs=1.5)


def test_the_lincoln_reports_its_physics(world):
    physics = spawn(world, "vehicle.lincoln.mkz_2020", 40, 5.25).get_physics_control()
    assert (physics.mass, physics.wheels[0].max_steer_angle) == approx((1696, 70))
    assert [part for point in physics.steering_curve for part in (point.x, point.y)] == approx(
        [0, 1, 20, 0.9, 60, 0.8, 120, 0.7]
    )
