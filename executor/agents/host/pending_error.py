"""An error that ends the drive, and that no `except` in the agent's code can swallow."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from types import FrameType, TracebackType


class PendingError:
    """The error is noted while the agent's code runs, and is raised outside that code."""

    def __init__(self) -> None:
        self._error: Exception | None = None

    def note(self, error: Exception, frame: FrameType) -> None:
        """Keeps the first error. Its traceback ends at the line that the frame is running."""
        if self._error is None:
            self._error = error.with_traceback(TracebackType(None, frame, frame.f_lasti, frame.f_lineno))

    @contextlib.contextmanager
    def guarding(self) -> Iterator[None]:
        """Raises a noted error instead of running the block, or instead of an error that follows it in the block."""
        if self._error is not None:
            raise self._error
        try:
            yield
        except BaseException as consequence:
            if self._error is not None:
                raise self._error from consequence
            raise
