"""What the tick loop expects of an agent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from recorder import Control, Meta
from recorder.ticks import EgoState
from scenarios.stage.stage import Stage


@dataclass(frozen=True)
class Briefing:
    """What an agent is given before the first tick."""

    stage: Stage
    """The live world, for an agent that is privileged."""
    meta: Meta


class Agent(Protocol):
    def step(self, ego: EgoState, sim_time: float) -> Control: ...


AgentFactory = Callable[[Briefing], Agent]
