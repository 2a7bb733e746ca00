"""How a vehicle responds to its throttle, brake and steering."""

import math
from dataclasses import dataclass

from simulator.world.actors import Vehicle, VehicleControl

WHEELBASE_SHARE = 0.585
"""The wheelbase as a share of a vehicle's length: 2.86 m for the Lincoln."""


@dataclass(frozen=True)
class Handling:
    """A kinematic bicycle with limited grip. Accelerations are in m/s²."""

    throttle_gain: float = 1.0
    brake_gain: float = 1.0
    steering_gain: float = 1.0
    control_delay: int = 0
    """How many frames pass before a control takes effect."""
    traction: float = 5.0
    power_w_per_kg: float = 70.0
    braking: float = 8.0
    grip: float = 9.0
    rolling: float = 0.15
    engine_braking: float = 0.9
    drag_per_m: float = 0.0006
    full_lock_rad: float = 0.8
    steering_rate_rad_s: float = 4.0


def drive(vehicle: Vehicle, handling: Handling, sleep_after_s: float, dt: float) -> None:
    """Turns the control into a velocity and a yaw rate."""
    vehicle.pending.append(vehicle.control)
    control = vehicle.pending.popleft() if len(vehicle.pending) > handling.control_delay else VehicleControl()
    wheelbase = 2 * vehicle.extent[0] * WHEELBASE_SHARE
    travel_yaw = math.radians(vehicle.pose.yaw) + _slip(vehicle.wheel_angle)
    vx, vy, vz = vehicle.velocity
    speed = vx * math.cos(travel_yaw) + vy * math.sin(travel_yaw)
    slide = _towards_zero(vy * math.cos(travel_yaw) - vx * math.sin(travel_yaw), handling.grip * dt)

    vehicle.resting_s = 0.0 if vx or vy else vehicle.resting_s + dt
    throttle = 0.0 if vehicle.resting_s > sleep_after_s else _clamp(control.throttle, 0, 1)
    vehicle.parked &= not throttle and vehicle.constant_velocity is None
    brake = 1.0 if control.hand_brake or vehicle.parked else _clamp(control.brake, 0, 1)
    push = handling.throttle_gain * throttle * min(handling.traction, handling.power_w_per_kg / max(abs(speed), 1.0))
    resistance = handling.rolling + handling.drag_per_m * speed**2 + brake * handling.brake_gain * handling.braking
    resistance += handling.engine_braking * (1 - throttle) * min(abs(speed) / 5.0, 1.0)
    speed = _towards_zero(speed + (-push if control.reverse else push) * dt, resistance * dt)

    within_grip = math.atan(handling.grip * wheelbase / max(speed**2, 1.0))
    wanted = _clamp(control.steer, -1, 1) * handling.steering_gain * handling.full_lock_rad
    if vehicle.constant_velocity is None:
        wanted = _clamp(wanted, -within_grip, within_grip)
    else:
        speed, slide = vehicle.constant_velocity[:2]  # it is carried along, and its tyres hold nothing
    turn = handling.steering_rate_rad_s * dt
    vehicle.wheel_angle += _clamp(wanted - vehicle.wheel_angle, -turn, turn)

    slip = _slip(vehicle.wheel_angle)
    vehicle.yaw_rate = math.degrees(speed * math.sin(slip) / (wheelbase / 2))
    travel_yaw = math.radians(vehicle.pose.yaw + vehicle.yaw_rate * dt) + slip
    cos, sin = math.cos(travel_yaw), math.sin(travel_yaw)
    vehicle.velocity = (speed * cos - slide * sin, speed * sin + slide * cos, vz)


def _slip(wheel_angle: float) -> float:
    """The angle between the heading and the path of a centre that lies midway between the axles."""
    return math.atan(math.tan(wheel_angle) / 2)


def _clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def _towards_zero(value: float, amount: float) -> float:
    return value - _clamp(value, -amount, amount)
