"""What a child process prints, filed with whichever attempt is being driven."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

_HELD_BYTES = 2**20
"""At most this much output is held while there is no file for it."""
_TAIL_BYTES = 4000
"""This much of the latest output is kept for messages."""
_DRAIN_S = 2.0
"""The last output of a child that has ended is awaited for this long."""
_LARGEST_FILE_BYTES = 8 * 2**20
"""A file that grows past this size loses its middle."""
_KEPT_BYTES = 2 * 2**20
"""This much is then kept of each end of the file."""
_CUT = b"\n[Tachograph left out the middle of this output.]\n"


class OutputLog:
    """Reads a child's output on a thread, and appends it to the current file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._path: Path | None = None
        self._held = b""
        self._tail = b""
        self._reader: threading.Thread | None = None

    @contextlib.contextmanager
    def pipe(self) -> Iterator[int]:
        """Yields the file descriptor to which a child that is started in the block should print."""
        source, sink = os.pipe()
        self._tail = b""
        self._reader = threading.Thread(target=self._read, args=(source,), daemon=True)
        self._reader.start()
        try:
            yield sink
        finally:
            os.close(sink)

    def file_in(self, path: Path | None) -> None:
        """Sends the output to that file from now on. While the path is None, the output is held for the next file."""
        with self._lock:
            self._path = path
        self._add(b"")

    def drain(self) -> None:
        """Waits until all the output of a child that has ended has been read."""
        if self._reader:
            self._reader.join(_DRAIN_S)

    def tail(self) -> str:
        return self._tail.decode(errors="replace")

    def last_words(self) -> str:
        """Returns the last lines, as a clause to append to a message."""
        lines = [line.strip() for line in self.tail()[-1000:].splitlines() if line.strip()]
        return f"; it last printed: {' | '.join(lines[-3:])}" if lines else ""

    def _read(self, source: int) -> None:
        while data := os.read(source, 2**16):
            self._add(data)
        os.close(source)

    def _add(self, data: bytes) -> None:
        """Appends the data and any held output to the file, and cuts the middle out of a file that is too large."""
        with self._lock:
            self._tail = (self._tail + data)[-_TAIL_BYTES:]
            self._held = (self._held + data)[-_HELD_BYTES:]
            if self._path and self._held:
                # A full disk is reported by whoever writes the log. The child must not block meanwhile.
                with contextlib.suppress(OSError), self._path.open("a+b") as file:
                    file.write(self._held)
                    self._held = b""
                    if file.tell() > _LARGEST_FILE_BYTES:
                        file.seek(-_KEPT_BYTES, os.SEEK_END)
                        end = file.read()
                        file.truncate(_KEPT_BYTES)
                        file.write(_CUT + end)
