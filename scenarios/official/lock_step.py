"""Makes the official code's building thread take turns with the tick thread.

Officially, distant scenarios are built on a thread that runs freely and waits for the world's ticks.
"""

import threading
from collections.abc import Callable
from typing import Any

import carla

from scenarios.stage.stage import Stage


class LockStepWorld:
    """The official code is given this object as its world. All but ticking and waiting goes to the real one."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._builders_turn = threading.Semaphore(0)
        self._our_turn = threading.Semaphore(0)
        self._error: Exception | None = None
        self.is_busy = False
        """The building thread has work that it has not finished."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stage.world, name)

    def tick(self, *_timeout: float) -> int:
        """Steps the world through the stage, once the calls made so far have arrived."""
        self._stage.actor_manager.await_calls()
        return self._stage.tick()

    def wait_for_tick(self, *_timeout: float) -> carla.WorldSnapshot:
        """Hands the turn from the building thread to the tick thread, and returns at the next `take_turn`."""
        if threading.current_thread() is threading.main_thread():
            raise RuntimeError("a scenario waited for a tick on the thread that makes them")
        self._our_turn.release()
        self._builders_turn.acquire()
        return self._stage.world.get_snapshot()

    def begin(self, work: Callable[[], None]) -> None:
        """Puts the work on a new building thread, which starts on it at the next `take_turn`."""

        def run() -> None:
            self._builders_turn.acquire()
            try:
                work()
            except Exception as error:
                self._error = error
            self.is_busy = False
            self._our_turn.release()

        self.is_busy = True
        threading.Thread(target=run, daemon=True).start()

    def take_turn(self) -> None:
        """Lets the work go on until it waits for a tick or ends, and raises any error that it met."""
        if self.is_busy:
            self._builders_turn.release()
            self._our_turn.acquire()
        if self._error:
            raise self._error
