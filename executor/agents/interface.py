"""What an attempt expects of an agent."""

import abc
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from executor.episode.observer import Observation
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

    cameras: Sequence[dict[str, Any]] = ()
    """Those of its own that are to be filmed, as it describes them."""

    interventions: Sequence[str] = ()
    """What it has done to the world so far and was allowed to, in a few words each."""

    def thumbnails(self) -> Mapping[Any, NDArray[np.uint8]]:
        """By id, a small copy of each of `cameras`' frames of this tick. They hold until the world steps again."""
        return {}

    def logged(self) -> Mapping[str, Any]:
        """What it has logged in its last step, with the fields of `AgentData`."""
        return {}

    def prompt(self, frame: int) -> None:  # noqa: B027
        """The frame is ready. An agent in another process can set to work while we observe."""

    def sense(self) -> None:  # noqa: B027
        """Waits for the tick's sensor data, if the agent has sensors."""

    @abc.abstractmethod
    def step(self, observation: Observation) -> Control: ...


AgentFactory = Callable[[AgentContext], Agent]


class AgentStarter:
    """Starts an agent for one attempt. An agent that has a connection of its own to the server has a subclass."""

    def __init__(self, make_agent: AgentFactory) -> None:
        self.start = make_agent
        """Sets the agent up, once the ego and the scenarios are there."""

    def connect(self) -> None:
        """Connects the agent to the server, whose town has just been loaded."""

    def has_seen(self, frame: int) -> bool:
        """Says whether that frame has reached the agent. A new client knows of no actor until one has."""
        return True
