"""Measures how long each phase of a tick takes."""

import time

from recorder.table import PHASES
from recorder.ticks import Timings


class Stopwatch:
    """Adds up the microseconds that the current tick has spent in each phase."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        """Begins a new tick."""
        self._spent_us = dict.fromkeys(PHASES, 0)
        self._lapped_ns = time.perf_counter_ns()

    def lap(self, phase: str) -> None:
        """Books the time since the last lap to one of the fields of `Timings`."""
        now_ns = time.perf_counter_ns()
        self._spent_us[phase] += (now_ns - self._lapped_ns) // 1000
        self._lapped_ns = now_ns

    def timings(self) -> Timings:
        return Timings(**self._spent_us)
