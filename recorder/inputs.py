"""`inputs.json`: the code, weights and maps from which a run's results came."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from recorder.base import LogModel
from recorder.files import read_model

INPUTS_FILE = "inputs.json"


class Input(LogModel):
    kind: Literal["file", "module", "library", "listing", "map"]
    """A `library` lies in `site-packages`. A `listing` is the names in a folder that the agent looked through."""
    path: str = ""
    """Percent-encoded, and relative to the agent's working directory if it lies in it.

    `${NAME}` stands for an environment variable's value. A listing's path is a pattern, such as `weights/*.pth`.
    """
    digest: str
    only_in_crashes: bool = False
    """Whether the agent crashed in every attempt that used it."""


class Inputs(LogModel):
    inputs: dict[str, Input] = Field(default_factory=dict)
    """Each input, by a name for users, such as `module team_code.planner`."""


def read_inputs(run: Path) -> dict[str, Input]:
    """What a run's results came from, by name. It is empty until the run has a result."""
    return read_model(run / INPUTS_FILE, Inputs).inputs if (run / INPUTS_FILE).exists() else {}
