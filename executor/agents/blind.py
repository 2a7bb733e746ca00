"""Follows the route and ignores everything on it."""

import math

from executor.agents.interface import Agent, Briefing
from recorder import Control
from recorder.ticks import EgoState
from scenarios.pilot import Pedals, Wheel, lookahead

CRUISE_MPS = 8.0


class Blind(Agent):
    def __init__(self, briefing: Briefing) -> None:
        self._stage = briefing.stage
        self._path = briefing.stage.route
        self._speeds = self._path.speeds(lateral_mps2=3.0, braking_mps2=2.0)
        self._wheel = Wheel(briefing.meta.ego.extent[0])
        self._pedals = Pedals()

    def step(self, ego: EgoState, sim_time: float) -> Control:
        x, y, _ = ego.location
        speed = math.hypot(*ego.velocity[:2])
        distance = self._stage.progress
        target = self._path.at(distance + lookahead(speed))
        throttle, brake = self._pedals.step(speed, min(CRUISE_MPS, self._speeds[self._path.index(distance)]))
        steer = self._wheel.towards(target, x, y, ego.rotation[1])
        return Control(throttle=throttle, steer=steer, brake=brake)
