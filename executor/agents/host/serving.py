"""Answers the executor's requests."""

from __future__ import annotations

import bdb
import faulthandler
import json
import os
import signal
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ...error_chain import messages_of
from .journal import keep_journal
from .life_cycle import Host
from .not_supplied import lack_among


def serve(fd: int, signals_fd: int, journal: str) -> None:
    """Answers the requests on the connection `fd` until it closes, and then ends the process.

    A request is `[method of Host, arguments, keywords]` in JSON. It gets `[result, None]` or `[None, error]`. The
    number of each signal that the agent handles is written to `signals_fd`.
    """
    faulthandler.enable()
    faulthandler.register(signal.SIGTERM, chain=True)  # shows where an agent hangs
    for each in fd, signals_fd:
        os.set_inheritable(each, False)
    signal.set_wakeup_fd(signals_fd, warn_on_full_buffer=False)
    keep_journal(journal)
    executor = Connection(fd)

    host = Host()
    reply: tuple[object, object]
    try:
        while True:
            method, arguments, keywords = json.loads(executor.recv_bytes())
            try:
                reply = getattr(host, method)(*arguments, **keywords), None
            except BaseException as error:
                if not _has_left_the_debugger(error):
                    traceback.print_exc()
                reply = None, _details(error)
            executor.send_bytes(json.dumps(reply, default=str).encode())
    finally:
        # An interpreter that has listened to a sensor sometimes aborts while shutting down.
        sys.stdout.flush()
        os._exit(0)


def _has_left_the_debugger(error: BaseException) -> bool:
    """Returns whether the user has quit the debugger. Without a terminal, a debugger quits by itself."""
    return isinstance(error, bdb.BdbQuit) and os.isatty(0)


def _details(error: BaseException) -> dict[str, Any]:
    """Describes the exception that is being handled, in a form that JSON can hold."""
    frames = traceback.extract_tb(error.__traceback__)
    # We wrap some calls, such as `open` on Python 3.7. The place is the line that made the call, not our wrapper's.
    theirs = [frame for frame in frames if Path(frame.filename).parent != Path(__file__).parent]
    last = (theirs or frames)[-1]
    messages = messages_of(error)
    return {
        "type": type(error).__name__,
        "text": str(error),
        "messages": messages,
        "lack": lack_among(messages),
        "module": error.name if isinstance(error, ModuleNotFoundError) else None,
        "place": f"{last.filename}, line {last.lineno}",
        "traceback": traceback.format_exc(),
    }
