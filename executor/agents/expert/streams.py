"""Remembers where a stream that brakes for nobody crosses or joins the route.

Its next vehicle can come into view at any moment, so the place stays dangerous while none is in sight.
"""

import numpy as np

from executor.agents.expert.occupancy import Occupancy

_REMEMBER_S = 8.0


class StreamMemory:
    def __init__(self, metres: int) -> None:
        self._last_swept_s = np.full(metres, -np.inf)
        """By metre along the route."""

    def recall(self, others: Occupancy, start: float, time: float) -> Occupancy:
        """Notes what is swept now, on a stretch that begins at `start`, and adds what was swept lately."""
        metres = np.clip(round(start) + np.arange(len(others.stream)), 0, len(self._last_swept_s) - 1)
        self._last_swept_s[metres[others.stream]] = time
        stream = time - self._last_swept_s[metres] < _REMEMBER_S
        return others._replace(swept=others.swept | stream, stream=stream)
