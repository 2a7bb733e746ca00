"""Keeps `live.json` fresh in the folder of each route that this command is driving."""

import contextlib
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from recorder.files import write_atomically
from recorder.live import LIVE_FILE, REFRESH_S, Live


class LiveBoard:
    def __init__(self) -> None:
        self._signs: dict[Path, Live] = {}
        self._lock = threading.Lock()
        self._refreshed = time.monotonic()

    @contextlib.contextmanager
    def driving(self, route: Path, gpu: str | None) -> Iterator[None]:
        us = psutil.Process()
        sign = Live(host=socket.gethostname(), pid=us.pid, process_started=us.create_time(), gpu=gpu, began=time.time())
        with self._lock:
            self._signs[route] = sign
            self._write(route)
        try:
            yield
        finally:
            with self._lock, contextlib.suppress(OSError):
                del self._signs[route]
                (route / LIVE_FILE).unlink()

    def begin(self, attempt: Path) -> None:
        self.advance(attempt, 0, 0.0)
        with self._lock:
            self._write(attempt.parent)

    def advance(self, attempt: Path, tick: int, completion: float) -> None:
        with self._lock:
            update = {"attempt": attempt.name, "tick": tick, "completion": completion}
            self._signs[attempt.parent] = self._signs[attempt.parent].model_copy(update=update)

    def refresh(self) -> None:
        """Call it several times a second."""
        if time.monotonic() > self._refreshed + REFRESH_S:
            self._refreshed = time.monotonic()
            with self._lock:
                for route in self._signs:
                    self._write(route)

    def _write(self, route: Path) -> None:
        with contextlib.suppress(OSError):  # a full disk is for the log's writer to report
            write_atomically(route / LIVE_FILE, self._signs[route].model_dump_json().encode(), durable=False)
