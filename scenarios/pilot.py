"""Closed-loop steering and pedals. Only rough figures for the vehicle are assumed, since feedback does the rest."""

import math

from recorder.base import Vector

STEP_S = 0.05

_FULL_LOCK_RAD = 0.8
_WHEELBASE_SHARE = 1.17
"""Of half the vehicle's length."""
_FULL_THROTTLE_MPS2 = 5.0
_FULL_BRAKE_MPS2 = 8.0
_SPEED_GAIN = 3.0
_TRIM_GAIN = 1.0
_HOLD_BELOW_MPS = 0.2


def lookahead(speed: float) -> float:
    """How far ahead of the vehicle's centre to aim, in metres."""
    return 1.5 + 0.45 * speed


def steer_towards(target: Vector, x: float, y: float, yaw: float, half_length: float) -> float:
    """Pure pursuit, from the rear axle."""
    wheelbase, cos, sin = (_WHEELBASE_SHARE * half_length, math.cos(math.radians(yaw)), math.sin(math.radians(yaw)))
    dx, dy = target[0] - x + cos * wheelbase / 2, target[1] - y + sin * wheelbase / 2
    curvature = 2 * (dy * cos - dx * sin) / max(dx * dx + dy * dy, 0.01)
    return min(max(math.atan(wheelbase * curvature) / _FULL_LOCK_RAD, -1.0), 1.0)


class Pedals:
    def __init__(self) -> None:
        self._trim = 0.5
        """The acceleration, in m/s², that drag and slope are found to take."""

    def step(self, speed: float, wanted: float) -> tuple[float, float]:
        """Throttle and brake."""
        if wanted < _HOLD_BELOW_MPS:
            return 0.0, 1.0
        error = wanted - speed
        if abs(error) < 1.0:
            self._trim = min(max(self._trim + _TRIM_GAIN * error * STEP_S, -1.0), 3.0)
        push = _SPEED_GAIN * error + self._trim
        return min(max(push / _FULL_THROTTLE_MPS2, 0.0), 1.0), min(max(-push / _FULL_BRAKE_MPS2, 0.0), 1.0)
