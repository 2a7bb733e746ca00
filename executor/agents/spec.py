"""Which agent drives. Nothing here imports `carla`."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from executor.identity.digests import file_digest
from recorder import InputError
from recorder.attempt import AgentFileInfo

BUILT_IN = {"blind": "executor.agents.blind:Blind", "expert": "executor.agents.expert:Expert"}

SWITCHES = (
    "PLANNER_TYPE",
    "LEAD_CLOSED_LOOP_CONFIG",
    "LEAD_OPEN_LOOP_CONFIG",
    "LEAD_TRAINING_CONFIG",
    "LEAD_EXPERT_CONFIG",
    "SAMPLE_TYPE",
    "HIGH_FREQ_INFERENCE",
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

    def named_files(self) -> list[Path]:
        """The agent's file, and those that its configuration names, which hold its weights."""
        return [self.file, *filter(os.path.isfile, (self.directory / part for part in self.config.split("+")))]

    def info(self, plan_spacing_m: float | None) -> AgentFileInfo:
        return AgentFileInfo(
            config=self.config,
            track=self.track,
            fingerprint=file_digest(self.named_files()),
            switches={name: os.environ[name] for name in SWITCHES if name in os.environ},
            save_path=self.save_path,
            plan_spacing_m=plan_spacing_m,
        )


@dataclass(frozen=True)
class AgentFacts:
    """What shows of an agent once it is imported."""

    plan_spacing_m: float | None = None
    reads_active_scenarios: bool = False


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
