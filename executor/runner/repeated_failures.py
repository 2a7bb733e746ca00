"""Stops a run whose agent fails alike on route after route, since the rest would only cost GPU time."""

import threading
from pathlib import Path

from executor.attempt.outside_causes import OutsideCause, outside_cause_of
from recorder import End, EndReason, InputError
from recorder.attempt import END_FILE, NoResultReason

SET_UP_FAILURES = 3
"""The run stops when the agent has failed before its first control on this many routes in a row."""
SAME_CRASHES = 5
"""The run stops when the agent has crashed with the same kind of error on this many routes in a row."""
OUTSIDE_FAILURES = 3
"""The run stops when this many routes in a row have failed for the same outside cause.

A network file system may fail once and recover, so one failure does not stop a night's run.
"""

_REMEDIES = {
    OutsideCause.DISK: "once the disk has room and works",
    OutsideCause.BREAKPOINT: "once the breakpoint is removed",
    OutsideCause.NOT_SUPPLIED: "once the agent has what it needs",
}


class RepeatedFailures:
    """Counts how many routes in a row have ended in the same way."""

    def __init__(self) -> None:
        self._kind: object = None
        self._length = 0
        self._lock = threading.Lock()

    def add(self, end: End, attempt: Path) -> None:
        """Counts how a route's last attempt ended, and raises `InputError` if the run should stop.

        What the server or a scenario did neither adds to the count nor resets it.
        """
        outside_cause = outside_cause_of(end)
        if end.no_result_reason not in (None, NoResultReason.NOT_SET_UP) and outside_cause is None:
            return
        kind = outside_cause or end.no_result_reason or end.error_kind
        with self._lock:
            length = self._length + 1 if kind == self._kind else 1
            self._length = length
            self._kind = kind
        problem = f"{end.cause} (see {attempt / END_FILE})"
        if end.reason is EndReason.SENSORS_INVALID:
            raise InputError(f"the agent's sensors are not allowed: {end.cause}")
        if outside_cause and length >= OUTSIDE_FAILURES:
            raise InputError(
                f"{length} routes in a row have no result, the last because {problem}; "
                f"{_REMEDIES[outside_cause]}, the same command drives them"
            )
        if end.no_result_reason is NoResultReason.NOT_SET_UP and length >= SET_UP_FAILURES:
            raise InputError(
                f"the agent failed before its first control on {length} routes in a row, last with {problem}; "
                "once it is repaired, the command drives them in the same folder"
            )
        if end.reason is EndReason.AGENT_CRASHED and length >= SAME_CRASHES:
            raise InputError(
                f"the agent crashed alike on {length} routes in a row, last with {problem}; "
                "the same command goes on, and with --redrive crashed it drives those again"
            )
