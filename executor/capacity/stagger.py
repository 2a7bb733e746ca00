"""Keeps Unreal servers from booting at the same moment, which can crash them or time their towns out."""

import threading

STAGGER_S = 10.0
"""A server boots no sooner than this after the one before on its GPU, unless that one is up by then."""


class Stagger:
    """Gives out the turns to boot on one GPU. It reads no clock, so a modelled host can run it."""

    def __init__(self, seconds: float = STAGGER_S) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._booting: object = None
        self._since = 0.0

    def admits(self, worker: object, now: float) -> bool:
        """Returns whether that worker may boot its server now. If so, the turn is its own."""
        with self._lock:
            if self._booting is not None and now < self._since + self._seconds:
                return False
            self._booting = worker
            self._since = now
            return True

    def booted(self, worker: object) -> None:
        """Notes that the worker's server is up, or has failed."""
        with self._lock:
            if self._booting is worker:
                self._booting = None
