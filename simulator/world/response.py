"""How a vehicle responds to its throttle, brake and steering. The figures are those of the Lincoln on Unreal."""

import functools
import math
import random
from dataclasses import dataclass

from simulator.world.actors import Vehicle, VehicleControl
from simulator.world.drivetrain import Curve, Strengths
from simulator.world.editions import Edition
from simulator.world.motion import GRAVITY

WHEELBASE_SHARE = 0.585
"""The wheelbase as a share of a vehicle's length: 2.86 m for the Lincoln."""
FULL_LOCK_DEG = 70.0
"""The angle of the inner front wheel at full steer."""
STEERING_CURVE = Curve((0.0, 20.0, 60.0, 120.0), (1.0, 0.9, 0.8, 0.7))
"""The share of that angle that is left, by the speed in km/h."""

_OUTER_WHEEL_LOSS = 0.27
"""The outer wheel turns less than the inner one, and the more so the tighter the turn."""
_CHAOS_LOCK_DEG, _CHAOS_STEER_EXPONENT = 45.0, 1.8
_GRIP_MPS2 = 3.5 * GRAVITY
"""CARLA's tyres have a friction of 3.5, several times that of real ones."""
_SLIDING_MPS2 = 9.0
_STEERING_LAG_S = 0.03
_TYRE_SLIP_RAD_PER_MPS2 = 0.005
"""The tyres' slip angle for each unit of lateral acceleration. Times the speed, it is the lag of the yaw rate."""
_HEAVY_FROM_M, _HEAVY_POWER = 6.0, 0.7


@dataclass(frozen=True)
class Handling:
    """Changes to the response of every vehicle."""

    throttle_gain: float = 1.0
    brake_gain: float = 1.0
    steering_gain: float = 1.0
    control_delay: int = 0
    """How many frames pass before a control takes effect."""


def drive(vehicle: Vehicle, handling: Handling, edition: Edition, slope_deg: float, dt: float) -> None:
    """Turns the control into a velocity and a yaw rate. The slope is positive with the nose uphill."""
    vehicle.pending.append(vehicle.control)
    control = vehicle.pending.popleft() if len(vehicle.pending) > handling.control_delay else VehicleControl()
    travel_yaw = math.radians(vehicle.pose.yaw) + vehicle.slip_angle
    vx, vy, vz = vehicle.velocity
    speed = vx * math.cos(travel_yaw) + vy * math.sin(travel_yaw)
    slide = _towards_zero(vy * math.cos(travel_yaw) - vx * math.sin(travel_yaw), _SLIDING_MPS2 * dt)

    vehicle.resting_s = 0.0 if vx or vy else vehicle.resting_s + dt
    speed = _next_speed(vehicle, control, speed, handling, edition, slope_deg, dt)
    if vehicle.constant_velocity is not None:
        speed, slide = vehicle.constant_velocity[:2]
    scrub = _steer(vehicle, _wheel_angle(control.steer, speed, edition) * handling.steering_gain, speed, dt)
    speed = _towards_zero(speed, scrub * dt)

    travel_yaw = math.radians(vehicle.pose.yaw + vehicle.yaw_rate * dt) + vehicle.slip_angle
    cos, sin = math.cos(travel_yaw), math.sin(travel_yaw)
    vehicle.velocity = (speed * cos - slide * sin, speed * sin + slide * cos, vz)


def _next_speed(
    vehicle: Vehicle,
    control: VehicleControl,
    speed: float,
    handling: Handling,
    edition: Edition,
    slope_deg: float,
    dt: float,
) -> float:
    drivetrain = vehicle.drivetrain
    throttle = 0.0 if vehicle.resting_s > edition.sleep_after_s else _clamp(control.throttle, 0, 1)
    if control.manual_gear_shift:
        drivetrain.gear = abs(control.gear)
    else:
        drivetrain.shift(abs(speed), throttle, dt)
    vehicle.parked &= not throttle and vehicle.constant_velocity is None
    brake = 1.0 if control.hand_brake or vehicle.parked else _clamp(control.brake, 0, 1)
    strengths = _strengths(vehicle.blueprint.id, 2 * vehicle.extent[0], handling)
    push, resistance = drivetrain.step(abs(speed), throttle, brake, strengths, edition.has_chaos_physics, dt)
    if not speed and not push:
        return 0.0  # the tyres of a car at rest stick, on a slope too
    backwards = control.gear < 0 if control.manual_gear_shift else control.reverse
    acceleration = (-push if backwards else push) - GRAVITY * math.sin(math.radians(slope_deg))
    return _towards_zero(speed + acceleration * dt, resistance * dt)


@functools.cache
def _strengths(blueprint_id: str, length: float, handling: Handling) -> Strengths:
    """Only the Lincolns were measured. Any other blueprint differs from them by amounts drawn once from its name."""
    own, rng = Strengths(), random.Random(blueprint_id)
    if "lincoln" not in blueprint_id:
        power = _HEAVY_POWER if length > _HEAVY_FROM_M else rng.uniform(0.75, 1.3)
        own = Strengths(power, rng.uniform(0.5, 1.1), rng.uniform(0.9, 1.3))
    return Strengths(
        own.power * handling.throttle_gain, own.engine_braking * handling.brake_gain, own.brakes * handling.brake_gain
    )


def _wheel_angle(steer: float, speed: float, edition: Edition) -> float:
    """The mean angle of the front wheels, in radians."""
    amount = min(abs(steer), 1.0)
    if edition.has_chaos_physics:
        degrees = _CHAOS_LOCK_DEG * amount**_CHAOS_STEER_EXPONENT
    else:
        degrees = FULL_LOCK_DEG * amount / (1 + _OUTER_WHEEL_LOSS * amount)
    return math.copysign(math.radians(degrees) * STEERING_CURVE.at(3.6 * abs(speed)), steer)


def _steer(vehicle: Vehicle, wanted: float, speed: float, dt: float) -> float:
    """Sets the yaw rate and the slip angle of a bicycle whose centre lies midway between the axles.

    Returns the deceleration by front wheels that are turned further than the vehicle can follow.
    """
    carried = vehicle.constant_velocity is not None  # then its tyres need not hold anything
    tyre_slip = 0.0 if carried else _TYRE_SLIP_RAD_PER_MPS2 * abs(speed)
    lag_s = _STEERING_LAG_S + tyre_slip
    change = (wanted - vehicle.wheel_angle) * (1 - math.exp(-dt / lag_s))
    mean_angle = wanted - change * lag_s / dt
    vehicle.wheel_angle += change
    half_wheelbase = vehicle.extent[0] * WHEELBASE_SHARE
    curvature = math.sin(math.atan(math.tan(min(max(mean_angle, -1.5), 1.5)) / 2)) / half_wheelbase
    if not carried and abs(speed) > 1:
        curvature = _GRIP_MPS2 / speed**2 * math.tanh(curvature * speed**2 / _GRIP_MPS2)
    vehicle.yaw_rate = math.degrees(speed * curvature)
    vehicle.slip_angle = math.asin(curvature * half_wheelbase) - tyre_slip * speed * curvature
    followed = math.atan(2 * math.tan(math.asin(abs(curvature) * half_wheelbase)))
    return speed**2 * abs(curvature) / 2 * math.tan(min(max(abs(mean_angle) - followed, 0.0), 1.0))


def _clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def _towards_zero(value: float, amount: float) -> float:
    return value - _clamp(value, -amount, amount)
