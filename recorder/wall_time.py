"""`standing.json` says how long a route kept its worker, and what that time went to. No rule reads it."""

import contextlib
from pathlib import Path

from pydantic import Field

from recorder.base import LogModel
from recorder.errors import InputError
from recorder.files import read_model, write_atomically

WALL_TIME_FILE = "standing.json"


class WallTime(LogModel):
    """This is the content of an attempt's file of wall-clock times."""

    phases: dict[str, float] = Field(default_factory=dict)
    """Each phase, such as `booting`, took this many seconds."""


def write_wall_time(attempt: Path, phases: dict[str, float]) -> None:
    """Writes the file if the disk has room for it. The attempt is a result without it, too."""
    with contextlib.suppress(OSError):
        write_atomically(attempt / WALL_TIME_FILE, WallTime(phases=phases).model_dump_json().encode(), durable=False)


def read_wall_time(attempt: Path) -> dict[str, float]:
    """Returns the seconds of each phase. There are none if the file is missing or damaged."""
    with contextlib.suppress(InputError):
        return read_model(attempt / WALL_TIME_FILE, WallTime).phases
    return {}
