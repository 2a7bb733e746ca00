"""Errors that end the drive, and that no `except` in the agent's code can swallow."""

from __future__ import annotations

import bdb
import contextlib
import sys
from collections.abc import Iterator
from types import FrameType, TracebackType


class PendingError:
    """Holds an error that is noted while the agent's code runs, and raises it outside that code."""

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


def watch_for_breakpoints(pending: PendingError) -> None:
    """Notes an error when the agent runs into `breakpoint()`, pdb, or a debugger built on it, such as ipdb.

    Without `--debug` the agent has no terminal, so the debugger quits at once and raises `BdbQuit`. An agent that
    catches every exception would then drive on without the rest of its step.
    """
    set_quit = bdb.Bdb.set_quit

    def note_and_quit(debugger: bdb.Bdb) -> None:
        pending.note(bdb.BdbQuit(), getattr(debugger, "curframe", None) or sys._getframe(1))
        set_quit(debugger)

    bdb.Bdb.set_quit = note_and_quit  # type: ignore[method-assign, assignment]
