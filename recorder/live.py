"""Live files say who is working on a run now. Each route being driven has a `live.json`, and each command one too."""

import socket
import time
from pathlib import Path

import psutil

from recorder.base import LogModel
from recorder.errors import InputError
from recorder.files import read_model

LIVE_FILE = "live.json"
COMMAND_FILES = ".live-*.json"
"""The live files of commands match this pattern, and lie in the run's folder."""
REFRESH_S = 2.0
"""Live files are written anew this often, and `status --watch` reads them as often."""
_STALE_S = 60.0
"""Another host's file counts for this long. That allows for its clock, and for a network file system's caches."""
_START_TOLERANCE_S = 2.0
"""A process whose start differs from the recorded one by this much is another with the same id."""


class Live(LogModel):
    """A live file names the supervisor that is at work, and says how far its drive has got."""

    host: str
    pid: int
    process_started: float
    """The supervisor started at this time, in seconds since the epoch. With `pid`, that identifies it."""
    gpu: str | None
    began: float
    """The route was taken up at this time, in wall-clock seconds since the epoch."""
    attempt: str | None = None
    """The name of the attempt's folder. It is None until that is chosen."""
    tick: int = 0
    completion: float = 0.0


def read_live(route: Path) -> Live | None:
    """Returns who is driving the route of that folder, if anybody is."""
    return read_live_file(route / LIVE_FILE)


def is_being_driven(run: Path) -> bool:
    """Returns whether a command is working on the run, even if it is between two routes."""
    return any(map(read_live_file, run.glob(COMMAND_FILES)))


def read_live_file(path: Path) -> Live | None:
    """Returns a live file's content, or None if it cannot be read or its supervisor is gone."""
    try:
        age_s = time.time() - path.stat().st_mtime
        live = read_model(path, Live)
        if live.host != socket.gethostname():
            return live if age_s < _STALE_S else None
        process = psutil.Process(live.pid)
        is_same = abs(process.create_time() - live.process_started) < _START_TOLERANCE_S
        return live if is_same and process.status() != psutil.STATUS_ZOMBIE else None
    except (OSError, InputError, psutil.Error):
        return None
