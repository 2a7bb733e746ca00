"""Makes the temporary folder into which a worker's clients download, and sees to it that none is left for good."""

import contextlib
import fcntl
import os
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from executor.messages import CLIENT_CACHE_PREFIX

_LEAST_AGE_S = 60.0
"""A younger folder is never taken for abandoned, since its maker may not have locked it yet."""


@contextlib.contextmanager
def cache_folder() -> Iterator[Path]:
    """Yields an empty folder, and removes it afterwards. Those that killed runs have left on this host go first."""
    # Hosts may share their temporary folder without sharing their locks.
    prefix = f"{CLIENT_CACHE_PREFIX}{socket.gethostname()}@"
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        _remove_if_abandoned(folder)
    with contextlib.ExitStack() as held:
        folder = Path(tempfile.mkdtemp(prefix=prefix))
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        with contextlib.suppress(OSError):  # where nobody can lock a folder, nobody takes it for abandoned either
            held.enter_context(_locked(folder))
        yield folder


def removal_command(folder: Path) -> list[str]:
    """Returns a command that removes the folder, for a process that outlives this one."""
    statement = "import shutil, sys; shutil.rmtree(sys.argv[1], ignore_errors=True)"
    return [sys.executable, "-I", "-S", "-c", statement, str(folder)]


def _remove_if_abandoned(folder: Path) -> None:
    """Removes a folder of this user's that no process has locked."""
    with contextlib.suppress(OSError):
        state = folder.lstat()
        if state.st_uid == os.getuid() and state.st_mtime < time.time() - _LEAST_AGE_S:
            with _locked(folder):
                shutil.rmtree(folder)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Holds the folder's lock, and raises `OSError` if somebody else does."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
