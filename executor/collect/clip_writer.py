"""Encodes and writes a clip's files on other threads, while the drive goes on."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

Files = Mapping[str, Callable[[], bytes]]
"""The function that makes each file's bytes, by the file's path in the clip."""

_FRAMES_IN_FLIGHT = 2
"""The drive waits while this many frames are unwritten. The images of one take 144 MB."""
_MOST_THREADS = 8
"""There is one encoding thread for each core, up to this many."""
_NICENESS = 10
"""Linux lowers the priority of the calling thread alone, so the encoders take the time that the drive leaves."""
_POLL_S = 0.2
"""A wait for the encoders is broken this often, to call `while_waiting`."""


class ClipWriter:
    """Writes the files of one clip, and removes them again unless the clip is finished."""

    def __init__(self, folder: Path, while_waiting: Callable[[], None]) -> None:
        self._folder = folder
        self._while_waiting = while_waiting
        threads = min(len(os.sched_getaffinity(0)), _MOST_THREADS)
        self._threads = ThreadPoolExecutor(threads, initializer=os.nice, initargs=(_NICENESS,))
        self._frames: deque[list[Future[None]]] = deque()
        self._is_whole = False

    def add_frame(self, files: Files) -> None:
        """Queues a frame's files. It waits if too many are unwritten, and raises what writing one of them raised."""
        self._wait_until_at_most(_FRAMES_IN_FLIGHT - 1)
        self._frames.append([self._threads.submit(self._write, name, make) for name, make in files.items()])

    def flush(self) -> None:
        """Returns when every file has been written, and so may be moved."""
        self._wait_until_at_most(0)

    def finish(self) -> None:
        """Returns when every file is on the disk, where a power cut cannot take it."""
        self.flush()
        self._frames.append([self._threads.submit(_sync, path) for path in (*self._folder.rglob("*"), self._folder)])
        self._wait_until_at_most(0)
        self._is_whole = True

    def close(self) -> None:
        """Removes a clip that was not finished. On a full disk, that makes room for the end of the log."""
        self._threads.shutdown(cancel_futures=True)
        if not self._is_whole:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _wait_until_at_most(self, frames: int) -> None:
        while len(self._frames) > frames:
            while wait(self._frames[0], _POLL_S).not_done:
                self._while_waiting()
            for written in self._frames.popleft():
                written.result()

    def _write(self, name: str, make: Callable[[], bytes]) -> None:
        data = make()
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
