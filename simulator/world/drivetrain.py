"""Engine, gearbox and brakes, as curves fitted to recordings of the Lincoln MKZ 2020 on Unreal servers.

Speeds are in m/s and accelerations in m/s².
"""

import bisect
import math
from dataclasses import dataclass
from typing import NamedTuple


class Curve(NamedTuple):
    """Straight lines between the points, and level beyond the last."""

    xs: tuple[float, ...]
    ys: tuple[float, ...]

    def at(self, x: float) -> float:
        xs, ys = self
        after = bisect.bisect(xs, x)
        if after == len(xs):
            return ys[-1]
        return ys[after - 1] + (ys[after] - ys[after - 1]) * (x - xs[after - 1]) / (xs[after] - xs[after - 1])


class Strengths(NamedTuple):
    """A vehicle's engine and brakes, as multiples of the Lincoln's."""

    power: float = 1.0
    engine_braking: float = 1.0
    brakes: float = 1.0


TOP_OF_GEAR = (6.4, 10.0, 14.0, 18.3, 27.0)
"""The speed at which each gear but the last gives way to the next."""
SHIFT_S = 0.5

_FULL_THROTTLE = Curve((0, 2, 5, 10, 20, 33, 55), (7.1, 5.8, 6.6, 5.8, 3.25, 1.85, 0))
_ENGINE_BRAKING = Curve((0, 2, 5, 10, 14, 18, 33), (0, 3.5, 4.8, 5.1, 3.2, 2.7, 2.7))
_FULL_BRAKE = Curve((0, 4, 6, 33), (60, 6.25, 5.0, 4.4))
"""The wheels lock easily at low speed, and the tyres then stop the car almost at once."""
_LOCKED_WHEELS, _ROLLING = 22.0, 0.1
_THROTTLE_EXPONENT, _ENGINE_BRAKING_EXPONENT, _ENGINE_LAG_S = 1.81, 2.44, 0.28
_BRAKE_RISE_PER_S, _BRAKE_FALL_PER_S = 6.0, 10.0
_STALLING_MPS = 2.0
_NEUTRAL_S = Curve((0, 0.4, 0.6, 1), (1.5, 1.0, 0.68, 0.52))
"""By throttle, how long it has to be pressed before a new car leaves neutral."""


@dataclass
class Drivetrain:
    gear: int = 0
    """0 is neutral, in which every vehicle starts."""
    _shifted: float = 0.0
    """The share of the next upshift that is done."""
    _engine: float = 0.0
    """The engine's acceleration, which is negative while it brakes."""
    _brake: float = 0.0

    def shift(self, speed: float, throttle: float, dt: float) -> None:
        """The automatic gearbox leaves neutral for first gear whatever the speed, and goes up one gear at a time."""
        suitable = 1 + bisect.bisect(TOP_OF_GEAR, speed)
        if self.gear >= suitable:
            self.gear, self._shifted = suitable, 0.0
        elif self.gear or throttle:
            self._shifted += dt / (SHIFT_S if self.gear else _NEUTRAL_S.at(throttle))
            if self._shifted >= 1:
                self.gear, self._shifted = self.gear + 1, 0.0

    def step(
        self, speed: float, throttle: float, brake: float, strengths: Strengths, chaos: bool, dt: float
    ) -> tuple[float, float]:
        """The acceleration that drives the vehicle, and the deceleration that resists its motion."""
        if self.gear < bisect.bisect(TOP_OF_GEAR, speed):
            throttle = 0.0  # two gears too low, the engine is beyond its highest speed
        if not self.gear:
            pull = drag = 0.0
        elif chaos:
            pull, drag = throttle**2, float(not throttle)
        else:
            pull, drag = throttle**_THROTTLE_EXPONENT, (1 - throttle) ** _ENGINE_BRAKING_EXPONENT
        pull *= strengths.power * _FULL_THROTTLE.at(speed)
        drag *= strengths.engine_braking * _ENGINE_BRAKING.at(speed)
        self._engine += (pull - drag - self._engine) * (1 - math.exp(-dt / _ENGINE_LAG_S))
        self._brake += min(max(brake - self._brake, -_BRAKE_FALL_PER_S * dt), _BRAKE_RISE_PER_S * dt)
        if brake and not throttle and speed < _STALLING_MPS:
            self._engine = min(self._engine, 0.0)
        braking = self._brake and strengths.brakes * min(self._brake * _FULL_BRAKE.at(speed), _LOCKED_WHEELS)
        return max(self._engine, 0.0), _ROLLING + braking + max(-self._engine, 0.0)
