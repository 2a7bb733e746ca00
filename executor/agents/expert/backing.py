"""Reverses the ego: away from an obstacle, to have room to pull out, or out of the way of crossing traffic."""

import copy
import math

from executor.agents.expert.line import Detour, Line
from recorder import Control
from recorder.episode_spec import STEP_S
from scenarios.controllers import SpeedController, SteeringController
from scenarios.stage.driver import forward_speed
from scenarios.stage.stage import Stage

_SPEED_MPS, _AIM_BEHIND_M, _RETURN_M = 2.0, 4.5, 7.0
_LOOK_BEHIND_M, _CLEARANCE_M, _OTHERS_LOOK_S, _GIVE_UP_AFTER_S = 1.2, 0.2, 1.5, 1.0


class Backing:
    def __init__(self, stage: Stage, line: Line, steering: SteeringController, clear_at: float, goal: float) -> None:
        """On the route, the ego may begin to return to its lane at `clear_at`, and stops at `goal`."""
        self._stage, self._line, self._steering, self._goal = stage, line, steering, goal
        _, aside = stage.route.locate(stage.ego.x, stage.ego.y, stage.progress)
        turn_in_at = min(clear_at, stage.progress) - _AIM_BEHIND_M / 2
        self._detour = Detour(((turn_in_at - _RETURN_M, 0.0), (turn_in_at, aside)))
        self._speed_control = SpeedController()
        self._standing_s = 0.0

    def step(self) -> Control | None:
        """The next control, or None once the ego stands at its goal or can get no nearer."""
        stage, own = self._stage, self._stage.ego
        arrived = stage.progress <= self._goal
        self._standing_s = 0.0 if own.speed > 0.1 else self._standing_s + STEP_S
        if self._standing_s > (0.0 if arrived else _GIVE_UP_AFTER_S):
            return None
        wanted = _SPEED_MPS if not arrived and self._is_free_behind() else 0.0
        throttle, brake = self._speed_control.step(-forward_speed(own), wanted)
        behind = self._line.ahead(stage.progress - _AIM_BEHIND_M, 5, self._detour, 0.0)
        steer = self._steering.towards((behind.x[0], behind.y[0], 0.0), own.x, own.y, own.yaw)
        return Control(throttle=throttle, steer=steer, brake=brake, reverse=True)

    def _is_free_behind(self) -> bool:
        own, later = self._stage.ego, copy.copy(self._stage.ego)
        later.x, later.y = own.spot.moved(-_LOOK_BEHIND_M)[:2]
        return not any(
            later.clearance(other) < min(_CLEARANCE_M + _OTHERS_LOOK_S * other.speed, own.clearance(other) - 0.01)
            for other in self._stage.actor_cache.others()
            if other.is_solid and math.isclose(other.z, own.z, abs_tol=3)
        )
