"""A deadline against which time spent suspended does not count. Schedulers suspend jobs for hours."""

import time

_LONGEST_STEP_S = 0.5


class Countdown:
    """Ask it several times a second. A longer pause between two questions is taken for a suspension."""

    def __init__(self, seconds: float) -> None:
        self._left_s = seconds
        self._asked = time.monotonic()

    def is_over(self) -> bool:
        before, self._asked = self._asked, time.monotonic()
        self._left_s -= min(self._asked - before, _LONGEST_STEP_S)
        return self._left_s < 0

    def skip(self) -> None:
        """The time since the last question does not count."""
        self._asked = time.monotonic()
