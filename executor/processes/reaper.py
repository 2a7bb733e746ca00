"""A small process between a parent and its child. When either ends, it ends everything that the child started."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36
"""This option of prctl(2) makes a process adopt its orphaned descendants."""
_AFTERWARDS_S = 60.0
"""The `afterwards` command gets this long."""


@dataclass(frozen=True)
class ProcessSpec:
    """How a reaper is to start its child, and to end it."""

    command: list[str]
    env: dict[str, str] = field(default_factory=lambda: dict(os.environ))
    cwd: Path | None = None
    fds: tuple[int, ...] = ()
    """The file descriptors that the child inherits."""
    grace_s: float = 0.0
    """The time that the child gets between SIGTERM and SIGKILL."""
    afterwards: list[str] | None = None
    """A command that ends what lies outside the process tree, such as a container."""
    beforehand: Callable[[], None] | None = None
    """A function with which the reaper changes itself, before it has a thread or a child. The child inherits that."""


def run(fd: int) -> None:
    """Runs the reaper: it receives a `ProcessSpec` on that connection, and sends back the child's return code."""
    with contextlib.suppress(EOFError, ConnectionError):
        _watch_over(Connection(fd))


def _watch_over(lifeline: Connection) -> None:
    """Starts the child, waits until it or the parent ends or asks, and then ends every descendant."""
    over = threading.Event()
    hurry = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    # Orphans then stay our descendants, also those that make a session of their own.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    spec: ProcessSpec = lifeline.recv()
    if spec.beforehand:
        spec.beforehand()
    try:
        child = subprocess.Popen(spec.command, env=spec.env, cwd=spec.cwd, pass_fds=spec.fds)
    except OSError as error:
        sys.exit(f"{error.filename or spec.command[0]}: {error.strerror}")
    for fd in spec.fds:
        os.close(fd)

    def watch_parent() -> None:
        with contextlib.suppress(EOFError, ConnectionError):
            if lifeline.recv() == "kill":
                hurry.set()
        over.set()

    def watch_child() -> None:
        child.wait()
        hurry.set()
        over.set()

    for watch in watch_parent, watch_child:
        threading.Thread(target=watch, daemon=True).start()
    over.wait()
    if not hurry.is_set():
        child.terminate()
        child.send_signal(signal.SIGCONT)
        hurry.wait(spec.grace_s)
    child.kill()
    code = child.wait()
    while descendants := psutil.Process().children(recursive=True):
        kill(descendants)
        psutil.wait_procs(descendants, timeout=0.1)
    if spec.afterwards:
        quiet = subprocess.DEVNULL
        subprocess.run(spec.afterwards, env=spec.env, stdout=quiet, stderr=quiet, timeout=_AFTERWARDS_S)
    lifeline.send(code)


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            process.kill()
