"""Reverses the ego: away from an obstacle, to have room to pull out, or out of the way of crossing traffic."""

import copy
import math

from executor.agents.expert.line import Detour, Line
from recorder import Control
from recorder.episode_spec import STEP_S
from scenarios.controllers import SpeedController, SteeringController
from scenarios.stage.driver import forward_speed
from scenarios.stage.stage import Stage

_SPEED_MPS = 2.0
"""The ego reverses at this speed."""
_AIM_BEHIND_M = 4.5
"""The ego steers towards the point of its line that lies this far behind it."""
_RETURN_M = 7.0
"""The ego returns to the centre of its lane over this distance."""
_LOOK_BEHIND_M = 1.2
"""The way is free if the ego would still have room this much further back."""
_CLEARANCE_M = 0.2
"""The ego keeps this much room to an actor that stands."""
_OTHERS_LOOK_S = 1.5
"""A moving actor gets as much more room as it covers in this time."""
_GIVE_UP_AFTER_S = 1.0
"""The ego gives up after standing for this long short of its goal."""
_STANDSTILL_MPS = 0.1
"""Up to this speed, the ego counts as standing."""


class Backing:
    """Drives one stretch in reverse, back to the centre of the lane."""

    def __init__(self, stage: Stage, line: Line, steering: SteeringController, clear_at: float, goal: float) -> None:
        """Plans the way back. Along the route, the ego may return to its lane from `clear_at`, and stops at `goal`."""
        self._stage = stage
        self._line = line
        self._steering = steering
        self._goal = goal
        _, aside = stage.route.locate(stage.ego.x, stage.ego.y, stage.progress)
        turn_in_at = min(clear_at, stage.progress) - _AIM_BEHIND_M / 2
        self._detour = Detour(((turn_in_at - _RETURN_M, 0.0), (turn_in_at, aside)))
        self._speed_control = SpeedController()
        self._standing_s = 0.0

    def step(self) -> Control | None:
        """Returns the next control, or None once the ego stands at its goal or can get no nearer."""
        stage = self._stage
        own = self._stage.ego
        arrived = stage.progress <= self._goal
        self._standing_s = 0.0 if own.speed > _STANDSTILL_MPS else self._standing_s + STEP_S
        if self._standing_s > (0.0 if arrived else _GIVE_UP_AFTER_S):
            return None
        wanted = _SPEED_MPS if not arrived and self._is_free_behind() else 0.0
        throttle, brake = self._speed_control.step(-forward_speed(own), wanted)
        behind = self._line.ahead(stage.progress - _AIM_BEHIND_M, 5, self._detour, 0.0)
        steer = self._steering.towards((behind.x[0], behind.y[0], 0.0), own.x, own.y, own.yaw)
        return Control(throttle=throttle, steer=steer, brake=brake, reverse=True)

    def _is_free_behind(self) -> bool:
        """Returns whether the ego can reverse a little without coming too close to anybody."""
        own = self._stage.ego
        later = copy.copy(self._stage.ego)
        later.x, later.y = own.spot.moved(-_LOOK_BEHIND_M)[:2]
        return not any(
            later.clearance(other) < min(_CLEARANCE_M + _OTHERS_LOOK_S * other.speed, own.clearance(other) - 0.01)
            for other in self._stage.actor_cache.others()
            if other.is_solid and math.isclose(other.z, own.z, abs_tol=3)
        )
