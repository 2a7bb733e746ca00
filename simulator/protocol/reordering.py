"""Lets later calls overtake those that a client does not wait for.

CARLA hands each call to any free worker thread, and only that thread queues it for the game.
"""

import asyncio
import random
from collections.abc import Callable
from typing import NamedTuple


class Reordering(NamedTuple):
    chance: float
    """That an unawaited call is held back."""
    longest_hold_s: float


REORDERINGS = {
    "never": Reordering(0.0, 0.0),
    # As measured on CARLA's RPC library with four worker threads.
    "sometimes": Reordering(0.01, 0.002),
    "always": Reordering(1.0, 0.05),
}


class UnawaitedCalls:
    """Those of one connection. A held call runs after the next awaited call, or when its time is up."""

    def __init__(self, reordering: Reordering) -> None:
        self._reordering = reordering
        self._rng = random.Random(0)
        self._held: list[Callable[[], object]] = []
        self._timer: asyncio.TimerHandle | None = None

    def submit(self, call: Callable[[], object]) -> None:
        if self._rng.random() >= self._reordering.chance:
            call()
            return
        self._held.append(call)
        self._timer = self._timer or asyncio.get_running_loop().call_later(
            self._reordering.longest_hold_s, self.release
        )

    def release(self) -> None:
        """Runs the held calls, the latest first."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._held:
            self._held.pop()()
