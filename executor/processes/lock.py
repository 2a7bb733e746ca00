"""A lock between processes on any hosts that share a folder.

It does not use the file system's own locks, which on many clusters hold within one node only. It needs only `mkdir`,
`rename` and `rmdir`, which are atomic on all of them.

The lock is a folder, and its holder is the one folder inside it. A taker prepares both under another name and renames
them into place, which fails while there is a holder. The holder touches its folder to show that it is alive. Whoever
finds it dead or silent removes that folder by its unique name, and so can never remove a successor's.

A silent holder may only be suspended, and may wake up later. It therefore writes through its own folder, with
`replacing`, which fails once that folder is gone.
"""

import contextlib
import errno
import functools
import hashlib
import math
import os
import shutil
import socket
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from executor.servers.leases import lease
from recorder import InputError, files

T = TypeVar("T")

BEAT_S = 2.0
"""A holder touches its folder this often. Some file systems keep times in whole seconds."""
SILENCE_S = 30.0
"""A holder loses the lock after this long without a touch. That is well within a worker's deadline for a tick."""

_LOCK_FOLDER = ".holder"
"""The name of the lock of a run's or a route's folder."""
_LAST_CHANCE_BEATS = 2
"""A silent holder gets this many more beats, since it may have been suspended together with its observer."""
_RECENT_BEATS = 3
"""A holder counts as active for this many beats after it was seen to be."""
_POLL_S = 0.1
"""A wait for the lock looks at it this often."""
_GONE = errno.ENOENT, errno.ESTALE
"""These errors say that a path has been removed. NFS gives the second if another host removed it."""
_OCCUPIED = errno.ENOTEMPTY, errno.EEXIST
"""These errors say that a folder cannot be replaced or removed, because it holds something."""


class LockLost(InputError):
    """Another command has taken over what this one held, because this one was silent for too long."""

    def __init__(self, message: str = "another command has taken the route over while this one was silent") -> None:
        super().__init__(message)


class Lock:
    """One contender for the lock of a folder. It remembers what it has seen of another holder between its tries."""

    def __init__(self, folder: Path, name: str = _LOCK_FOLDER, silence_s: float = SILENCE_S) -> None:
        self._silence_s = silence_s
        self._path = folder / name
        self._own: Path | None = None
        self._held = contextlib.ExitStack()
        self._sign: tuple[str, int] | None = None
        """The other holder's name, and the time of its last touch. That time is only ever compared with itself."""
        self._sign_since = -math.inf
        self._last_look = -math.inf
        self._active_after = -math.inf
        """The other holder is known to have been active after this moment of our own clock."""

    def try_acquire(self) -> bool:
        """Takes the lock unless somebody else holds it, and returns whether it did."""
        sign = self._read_sign()
        if sign:
            if not self._is_abandoned(sign):
                return False
            shutil.rmtree(self._path / sign[0], ignore_errors=True)
        return self._enter()

    def acquire_unless_active(self) -> bool:
        """Watches another holder until that proves active or loses the lock. Returns whether the lock was taken."""
        while not self.try_acquire():
            if self.has_active_holder():
                return False
            time.sleep(_POLL_S)
        return True

    def has_active_holder(self) -> bool:
        """Returns whether the latest tries have seen another holder give a sign of life."""
        return time.monotonic() - self._active_after < _RECENT_BEATS * BEAT_S

    def release(self) -> None:
        self._own = None
        self._held.close()

    def run(self, action: Callable[["Lock"], T], while_waiting: Callable[[], None] = lambda: None) -> T:
        """Waits for the lock, and returns what the action does under it. It begins anew if the lock is lost."""
        while True:
            while not self.try_acquire():
                while_waiting()
                time.sleep(_POLL_S)
            try:
                with contextlib.suppress(LockLost):
                    return action(self)
            finally:
                self.release()

    def check(self) -> None:
        """Raises `LockLost` unless the lock is still ours."""
        assert self._own is not None
        try:
            os.utime(self._own)  # A mere look could be answered from a cache.
        except OSError as error:
            if error.errno in _GONE:
                raise LockLost from None
            raise

    @contextlib.contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turns an `OSError` in the block into `LockLost` if the lock is lost, since its new holder removes files."""
        try:
            yield
        except OSError:
            self.check()
            raise

    @contextlib.contextmanager
    def replacing(self, path: Path) -> Iterator[BinaryIO]:
        """Yields a file that replaces the one at that path, but only if the lock is still ours at that instant."""
        assert self._own is not None
        with self.explaining_errors(), files.replacing(path, self._own / path.name) as file:
            yield file

    def write(self, path: Path, data: bytes) -> None:
        """Replaces the file at that path, or raises `LockLost`."""
        with self.replacing(path) as file:
            file.write(data)

    def remove(self, path: Path) -> None:
        """Removes the file at that path if there is one, or raises `LockLost`."""
        assert self._own is not None
        with contextlib.suppress(FileNotFoundError), self.explaining_errors():
            path.replace(self._own / path.name)

    def _read_sign(self) -> tuple[str, int] | None:
        """Returns the holder's name and the time of its last touch, or None if there is no holder."""
        try:
            for holder in self._path.iterdir():
                # NFS asks its server when a folder is opened, while it answers `stat` from a cache.
                descriptor = os.open(holder, os.O_RDONLY)
                try:
                    return holder.name, os.fstat(descriptor).st_mtime_ns
                finally:
                    os.close(descriptor)
        except OSError as error:
            if error.errno not in _GONE:
                raise
        return None

    def _is_abandoned(self, sign: tuple[str, int]) -> bool:
        """Notes the holder's sign, and returns whether it has died on this host, or has been silent for too long."""
        now = time.monotonic()
        if sign != self._sign:
            self._sign = sign
            self._sign_since = now
            self._active_after = self._last_look
        self._last_look = now
        if _has_died_here(sign[0]):
            return True
        if now - self._sign_since < self._silence_s:
            return False
        time.sleep(_LAST_CHANCE_BEATS * BEAT_S)
        return self._read_sign() == sign

    def _enter(self) -> bool:
        """Tries to become the holder of a lock that has none, and returns whether nobody else was quicker."""
        name = f"{_this_host()}-{os.urandom(8).hex()}"
        prepared = self._path.with_name(f"{self._path.name}-{name}")
        own = self._path / name
        with contextlib.ExitStack() as held:
            pulse = lease(name)
            assert pulse is not None
            held.enter_context(pulse)
            held.callback(self._leave, own)
            prepared.mkdir()
            try:
                (prepared / name).mkdir()
                self._remove_if_empty()  # Not every file system renames onto an empty folder.
                prepared.rename(self._path)
            except OSError as error:
                shutil.rmtree(prepared, ignore_errors=True)
                if error.errno in (*_OCCUPIED, *_GONE):
                    return False
                raise
            is_released = threading.Event()
            threading.Thread(target=_beat, args=(own, is_released), daemon=True).start()
            held.callback(is_released.set)
            self._held = held.pop_all()
        self._own = own
        return True

    def _leave(self, own: Path) -> None:
        shutil.rmtree(own, ignore_errors=True)
        self._remove_if_empty()

    def _remove_if_empty(self) -> None:
        with contextlib.suppress(OSError):
            self._path.rmdir()


def _beat(own: Path, is_released: threading.Event) -> None:
    """Touches the holder's folder until the lock is released. A failure shows when the holder next checks."""
    while not is_released.wait(BEAT_S):
        with contextlib.suppress(OSError):
            os.utime(own)


def _has_died_here(holder: str) -> bool:
    """Returns whether that holder was a process on this host, and has ended. It held a lease of its own name."""
    if not holder.startswith(_this_host()):
        return False
    pulse = lease(holder)
    if pulse is None:
        return False
    pulse.close()
    return True


@functools.cache
def _this_host() -> str:
    """Returns a word that two processes share only if they see each other's leases."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        network = Path("/proc/self/ns/net").stat().st_ino
    except OSError:
        return os.urandom(8).hex()
    return hashlib.sha256(f"{socket.gethostname()} {boot} {network}".encode()).hexdigest()[:16]
