"""Notices that the agent has run into a breakpoint.

The agent has no terminal, so the debugger quits at once and raises `BdbQuit`. An agent that catches every exception
would then drive on without the rest of its step.
"""

from __future__ import annotations

import bdb
import sys

from .pending_error import PendingError


def watch_for_breakpoints(pending: PendingError) -> None:
    """Covers `breakpoint()`, pdb and the debuggers that are built on it, such as ipdb."""
    set_quit = bdb.Bdb.set_quit

    def note_and_quit(debugger: bdb.Bdb) -> None:
        pending.note(bdb.BdbQuit(), getattr(debugger, "curframe", None) or sys._getframe(1))
        set_quit(debugger)

    bdb.Bdb.set_quit = note_and_quit  # type: ignore[method-assign, assignment]
