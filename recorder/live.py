"""`live.json`: the sign, in a route's folder, that somebody is driving it now."""

import socket
import time
from pathlib import Path

import psutil

from recorder.base import LogModel
from recorder.errors import InputError
from recorder.files import read_model

LIVE_FILE = "live.json"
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
    """None also for the sign of a supervisor that was killed."""
    try:
        age_s, live = time.time() - (route / LIVE_FILE).stat().st_mtime, read_model(route / LIVE_FILE, Live)
        if live.host != socket.gethostname():
            return live if age_s < _STALE_S else None
        process = psutil.Process(live.pid)
        is_same = abs(process.create_time() - live.process_started) < _START_TOLERANCE_S
        return live if is_same and process.status() != psutil.STATUS_ZOMBIE else None
    except (OSError, InputError, psutil.Error):
        return None
