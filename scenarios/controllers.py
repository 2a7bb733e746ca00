"""These controllers steer a vehicle and work its pedals.

They start from guesses, and learn its response as it drives.
"""

import math

from recorder.base import Vector
from recorder.episode_spec import STEP_S

_WHEELBASE_SHARE = 1.2
"""A vehicle's wheelbase is taken to be this multiple of half its length."""
_STEERING_LAG_S = 0.1
"""The wheels are expected to follow the steering control with this time constant."""
_LEAST_LEARNING_STEER = 0.02
"""A smaller steering control says too little about the steering to learn from."""
_LEAST_LEARNING_STEP_M = 0.05
"""A tick on which the vehicle moves less says too little about the steering to learn from."""
_LOCK_BOUNDS_RAD = (0.4, 1.8)
"""The learnt angle of the wheels at full steer stays within these bounds."""
_EXPONENT_BOUNDS = (0.8, 2.2)
"""The learnt exponent of the steering control stays within these bounds."""
_FIRST_VARIANCE = 0.1
"""The Kalman filter starts with this variance, for both the lock's logarithm and the exponent."""
_VARIANCE_PER_STEP = 2e-4
"""Each update adds this process noise to both variances, so that the filter never stops learning."""
_MEASUREMENT_NOISE = 0.15
"""The logarithm of a measured wheel angle has this standard deviation."""
_STEER_NOISE = 0.01
"""The steering control that acts on the wheels is known to this standard deviation."""

_MPS2_PER_PEDAL = 9.0
"""One unit of pedal is expected to give this much acceleration."""
_BRAKE_PER_PEDAL = 2.0
"""One unit of negative pedal gives this much of CARLA's brake control."""
_PEDAL_LAG_S = 0.3
"""The vehicle is expected to follow the pedal with this time constant."""
_LEARNING_S = 0.5
"""The pedal that holds the speed is learnt with this time constant while the vehicle moves."""
_LEARNING_AT_REST_S = 3.0
"""The pedal that holds the speed is learnt with this time constant while the vehicle stands."""
_SMOOTHING_S = 0.1
"""The measured acceleration is smoothed with this time constant."""
_FEEDBACK_SHARE = 0.5
"""This share of the missing acceleration is asked for again."""
_SPEED_GAIN_PER_S = 2.0
"""A vehicle that is too slow asks for this much acceleration for each m/s that it lacks."""
_BRAKING_SPEED_GAIN_PER_S = 3.5
"""A vehicle that is too fast asks for this much deceleration for each m/s of excess."""
_MOST_ACCELERATION_MPS2 = 4.5
"""`SpeedController.step` never asks for more acceleration than this."""
_ANTICIPATION_S = 0.15
"""The wanted speed is compared with the speed that the vehicle will have after this time."""
_HOLD_BELOW_MPS = 0.2
"""A lower speed counts as standing still, and is held with the full brake."""
_WHEELS_LOCK_BELOW_MPS = 5.0
"""Below this speed the brake is applied more lightly, since CARLA's wheels lock easily there."""
_JOLT_MPS2 = 12.0
"""A harder change of speed is taken for a jolt, and nothing is learnt from it."""
_FIRST_HOLDING_PEDAL = 0.35
"""This pedal is the first guess at the one that holds the speed."""
_MOST_HOLDING_PEDAL = 0.9
"""The learnt pedal that holds the speed never exceeds this."""


def lookahead(speed: float) -> float:
    """Returns how many metres ahead of the vehicle's centre to aim at a speed in m/s."""
    return 1.5 + 0.45 * speed


class SteeringController:
    """Steers a vehicle by pure pursuit from its rear axle.

    The wheels' angle is taken to be `lock * steer ** exponent`, since CARLA's engines differ in both. A Kalman filter
    learns the two from the turns made; in logarithms the relation is a straight line.
    """

    def __init__(self, half_length: float) -> None:
        self._wheelbase = _WHEELBASE_SHARE * half_length
        self._lock = 1.0
        self._exponent = 1.0
        self._covariance = (_FIRST_VARIANCE, 0.0, _FIRST_VARIANCE)
        """The three items are the variance of the lock's logarithm, the covariance, and the exponent's variance."""
        self._sent = 0.0
        self._acting = 0.0
        """The control that is expected to act on the wheels by now lags behind the one that was sent."""
        self._pose: tuple[float, float, float] | None = None

    def towards(self, target: Vector, x: float, y: float, yaw: float) -> float:
        """Returns the steering control that aims at the target. Call it once a tick, since it learns from each."""
        self._learn(x, y, yaw)
        wheelbase = self._wheelbase
        cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
        dx, dy = target[0] - x + cos * wheelbase / 2, target[1] - y + sin * wheelbase / 2
        angle = math.atan(wheelbase * 2 * (dy * cos - dx * sin) / max(dx * dx + dy * dy, 0.01))
        self._sent = math.copysign(min((abs(angle) / self._lock) ** (1 / self._exponent), 1.0), angle)
        return self._sent

    def overruled(self, steer: float) -> None:
        """Takes the steering that was sent in place of the last one, so that nothing false is learnt from the turn."""
        self._sent = steer

    def _learn(self, x: float, y: float, yaw: float) -> None:
        """Updates the lock and the exponent from how far the vehicle has turned since the last tick."""
        before = self._pose
        self._pose = (x, y, yaw)
        unsettled = self._sent - self._acting
        self._acting += unsettled * STEP_S / _STEERING_LAG_S
        steer = self._acting
        if before is None or abs(steer) < _LEAST_LEARNING_STEER:
            return
        ahead = (x - before[0]) * math.cos(math.radians(yaw)) + (y - before[1]) * math.sin(math.radians(yaw))
        turned = math.radians(math.remainder(yaw - before[2], 360))
        if abs(ahead) < _LEAST_LEARNING_STEP_M or turned * ahead * steer <= 0:
            return
        log_steer = math.log(abs(steer))
        lock_variance, between, exponent_variance = self._covariance
        seen = abs(math.atan(self._wheelbase * turned / ahead))
        innovation = math.log(seen / self._lock) - self._exponent * log_steer
        to_lock = lock_variance + between * log_steer
        to_exponent = between + exponent_variance * log_steer
        steer_variance = (_STEER_NOISE**2 + (2 * unsettled) ** 2) / steer**2
        variance = to_lock + to_exponent * log_steer + _MEASUREMENT_NOISE**2 + steer_variance
        self._lock = _clamp(self._lock * math.exp(to_lock * innovation / variance), *_LOCK_BOUNDS_RAD)
        self._exponent = _clamp(self._exponent + to_exponent * innovation / variance, *_EXPONENT_BOUNDS)
        self._covariance = (
            lock_variance - to_lock**2 / variance + _VARIANCE_PER_STEP,
            between - to_lock * to_exponent / variance,
            exponent_variance - to_exponent**2 / variance + _VARIANCE_PER_STEP,
        )


class SpeedController:
    """Treats throttle and brake as one pedal, negative for the brake, and learns where it holds the speed.

    Call one of its methods on every tick. Speeds are negative while the vehicle rolls the wrong way.
    """

    def __init__(self) -> None:
        self._holding = _FIRST_HOLDING_PEDAL
        """The speed is expected to stay as it is at this pedal."""
        self._acting = self._holding
        """The pedal that is expected to act on the vehicle by now lags behind the one that was sent."""
        self._acted = self._acting
        """This pedal was expected to act before the last one was sent."""
        self._speed: float | None = None
        self.acceleration = 0.0
        """The vehicle's measured acceleration is kept here, in m/s² and a little smoothed."""

    def step(self, speed: float, wanted: float) -> tuple[float, float]:
        """Returns the throttle and the brake that bring the speed towards `wanted`."""
        if wanted < _HOLD_BELOW_MPS:
            return self.hold(speed)
        error = wanted - speed - _ANTICIPATION_S * self.acceleration
        gain = _SPEED_GAIN_PER_S if error > 0 else _BRAKING_SPEED_GAIN_PER_S
        return self.accelerate(speed, min(gain * error, _MOST_ACCELERATION_MPS2))

    def hold(self, speed: float) -> tuple[float, float]:
        """Returns the throttle and the brake that stop the vehicle and keep it still."""
        self._acted = self._acting
        self._acting = 0.0
        self._learn(speed)
        return 0.0, 1.0

    def accelerate(self, speed: float, mps2: float) -> tuple[float, float]:
        """Returns the throttle and the brake for an acceleration. It serves a driver that corrects its own speed."""
        self._learn(speed)
        pedal = self._holding + (mps2 + _FEEDBACK_SHARE * (mps2 - self.acceleration)) / _MPS2_PER_PEDAL
        pedal = _clamp(pedal, -1 / _BRAKE_PER_PEDAL, 1.0)
        self._acted = self._acting
        self._acting += (pedal - self._acting) * STEP_S / _PEDAL_LAG_S
        # CARLA's wheels lock easily at low speed, so all but the hardest braking is lighter there.
        softness = 1 + 2 * max(1 - abs(speed) / _WHEELS_LOCK_BELOW_MPS, 0.0)
        return max(pedal, 0.0), max(-pedal * _BRAKE_PER_PEDAL, 0.0) ** softness

    def overruled(self, throttle: float, brake: float) -> None:
        """Takes the pedals that were sent in place of the last ones, so that nothing false is learnt from the speed."""
        self._acting = self._acted + (throttle - self._acted) * STEP_S / _PEDAL_LAG_S
        if brake:
            self._acting = 0.0  # Nothing is learnt while no pedal acts, and another driver's braking has no model here.

    def _learn(self, speed: float) -> None:
        """Updates the acceleration and the holding pedal from the change of speed since the last tick."""
        before = self._speed
        self._speed = speed
        if before is None:
            return
        seen = (speed - before) / STEP_S
        if abs(seen) > _JOLT_MPS2:
            return
        self.acceleration += (seen - self.acceleration) * STEP_S / _SMOOTHING_S
        if self._acting > 0:
            seconds = _LEARNING_S if abs(speed) > _HOLD_BELOW_MPS else _LEARNING_AT_REST_S
            holding = self._acting - seen / _MPS2_PER_PEDAL
            self._holding = _clamp(
                self._holding + (holding - self._holding) * STEP_S / seconds, 0.0, _MOST_HOLDING_PEDAL
            )


def _clamp(value: float, low: float, high: float) -> float:
    if value < low:
        return low
    return high if value > high else value
