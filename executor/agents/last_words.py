"""Finds what a failing agent printed last. Some libraries, such as OpenCV, give their reason only there."""

import re
import time
from pathlib import Path

from executor.processes.countdown import Countdown

_LAST_LINES = 3
"""A reason that lies further back in the agent's own output is taken to have no bearing on the failure."""
_ARRIVAL_S = 2.0
"""Another thread copies the output into the log, so a traceback may get there after the reply."""
_POLL_S = 0.01
"""The log is read again this often while a traceback is awaited."""
_STACK_DUMP = re.compile(r"^(Fatal Python error|(Current thread|Thread) 0x)", re.MULTILINE)
"""Python prints its stacks from here on when it aborts, or when a hanging agent is told to end."""
_CPP_EXCEPTION = "what():"
"""C++ begins an uncaught exception's message with this. PyTorch follows it with a long stack."""


class LastWords:
    """Reads the end of an agent's log, from where its output can bear on a failure."""

    def __init__(self, log_file: Path) -> None:
        self._log_file = log_file
        self._start = 0

    def pass_over_output_so_far(self) -> None:
        """Ignores all that has been printed until now.

        Libraries warn of harmless things while they load, such as a cache on a read-only disk.
        """
        self._start = self._log_file.stat().st_size

    def before_traceback(self, traceback: str) -> list[str]:
        """Returns the last lines before the traceback that the agent's process has printed."""
        patience = Countdown(_ARRIVAL_S)
        while traceback not in self._output() and not patience.is_over():
            time.sleep(_POLL_S)
        return self._output().partition(traceback)[0].splitlines()[-_LAST_LINES:]

    def before_death(self) -> list[str]:
        """Returns the last lines of a process that has ended, and the message of a C++ exception that ended it."""
        lines = _STACK_DUMP.split(self._output(), maxsplit=1)[0].splitlines()
        uncaught = [line for line in lines if line.lstrip().startswith(_CPP_EXCEPTION)]
        return [*uncaught[-1:], *lines[-_LAST_LINES:]]

    def _output(self) -> str:
        return self._log_file.read_bytes()[self._start :].decode(errors="replace")
