"""Officially, distant scenarios are built on a thread that waits for the world's ticks. Here the two take turns."""

import threading
from collections.abc import Callable
from typing import Any

import carla

from scenarios.stage.stage import Stage


class LockStepWorld:
    """The world, as the official code is given it."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._its_turn, self._our_turn = threading.Semaphore(0), threading.Semaphore(0)
        self._error: Exception | None = None
        self.is_busy = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stage.world, name)

    def tick(self, *_timeout: float) -> int:
        self._stage.actor_manager.await_calls()
        return self._stage.tick()

    def wait_for_tick(self, *_timeout: float) -> carla.WorldSnapshot:
        if threading.current_thread() is threading.main_thread():
            raise RuntimeError("a scenario waited for a tick on the thread that makes them")
        self._our_turn.release()
        self._its_turn.acquire()
        return self._stage.world.get_snapshot()

    def begin(self, work: Callable[[], None]) -> None:
        def run() -> None:
            self._its_turn.acquire()
            try:
                work()
            except Exception as error:
                self._error = error
            self.is_busy = False
            self._our_turn.release()

        self.is_busy = True
        threading.Thread(target=run, daemon=True).start()

    def take_turn(self) -> None:
        """Lets the work go on until it waits for a tick, or ends."""
        if self.is_busy:
            self._its_turn.release()
            self._our_turn.acquire()
        if self._error:
            raise self._error
