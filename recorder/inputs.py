"""`inputs.json`: the code, weights, variables and maps from which a run's results came."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from recorder.base import LogModel
from recorder.files import read_model

INPUTS_FILE = "inputs.json"

InputKind = Literal["file", "module", "listing", "variable", "bound path", "map", "library"]


class Input(LogModel):
    kind: InputKind
    """A `listing` is the names of one kind of file in a folder. A `bound path` is one that `--bind` names.

    Only release 0.2.0 recorded a `library`.
    """
    path: str = ""
    """Where it lies, in terms that survive a move, such as `<agent-config>/model.pth` or `$WEIGHTS`."""
    last_seen: str = ""
    """The absolute path of a file that may stay behind when the agent's folder moves."""
    digest: str


class Inputs(LogModel):
    inputs: dict[str, Input] = Field(default_factory=dict)
    """Each input, by a name for users, such as `module team_code.planner`."""
    refused: dict[str, Input] = Field(default_factory=dict)
    """What an attempt loaded in their place, and was stopped for. `--accept-change` takes these over."""


def read_inputs_file(run: Path) -> Inputs:
    return read_model(run / INPUTS_FILE, Inputs) if (run / INPUTS_FILE).exists() else Inputs()


def read_inputs(run: Path) -> dict[str, Input]:
    """Returns what a run's results came from, by name. Runs whose entries of one name differ had different agents."""
    return {name: entry for name, entry in read_inputs_file(run).inputs.items() if entry.kind != "library"}
