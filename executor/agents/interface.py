"""What the tick loop expects of an agent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import carla

from recorder import Control, Meta
from recorder.ticks import EgoState


@dataclass(frozen=True)
class Briefing:
    """What an agent is given before the first tick."""

    world: carla.World
    road_map: carla.Map
    ego: carla.Vehicle
    meta: Meta


class Agent(Protocol):
    def step(self, ego: EgoState, sim_time: float) -> Control: ...


AgentFactory = Callable[[Briefing], Agent]
