"""What an attempt expects of an agent."""

import abc
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from executor.drive.observer import Observation
from recorder import Control, Meta
from scenarios.stage.stage import Stage


@dataclass(frozen=True)
class AgentContext:
    """What an agent is given before the first tick."""

    stage: Stage
    """The live world, for an agent that is privileged."""
    meta: Meta
    at_end: ExitStack
    """Closed once the log is, while the ego is still there."""


class Agent(abc.ABC):
    is_a_client = False
    """Whether it has a connection of its own to the server, and so may be the one who meddled with the world."""

    def prompt(self, frame: int) -> None:  # noqa: B027
        """The frame is ready. An agent in another process can set to work while we observe."""

    def sense(self) -> None:  # noqa: B027
        """Waits for the tick's sensor data, if the agent has sensors."""

    @abc.abstractmethod
    def step(self, observation: Observation) -> Control: ...


AgentFactory = Callable[[AgentContext], Agent]
