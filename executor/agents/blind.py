"""The built-in agent that follows the route and ignores everything on it."""

from executor.agents.interface import Agent, AgentContext
from executor.episode.observer import Observation
from recorder import Control
from scenarios.controllers import SpeedController, SteeringController, lookahead

CRUISE_MPS = 8.0
"""The agent holds this speed wherever no bend asks for less."""


class Blind(Agent):
    """Steers along the route at a steady speed, and reacts to no actor, light or sign."""

    def __init__(self, context: AgentContext) -> None:
        self._stage = context.stage
        self._path = context.stage.route
        self._speeds = self._path.speeds(lateral_mps2=3.0, braking_mps2=2.0)
        self._steering = SteeringController(context.meta.ego.extent[0])
        self._speed_control = SpeedController()

    def step(self, observation: Observation) -> Control:
        ego = observation.detail.ego
        x, y, _ = ego.location
        speed = observation.tick.ego_speed
        distance = self._stage.progress
        target = self._path.at(distance + lookahead(speed))
        throttle, brake = self._speed_control.step(speed, min(CRUISE_MPS, self._speeds[self._path.index(distance)]))
        steer = self._steering.towards(target, x, y, ego.rotation[1])
        return Control(throttle=throttle, steer=steer, brake=brake)

    def overruled(self, applied: Control) -> None:
        self._steering.overruled(applied.steer)
        self._speed_control.overruled(applied.throttle, applied.brake)
