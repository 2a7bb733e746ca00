"""Keeps fresh the files that tell `status` what this command is driving."""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from recorder.files import write_atomically
from recorder.live import COMMAND_FILES, LIVE_FILE, REFRESH_S, Live, read_live_file


class LiveFiles:
    """Shows the run as being worked on for the length of a `with` block, by files that a thread rewrites."""

    def __init__(self, run: Path) -> None:
        self._run = run
        self._files: dict[Path, Live] = {}
        self._lock = threading.Lock()
        self._is_over = threading.Event()
        self._held = contextlib.ExitStack()

    def __enter__(self) -> "LiveFiles":
        for path in self._run.glob(COMMAND_FILES):
            if read_live_file(path) is None:
                path.unlink(missing_ok=True)
        command_file = self._run / COMMAND_FILES.replace("*", os.urandom(4).hex())
        self._held.enter_context(self._keeping(command_file, None))
        refresher = threading.Thread(target=self._refresh, daemon=True)
        refresher.start()
        self._held.callback(refresher.join)
        self._held.callback(self._is_over.set)
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def driving(self, route: Path, gpu: str | None) -> contextlib.AbstractContextManager[None]:
        """Shows the route of that folder as being driven, for the length of a `with` block."""
        return self._keeping(route / LIVE_FILE, gpu)

    def begin(self, attempt: Path) -> None:
        """Names the attempt that is being driven, at once."""
        self.advance(attempt, 0, 0.0)
        self.write_all()

    def advance(self, attempt: Path, tick: int, completion: float) -> None:
        """Notes how far an attempt has got. Its file shows that after the next refresh."""
        path = attempt.parent / LIVE_FILE
        with self._lock:
            update = {"attempt": attempt.name, "tick": tick, "completion": completion}
            self._files[path] = self._files[path].model_copy(update=update)

    def write_all(self) -> None:
        with self._lock:
            for path, live in self._files.items():
                # A new run has no folder yet, and a full disk is for the log's writer to report.
                with contextlib.suppress(OSError):
                    write_atomically(path, live.model_dump_json().encode(), durable=False)

    @contextlib.contextmanager
    def _keeping(self, path: Path, gpu: str | None) -> Iterator[None]:
        """Keeps a live file at that path for the length of a `with` block."""
        us = psutil.Process()
        live = Live(host=socket.gethostname(), pid=us.pid, process_started=us.create_time(), gpu=gpu, began=time.time())
        with self._lock:
            self._files[path] = live
        self.write_all()
        try:
            yield
        finally:
            with self._lock, contextlib.suppress(OSError):
                del self._files[path]
                path.unlink()

    def _refresh(self) -> None:
        while not self._is_over.wait(REFRESH_S):
            self.write_all()
