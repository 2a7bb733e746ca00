"""Models the engine, gearbox and brakes by curves fitted to recordings of the Lincoln MKZ 2020 on Unreal servers.

Speeds are in m/s and accelerations in m/s².
"""

import bisect
import math
from dataclasses import dataclass
from typing import NamedTuple


class Curve(NamedTuple):
    """A curve joins its points by straight lines, and is level beyond the last."""

    xs: tuple[float, ...]
    ys: tuple[float, ...]

    def at(self, x: float) -> float:
        xs, ys = self
        after = bisect.bisect(xs, x)
        if after == len(xs):
            return ys[-1]
        return ys[after - 1] + (ys[after] - ys[after - 1]) * (x - xs[after - 1]) / (xs[after] - xs[after - 1])


class Strengths(NamedTuple):
    """The strengths of a vehicle's engine and brakes are multiples of the Lincoln's."""

    power: float = 1.0
    engine_braking: float = 1.0
    brakes: float = 1.0


TOP_OF_GEAR_MPS = (6.4, 10.0, 14.0, 18.3, 27.0)
"""Each gear but the last gives way to the next at this speed."""
SHIFT_S = 0.5
"""A shift to the next gear up takes this long."""

_FULL_THROTTLE_MPS2 = Curve((0, 2, 5, 10, 20, 33, 55), (7.1, 5.8, 6.6, 5.8, 3.25, 1.85, 0))
"""Full throttle gives this acceleration, by speed."""
_ENGINE_BRAKING_MPS2 = Curve((0, 2, 5, 10, 14, 18, 33), (0, 3.5, 4.8, 5.1, 3.2, 2.7, 2.7))
"""The engine gives this deceleration without throttle, by speed."""
_FULL_BRAKE_MPS2 = Curve((0, 4, 6, 33), (60, 6.25, 5.0, 4.4))
"""The full brake gives this deceleration, by speed. At low speed the wheels lock, and stop the car at once."""
_LOCKED_WHEELS_MPS2 = 22.0
"""Even locked wheels give no more deceleration than this."""
_ROLLING_MPS2 = 0.1
"""Rolling resistance always gives this deceleration."""
_THROTTLE_EXPONENT = 1.81
"""On UE4, the engine pulls in proportion to this power of the throttle."""
_ENGINE_BRAKING_EXPONENT = 2.44
"""On UE4, the engine brakes in proportion to this power of the throttle that is not used."""
_ENGINE_LAG_S = 0.28
"""The engine follows the throttle with this time constant."""
_BRAKE_RISE_PER_S = 6.0
"""The brake is applied no faster than this, in units of its control."""
_BRAKE_FALL_PER_S = 10.0
"""The brake is released no faster than this, in units of its control."""
_STALLING_MPS = 2.0
"""Below this speed, braking without throttle ends the engine's pull at once."""
_NEUTRAL_S = Curve((0, 0.4, 0.6, 1), (1.5, 1.0, 0.68, 0.52))
"""The throttle must be pressed for this long before a new car leaves neutral, by how far it is pressed."""


@dataclass
class Drivetrain:
    """A drivetrain holds one vehicle's gear, and the lagging response of its engine and brakes."""

    gear: int = 0
    """Gear 0 is neutral, in which every vehicle starts."""
    _shifted: float = 0.0
    """This share of the next upshift is done."""
    _engine: float = 0.0
    """The engine gives this acceleration, which is negative while it brakes."""
    _brake: float = 0.0

    def shift(self, speed: float, throttle: float, dt: float) -> None:
        """Works the automatic gearbox, which leaves neutral for first gear at any speed, and goes up one by one."""
        suitable = 1 + bisect.bisect(TOP_OF_GEAR_MPS, speed)
        if self.gear >= suitable:
            self.gear = suitable
            self._shifted = 0.0
        elif self.gear or throttle:
            self._shifted += dt / (SHIFT_S if self.gear else _NEUTRAL_S.at(throttle))
            if self._shifted >= 1:
                self.gear = self.gear + 1
                self._shifted = 0.0

    def step(
        self, speed: float, throttle: float, brake: float, strengths: Strengths, chaos: bool, dt: float
    ) -> tuple[float, float]:
        """Advances by one frame, and returns the acceleration that drives and the deceleration that resists.

        `chaos` selects the response of UE5's physics engine of that name.
        """
        if self.gear < bisect.bisect(TOP_OF_GEAR_MPS, speed):
            throttle = 0.0  # two gears too low, the engine is beyond its highest speed
        if not self.gear:
            pull = drag = 0.0
        elif chaos:
            pull, drag = throttle**2, 0.0 if throttle else 1.0
        else:
            pull, drag = throttle**_THROTTLE_EXPONENT, (1 - throttle) ** _ENGINE_BRAKING_EXPONENT
        pull *= strengths.power * _FULL_THROTTLE_MPS2.at(speed)
        drag *= strengths.engine_braking * _ENGINE_BRAKING_MPS2.at(speed)
        self._engine += (pull - drag - self._engine) * (1 - math.exp(-dt / _ENGINE_LAG_S))
        self._brake += min(max(brake - self._brake, -_BRAKE_FALL_PER_S * dt), _BRAKE_RISE_PER_S * dt)
        if brake and not throttle and speed < _STALLING_MPS:
            self._engine = min(self._engine, 0.0)
        braking = 0.0
        if self._brake:
            braking = strengths.brakes * min(self._brake * _FULL_BRAKE_MPS2.at(speed), _LOCKED_WHEELS_MPS2)
        return max(self._engine, 0.0), _ROLLING_MPS2 + braking + max(-self._engine, 0.0)
