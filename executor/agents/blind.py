"""Follows the route and ignores everything on it."""

import math

from executor.agents.interface import Briefing
from recorder import Control
from recorder.ticks import EgoState
from scenarios.path import Path
from scenarios.pilot import Pedals, lookahead, steer_towards

CRUISE_MPS = 8.0


class Blind:
    def __init__(self, briefing: Briefing) -> None:
        self._path = Path(point.location for point in briefing.meta.plan.points)
        self._speeds = self._path.speeds(lateral_mps2=3.0, braking_mps2=2.0)
        self._half_length = briefing.meta.ego.extent[0]
        self._pedals = Pedals()
        self._distance = 0.0

    def step(self, ego: EgoState, sim_time: float) -> Control:
        x, y, _ = ego.location
        speed = math.hypot(*ego.velocity[:2])
        self._distance, _ = self._path.locate(x, y, self._distance)
        target = self._path.at(self._distance + lookahead(speed))
        throttle, brake = self._pedals.step(speed, min(CRUISE_MPS, self._speeds[self._path.index(self._distance)]))
        steer = steer_towards(target, x, y, ego.rotation[1], self._half_length)
        return Control(throttle=throttle, steer=steer, brake=brake)
