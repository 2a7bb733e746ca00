"""Makes equal drives part, as they do on a real server.

Users have found equal drives on CARLA 0.9.15 within 4 cm after 110 ticks, and 0.4 to 3.4 m apart after 400. The cause
is not known, so this is a disturbance that gives those figures for a car that repeats its controls.
"""

import math
import random

from simulator.world.actors import Vehicle

_FULL_AFTER_S = 20.0
"""The disturbance grows with the square of the time since the town was loaded, and has its full size after this."""
_MEMORY_S = 10.0
"""A vehicle's disturbance changes with this time constant."""
_SPEED_GAIN_PER_S = 0.011
"""A vehicle gains or loses this share of its speed each second, as a standard deviation."""
_CURVATURE_PER_M = 0.00035
"""A vehicle's path bends by this much more than it is steered, as a standard deviation."""


class Drift:
    """Disturbs each vehicle's speed and heading a little, and otherwise after each load of a town."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._rng = random.Random()
        self._draws: dict[int, tuple[float, float]] = {}
        """Each vehicle's present disturbance of its speed and of its path, in standard deviations."""

    def disturb(self, vehicle: Vehicle, elapsed_s: float, dt: float) -> None:
        """Changes the velocity and the yaw rate that the vehicle's control has given it for this frame."""
        if not self._scale:
            return
        gauss = self._rng.gauss
        kept = math.exp(-dt / _MEMORY_S)
        earlier = self._draws.get(vehicle.id) or (gauss(0, 1), gauss(0, 1))
        faster, bend = (kept * draw + gauss(0, math.sqrt(1 - kept**2)) for draw in earlier)
        self._draws[vehicle.id] = faster, bend
        size = self._scale * min(elapsed_s / _FULL_AFTER_S, 1.0) ** 2
        gain = 1 + size * faster * _SPEED_GAIN_PER_S * dt
        vx, vy, vz = vehicle.velocity
        vehicle.velocity = (vx * gain, vy * gain, vz)
        vehicle.yaw_rate += math.degrees(size * bend * _CURVATURE_PER_M * math.hypot(vx, vy))
