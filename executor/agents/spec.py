"""Which agent drives, and what makes it the same agent on another day. Nothing here imports `carla`."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from recorder import InputError
from recorder.attempt import AgentFileInfo

BUILT_IN = {"blind": "executor.agents.blind:Blind", "expert": "executor.agents.expert:Expert"}

SWITCHES = (
    "PLANNER_TYPE",
    "LEAD_CLOSED_LOOP_CONFIG",
    "DIRECT",
    "UNCERTAINTY_WEIGHT",
    "UNCERTAINTY_THRESHOLD",
    "STOP_CONTROL",
    "SLOWER",
    "TUNED_AIM_DISTANCE",
    "STOP_AFTER_METER",
    "DATAGEN",
)
"""Environment variables that change how published agents drive."""


@dataclass(frozen=True)
class AgentFile:
    """A leaderboard agent. Its paths are absolute."""

    file: Path
    config: str = ""
    track: str = "SENSORS"
    python: str = sys.executable
    directory: Path = field(default_factory=Path.cwd)
    path: tuple[Path, ...] = ()
    save_path: bool = True

    def info(self) -> AgentFileInfo:
        """The files that the configuration names count as part of the agent: they hold its weights."""
        named = [self.directory / part for part in self.config.split("+")]
        digest = xxhash.xxh3_64()
        for path in self.file, *filter(os.path.isfile, named):
            with path.open("rb") as file:
                while chunk := file.read(2**24):
                    digest.update(chunk)
        switches = {name: os.environ[name] for name in SWITCHES if name in os.environ}
        return AgentFileInfo(config=self.config, track=self.track, fingerprint=digest.hexdigest(), switches=switches)


def find_agent_file(name: str) -> Path:
    path = Path(name).expanduser().absolute()
    if path.suffix != ".py":
        raise InputError(f"{name}: not an agent; give a .py file, or one of {', '.join(BUILT_IN)}")
    if not path.is_file():
        raise InputError(f"{name}: no such agent file")
    return path


def find_python(name: str) -> str:
    """Links are not followed: a virtual environment's interpreter is one."""
    if (found := shutil.which(Path(name).expanduser() if os.sep in name else name)) is None:
        raise InputError(f"--agent-python {name}: not a program that can be run")
    return str(Path(found).absolute())
