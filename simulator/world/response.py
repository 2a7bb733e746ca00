"""Models how a vehicle responds to its throttle, brake and steering. The figures are those of the Lincoln on Unreal."""

import functools
import math
import random
from dataclasses import dataclass

from simulator.world.actors import Vehicle, VehicleControl
from simulator.world.drivetrain import Curve, Strengths
from simulator.world.editions import Edition
from simulator.world.motion import GRAVITY_MPS2

WHEELBASE_SHARE = 0.585
"""The wheelbase is this share of a vehicle's length, which makes 2.86 m for the Lincoln."""
FULL_LOCK_DEG = 70.0
"""The inner front wheel has this angle at full steer."""
STEERING_CURVE = Curve((0.0, 20.0, 60.0, 120.0), (1.0, 0.9, 0.8, 0.7))
"""This share of the wheels' angle is left, by the speed in km/h."""

_OUTER_WHEEL_LOSS = 0.27
"""The outer wheel turns less than the inner one, and the more so the tighter the turn."""
_CHAOS_LOCK_DEG = 45.0
"""On UE5, the front wheels have this mean angle at full steer."""
_CHAOS_STEER_EXPONENT = 1.8
"""On UE5, the wheels' angle is in proportion to this power of the steering control."""
_GRIP_MPS2 = 3.5 * GRAVITY_MPS2
"""The tyres hold up to this lateral acceleration. CARLA's have a friction of 3.5, several times a real one."""
_SLIDING_MPS2 = 9.0
"""A vehicle that slides sideways loses that motion at this rate."""
_STEERING_LAG_S = 0.03
"""The wheels of a standing vehicle follow the steering control with this time constant."""
_TYRE_SLIP_RAD_PER_MPS2 = 0.005
"""The tyres slip by this angle per unit of lateral acceleration. Times the speed, it is the yaw rate's lag."""
_HEAVY_FROM_M = 6.0
"""A longer vehicle counts as heavy."""
_HEAVY_POWER = 0.7
"""A heavy vehicle's engine gives this share of the Lincoln's acceleration."""


@dataclass(frozen=True)
class Handling:
    """The handling changes the response of every vehicle. Each gain multiplies the effect of one control."""

    throttle_gain: float = 1.0
    brake_gain: float = 1.0
    steering_gain: float = 1.0
    control_delay: int = 0
    """This many frames pass before a control takes effect."""
    drift: float = 0.0
    """Equal drives part by this multiple of what users have measured on a real server."""


def drive(vehicle: Vehicle, handling: Handling, edition: Edition, slope_deg: float, dt: float) -> None:
    """Turns the control into a velocity and a yaw rate. The slope is positive with the nose uphill."""
    vehicle.pending.append(vehicle.control)
    control = VehicleControl()
    if len(vehicle.pending) > handling.control_delay:
        control = vehicle.pending.popleft()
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
    """Steps the drivetrain, and returns the vehicle's signed speed at the end of this frame."""
    drivetrain = vehicle.drivetrain
    throttle = 0.0 if vehicle.resting_s > edition.sleep_after_s else _clamp(control.throttle, 0, 1)
    if control.manual_gear_shift:
        drivetrain.gear = abs(control.gear)
    else:
        drivetrain.shift(abs(speed), throttle, dt)
    if throttle or vehicle.constant_velocity is not None:
        vehicle.parked = False
    brake = 1.0 if control.hand_brake or vehicle.parked else _clamp(control.brake, 0, 1)
    strengths = _strengths(vehicle.blueprint.id, 2 * vehicle.extent[0], handling)
    push, resistance = drivetrain.step(abs(speed), throttle, brake, strengths, edition.has_chaos_physics, dt)
    if not speed and not push:
        return 0.0  # the tyres of a car at rest stick, on a slope too
    backwards = control.gear < 0 if control.manual_gear_shift else control.reverse
    acceleration = (-push if backwards else push) - GRAVITY_MPS2 * math.sin(math.radians(slope_deg))
    return _towards_zero(speed + acceleration * dt, resistance * dt)


@functools.cache
def _strengths(blueprint_id: str, length: float, handling: Handling) -> Strengths:
    """Returns the strengths of a blueprint's engine and brakes, with the handling's gains applied.

    Only the Lincolns were measured. Any other blueprint differs from them by amounts drawn once from its name.
    """
    own = Strengths()
    rng = random.Random(blueprint_id)
    if "lincoln" not in blueprint_id:
        power = _HEAVY_POWER if length > _HEAVY_FROM_M else rng.uniform(0.75, 1.3)
        own = Strengths(power, rng.uniform(0.5, 1.1), rng.uniform(0.9, 1.3))
    return Strengths(
        own.power * handling.throttle_gain, own.engine_braking * handling.brake_gain, own.brakes * handling.brake_gain
    )


def _wheel_angle(steer: float, speed: float, edition: Edition) -> float:
    """Returns the mean angle of the front wheels for a steering control, in radians."""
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
    if value < low:
        return low
    return high if value > high else value


def _towards_zero(value: float, amount: float) -> float:
    """Returns the value moved towards zero by that amount, but not beyond zero."""
    return value - _clamp(value, -amount, amount)
