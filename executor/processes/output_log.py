"""What a child process prints, filed with whichever attempt is being driven."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

_HELD_BYTES = 2**20
_TAIL_BYTES = 4000
_DRAIN_S = 2.0
_LARGEST_FILE_BYTES = 8 * 2**20
_KEPT_BYTES = 2 * 2**20
"""Of each end of a file that has grown past that size."""
_CUT = b"\n[Tachograph left out the middle of this output.]\n"


class OutputLog:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._path: Path | None = None
        self._held = self._tail = b""
        self._reader: threading.Thread | None = None

    @contextlib.contextmanager
    def pipe(self) -> Iterator[int]:
        """A file descriptor to start a child with."""
        source, sink = os.pipe()
        self._tail = b""
        self._reader = threading.Thread(target=self._read, args=(source,), daemon=True)
        self._reader.start()
        try:
            yield sink
        finally:
            os.close(sink)

    def file_in(self, path: Path | None) -> None:
        """While there is no file, the output is held for the next one."""
        with self._lock:
            self._path = path
        self._add(b"")

    def drain(self) -> None:
        """After the child has ended."""
        if self._reader:
            self._reader.join(_DRAIN_S)

    def tail(self) -> str:
        return self._tail.decode(errors="replace")

    def last_words(self) -> str:
        """The last lines, as a clause to append to a message."""
        lines = [line.strip() for line in self.tail()[-1000:].splitlines() if line.strip()]
        return f"; it last printed: {' | '.join(lines[-3:])}" if lines else ""

    def _read(self, source: int) -> None:
        while data := os.read(source, 2**16):
            self._add(data)
        os.close(source)

    def _add(self, data: bytes) -> None:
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
