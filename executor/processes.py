"""Child processes that answer over a pipe and never outlive the supervisor."""

import contextlib
import multiprocessing
import os
import pkgutil
import signal
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

GRACE_S = 15.0
"""For a child to clean up, once it has been told to stop or its parent has died."""


class Child:
    """Runs `target(pipe, *arguments)`. The target is named, so that the parent need not import it."""

    def __init__(self, target: str, *arguments: Any) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_run, args=(target, far_end, arguments), daemon=True)
        self.process.start()
        far_end.close()

    def stop(self) -> None:
        self.process.terminate()
        self.process.join(GRACE_S)
        self.process.kill()
        self.process.join()

    def fate(self) -> str:
        """How it ended, in a few words."""
        self.process.join(GRACE_S)
        code = self.process.exitcode or 0
        return f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"


def _run(target: str, pipe: Connection, arguments: tuple[Any, ...]) -> None:
    # Ctrl-C reaches the whole process group, and the supervisor decides the order of stopping.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The client library prints its warnings to standard output, which is kept for results.
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        pkgutil.resolve_name(target)(pipe, *arguments)
    # An interpreter that has listened to a sensor sometimes aborts while shutting down.
    os._exit(0)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_S)
    os._exit(1)
