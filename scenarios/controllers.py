"""Closed-loop steering and pedals. Only rough figures for the vehicle are assumed, since feedback does the rest."""

import math
from collections import deque

from recorder.base import Vector

STEP_S = 0.05

_FULL_LOCK_RAD = 0.8
_WHEELBASE_SHARE = 1.17
"""The wheelbase as a multiple of half the vehicle's length."""
_TELLING_STEER = 0.04
_TELLING_STEP_M = 0.05
"""A smaller control, or a shorter step, says too little about the steering."""
_LEARNING_SHARE = 0.1
_FULL_THROTTLE_MPS2 = 5.0
_FULL_BRAKE_MPS2 = 8.0
_SPEED_GAIN = 3.0
_TRIM_GAIN = 1.0
_HOLD_BELOW_MPS = 0.2


def lookahead(speed: float) -> float:
    """How far ahead of the vehicle's centre to aim, in metres."""
    return 1.5 + 0.45 * speed


class SteeringController:
    """Pure pursuit from the rear axle. How far the wheels turn for a given control is learnt from the turns made."""

    def __init__(self, half_length: float) -> None:
        self._wheelbase = _WHEELBASE_SHARE * half_length
        self._full_lock = _FULL_LOCK_RAD
        self._sent = deque([0.0, 0.0], maxlen=2)
        self._pose: tuple[float, float, float] | None = None

    def towards(self, target: Vector, x: float, y: float, yaw: float) -> float:
        """The steering control that aims at the target. Call it once a tick, since it learns from each step."""
        self._learn(x, y, yaw)
        wheelbase, cos, sin = self._wheelbase, math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
        dx, dy = target[0] - x + cos * wheelbase / 2, target[1] - y + sin * wheelbase / 2
        curvature = 2 * (dy * cos - dx * sin) / max(dx * dx + dy * dy, 0.01)
        self._sent.append(min(max(math.atan(wheelbase * curvature) / self._full_lock, -1.0), 1.0))
        return self._sent[-1]

    def _learn(self, x: float, y: float, yaw: float) -> None:
        before, self._pose = self._pose, (x, y, yaw)
        steer = sum(self._sent) / len(self._sent)
        if before is None or abs(steer) < _TELLING_STEER or (moved := math.dist(before[:2], (x, y))) < _TELLING_STEP_M:
            return
        turned = math.radians(math.remainder(yaw - before[2], 360))
        seen = math.atan(self._wheelbase * turned / moved) / steer
        seen = min(max(seen, 0.5 * _FULL_LOCK_RAD), 1.5 * _FULL_LOCK_RAD)
        self._full_lock += _LEARNING_SHARE * (seen - self._full_lock)


class SpeedController:
    def __init__(self) -> None:
        self._trim = 0.5
        """The acceleration, in m/s², that drag and slope are found to take."""

    def step(self, speed: float, wanted: float) -> tuple[float, float]:
        """The throttle and the brake that bring the speed towards `wanted`."""
        if wanted < _HOLD_BELOW_MPS:
            return 0.0, 1.0
        error = wanted - speed
        if abs(error) < 1.0:
            self._trim = min(max(self._trim + _TRIM_GAIN * error * STEP_S, -1.0), 3.0)
        return self.accelerate(_SPEED_GAIN * error)

    def accelerate(self, mps2: float) -> tuple[float, float]:
        """The throttle and the brake for an acceleration, for a driver that corrects its own speed."""
        push = mps2 + self._trim
        return min(max(push / _FULL_THROTTLE_MPS2, 0.0), 1.0), min(max(-push / _FULL_BRAKE_MPS2, 0.0), 1.0)
