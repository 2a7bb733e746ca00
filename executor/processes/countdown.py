"""A deadline against which time spent suspended does not count. Schedulers suspend jobs for hours."""

import time

_LONGEST_STEP_S = 0.5
"""No more than this is counted between two calls of `is_over`."""


class Countdown:
    """A deadline that is polled several times a second. A longer pause between polls is taken for a suspension."""

    def __init__(self, seconds: float) -> None:
        self._left_s = seconds
        self._asked = time.monotonic()

    def is_over(self) -> bool:
        """Counts the time since the last poll, and returns whether none is left."""
        before = self._asked
        self._asked = time.monotonic()
        self._left_s -= min(self._asked - before, _LONGEST_STEP_S)
        return self._left_s < 0

    def skip(self) -> None:
        """Leaves the time since the last poll uncounted."""
        self._asked = time.monotonic()
