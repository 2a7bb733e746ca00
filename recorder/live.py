"""The files that say who is working on a run now: `live.json` for a route, and a like one for each command."""

import socket
import time
from pathlib import Path

import psutil

from recorder.base import LogModel
from recorder.errors import InputError
from recorder.files import read_model

LIVE_FILE = "live.json"
COMMAND_FILES = ".live-*.json"
"""The pattern of the commands' files, which lie in the run's folder."""
REFRESH_S = 2.0
_STALE_S = 60.0
"""Another host's sign counts for this long. That allows for its clock, and for a network file system's caches."""
_START_TOLERANCE_S = 2.0


class Live(LogModel):
    host: str
    pid: int
    process_started: float
    """Wall-clock seconds since the epoch. With `pid`, it names the supervisor."""
    gpu: str | None
    began: float
    """When the route was taken up, in wall-clock seconds since the epoch."""
    attempt: str | None = None
    """The name of the attempt's folder. It is None until that is chosen."""
    tick: int = 0
    completion: float = 0.0


def read_live(route: Path) -> Live | None:
    """Returns who is driving the route of that folder, if anybody is."""
    return read_live_file(route / LIVE_FILE)


def is_being_driven(run: Path) -> bool:
    """Whether a command is working on the run, even if it is between two routes."""
    return any(map(read_live_file, run.glob(COMMAND_FILES)))


def read_live_file(path: Path) -> Live | None:
    """Returns None also for the file of a supervisor that was killed."""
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
