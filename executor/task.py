"""What the supervisor asks a worker to drive."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from executor.agents.spec import AgentFile
from executor.identity.places import absolute
from recorder.attempt import Setup
from scenarios.route_file import Route

SIGNAL_LAG_S = 0.3
"""A scheduler signals all of a job's processes, and ours need not be the first."""

Phase = Literal["boot", "load", "tick"]

SavedSettings = tuple[dict[str, object], dict[str, object]]
"""A server's settings and weather, in a form that passes between processes."""


@dataclass(frozen=True)
class Deadlines:
    boot_s: float = 180.0
    load_s: float = 300.0
    tick_s: float = 120.0
    agent_s: float = 600.0

    def of(self, phase: Phase) -> float:
        return {"boot": self.boot_s, "load": self.load_s, "tick": self.tick_s}[phase]


@dataclass(frozen=True)
class Task:
    route: Route
    repetition: int
    setup: Setup
    folder: Path
    """Of the attempt."""
    background: bool = True
    route_file: Path | None = None
    agent: AgentFile | None = None
    """Without it, `setup` names a built-in one."""
    checkout: Path | None = None
    """Of Bench2Drive, whose scenarios then replace ours."""
    official_criteria: bool = False
    traffic_manager_port: int = 0
    run: Path | None = None
    """The run's folder, if the attempt belongs to one."""

    @property
    def directory(self) -> Path:
        return working_directory(self.agent)


def working_directory(agent: AgentFile | str | None) -> Path:
    """That of the agent. The paths in `inputs.json` are relative to it."""
    return absolute(agent.directory if isinstance(agent, AgentFile) else Path("/"), ".")
