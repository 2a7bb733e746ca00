"""Closed-loop steering and pedals. They start from rough guesses, and learn each vehicle's response as it drives."""

import math

from recorder.base import Vector
from recorder.episode_spec import STEP_S

_WHEELBASE_SHARE = 1.2
"""The wheelbase as a multiple of half the vehicle's length."""
_STEERING_LAG_S = 0.1
_TELLING_STEER, _TELLING_STEP_M = 0.02, 0.05
"""A smaller control, or a shorter step, says too little about the steering."""
_LOCK_RAD, _EXPONENT = (0.4, 1.8), (0.8, 2.2)
"""The bounds of what is learnt about the steering."""
_FIRST_VARIANCE, _VARIANCE_PER_STEP, _NOISE, _NOISE_STEER = 0.1, 2e-4, 0.15, 0.01

_MPS2_PER_PEDAL, _BRAKE_PER_PEDAL = 9.0, 2.0
_PEDAL_LAG_S, _LEARNING_S, _LEARNING_AT_REST_S, _SMOOTHING_S = 0.3, 0.5, 3.0, 0.1
_FEEDBACK = 0.5
"""The share of the missing acceleration that is asked for again."""
_SPEED_GAIN, _BRAKING_SPEED_GAIN, _MOST_ACCELERATION_MPS2, _ANTICIPATION_S = 2.0, 3.5, 4.5, 0.15
_HOLD_BELOW_MPS, _WHEELS_LOCK_BELOW_MPS, _JOLT_MPS2 = 0.2, 5.0, 12.0


def lookahead(speed: float) -> float:
    """How far ahead of the vehicle's centre to aim, in metres."""
    return 1.5 + 0.45 * speed


class SteeringController:
    """Pure pursuit from the rear axle.

    The wheels' angle is taken to be `lock * steer ** exponent`, since CARLA's engines differ in both. A Kalman
    filter learns the two from the turns made; in logarithms the relation is a straight line.
    """

    def __init__(self, half_length: float) -> None:
        self._wheelbase = _WHEELBASE_SHARE * half_length
        self._lock, self._exponent = 1.0, 1.0
        self._covariance = (_FIRST_VARIANCE, 0.0, _FIRST_VARIANCE)
        """Of the lock's logarithm, between the two, and of the exponent."""
        self._sent = self._acting = 0.0
        self._pose: tuple[float, float, float] | None = None

    def towards(self, target: Vector, x: float, y: float, yaw: float) -> float:
        """The steering control that aims at the target. Call it once a tick, since it learns from each step."""
        self._learn(x, y, yaw)
        wheelbase, cos, sin = self._wheelbase, math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
        dx, dy = target[0] - x + cos * wheelbase / 2, target[1] - y + sin * wheelbase / 2
        angle = math.atan(wheelbase * 2 * (dy * cos - dx * sin) / max(dx * dx + dy * dy, 0.01))
        self._sent = math.copysign(min((abs(angle) / self._lock) ** (1 / self._exponent), 1.0), angle)
        return self._sent

    def _learn(self, x: float, y: float, yaw: float) -> None:
        before, self._pose = self._pose, (x, y, yaw)
        unsettled = self._sent - self._acting
        steer = self._acting = self._acting + unsettled * STEP_S / _STEERING_LAG_S
        if before is None or abs(steer) < _TELLING_STEER:
            return
        ahead = (x - before[0]) * math.cos(math.radians(yaw)) + (y - before[1]) * math.sin(math.radians(yaw))
        turned = math.radians(math.remainder(yaw - before[2], 360))
        if abs(ahead) < _TELLING_STEP_M or turned * ahead * steer <= 0:
            return
        level, (of_lock, between, of_exponent) = math.log(abs(steer)), self._covariance
        seen = abs(math.atan(self._wheelbase * turned / ahead))
        surprise = math.log(seen / self._lock) - self._exponent * level
        to_lock, to_exponent = of_lock + between * level, between + of_exponent * level
        variance = to_lock + to_exponent * level + _NOISE**2 + (_NOISE_STEER**2 + (2 * unsettled) ** 2) / steer**2
        self._lock = _clamp(self._lock * math.exp(to_lock * surprise / variance), *_LOCK_RAD)
        self._exponent = _clamp(self._exponent + to_exponent * surprise / variance, *_EXPONENT)
        self._covariance = (
            of_lock - to_lock**2 / variance + _VARIANCE_PER_STEP,
            between - to_lock * to_exponent / variance,
            of_exponent - to_exponent**2 / variance + _VARIANCE_PER_STEP,
        )


class SpeedController:
    """Treats throttle and brake as one pedal, negative for the brake, and learns where it holds the speed.

    Call one of its methods on every tick. Speeds are negative while the vehicle rolls the wrong way.
    """

    def __init__(self) -> None:
        self._holding = 0.35
        self._acting = self._holding
        """The pedal, delayed as the vehicle is expected to delay it."""
        self._speed: float | None = None
        self.acceleration = 0.0
        """The vehicle's, a little smoothed."""

    def step(self, speed: float, wanted: float) -> tuple[float, float]:
        """The throttle and the brake that bring the speed towards `wanted`."""
        if wanted < _HOLD_BELOW_MPS:
            return self.hold(speed)
        error = wanted - speed - _ANTICIPATION_S * self.acceleration
        gain = _SPEED_GAIN if error > 0 else _BRAKING_SPEED_GAIN
        return self.accelerate(speed, min(gain * error, _MOST_ACCELERATION_MPS2))

    def hold(self, speed: float) -> tuple[float, float]:
        """The throttle and the brake that stop the vehicle and keep it still."""
        self._acting = 0.0
        self._learn(speed)
        return 0.0, 1.0

    def accelerate(self, speed: float, mps2: float) -> tuple[float, float]:
        """The throttle and the brake for an acceleration, for a driver that corrects its own speed."""
        self._learn(speed)
        pedal = self._holding + (mps2 + _FEEDBACK * (mps2 - self.acceleration)) / _MPS2_PER_PEDAL
        pedal = _clamp(pedal, -1 / _BRAKE_PER_PEDAL, 1.0)
        self._acting += (pedal - self._acting) * STEP_S / _PEDAL_LAG_S
        # CARLA's wheels lock easily at low speed, so all but the hardest braking is lighter there.
        softness = 1 + 2 * max(1 - abs(speed) / _WHEELS_LOCK_BELOW_MPS, 0.0)
        return max(pedal, 0.0), max(-pedal * _BRAKE_PER_PEDAL, 0.0) ** softness

    def _learn(self, speed: float) -> None:
        before, self._speed = self._speed, speed
        if before is None or abs(seen := (speed - before) / STEP_S) > _JOLT_MPS2:
            return
        self.acceleration += (seen - self.acceleration) * STEP_S / _SMOOTHING_S
        if self._acting > 0:
            seconds = _LEARNING_S if abs(speed) > _HOLD_BELOW_MPS else _LEARNING_AT_REST_S
            holding = self._acting - seen / _MPS2_PER_PEDAL
            self._holding = _clamp(self._holding + (holding - self._holding) * STEP_S / seconds, 0.0, 0.9)


def _clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value
