"""Wakes a Traffic Manager that has lost a signal, and would otherwise keep `tick()` from ever returning.

In each tick, the ticking thread signals the manager's thread to start a step, and waits for the signal that ends it.
CARLA sends both without holding their mutex. So either is lost if its receiver is just falling asleep.
"""

import contextlib
import socket
import threading
from collections.abc import Collection, Iterator
from typing import NamedTuple

import carla
import msgpack
import psutil

PATIENCE_S = 1.0
"""Nothing must move for this long, both before the server is asked and after. A step takes milliseconds."""
_ANSWER_S = 30.0
"""The manager's port gets this long to answer, which is ample on a busy host."""
_REQUEST = 0
"""A call in MessagePack-RPC begins with this number."""


class _Tick(NamedTuple):
    """A tick is under way in this thread, and began after this frame."""

    thread: int
    frame_before: int


class _Standstill(NamedTuple):
    """A tick's frame has arrived, and both its thread and the manager's are asleep."""

    tick: _Tick
    frame: int
    context_switches: tuple[int, ...]
    """Each thread has been taken off its core this often. The count grows if the thread has run and slept again."""


class Watchdog:
    """Watches one Traffic Manager from a thread of its own. `threads` are the system's ids of the manager's threads."""

    def __init__(self, world: carla.World, port: int, threads: Collection[int]) -> None:
        self._world = world
        self._port = port
        self._threads = threads
        self._tick: _Tick | None = None
        self._waking = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_watch, daemon=True).start()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Guards the ticks that the calling thread makes inside the block."""
        self._tick = _Tick(threading.get_native_id(), self._world.get_snapshot().frame)
        try:
            yield
        finally:
            # No further tick may begin until the manager is back in synchronous mode.
            with self._waking:
                self._tick = None

    def close(self) -> None:
        """Ends the watch."""
        self._closed.set()

    def is_stuck(self) -> bool:
        """Watches for a moment, and returns whether the manager and the ticking thread are waiting for each other.

        Waking a manager that is only slow, or is waiting for the server, would put it a step out of phase.
        """
        first = self._standstill()
        if first is None or not self._lasts(first):
            return False
        try:
            # A real server answers this call on its game thread, so it has then answered the manager's calls too.
            self._world.get_settings()
        except RuntimeError:
            return False
        return self._lasts(first)

    def wake(self) -> None:
        """Repeats the start signal, by switching the manager's synchronous mode off and on through its port.

        The Python method for that needs a mutex which `tick()` holds. The calls go in one packet, so that the mode is
        on again before the manager has finished its step.
        """
        calls = [[_REQUEST, 0, "set_synchronous_mode", [False]], [_REQUEST, 1, "set_synchronous_mode", [True]]]
        with self._waking, socket.create_connection(("127.0.0.1", self._port), _ANSWER_S) as connection:
            connection.sendall(b"".join(msgpack.packb(call) for call in calls))
            with connection.makefile("rb", buffering=0) as stream:
                answers = msgpack.Unpacker(stream)
                for _ in calls:
                    _, _, error, _ = answers.unpack()
                    if error is not None:
                        raise ConnectionError(f"it answered {error!r}")

    def _keep_watch(self) -> None:
        """Wakes the manager whenever it is stuck, and says so in the client's log."""
        while not self._closed.wait(PATIENCE_S):
            if not self.is_stuck():
                continue
            frame = self._world.get_snapshot().frame
            try:
                self.wake()
            except (OSError, msgpack.UnpackException) as error:
                print(f"The Traffic Manager could not be woken on frame {frame}: {error!r}", flush=True)
            else:
                print(
                    f"The Traffic Manager was stuck on frame {frame}, and has been woken. It may have made a second "
                    "step on that frame, so the traffic may differ if this drive is repeated.",
                    flush=True,
                )

    def _lasts(self, standstill: _Standstill) -> bool:
        """Waits, and returns whether nothing has moved meanwhile."""
        is_closed = self._closed.wait(PATIENCE_S)
        return not is_closed and self._standstill() == standstill

    def _standstill(self) -> _Standstill | None:
        """Returns what stands still, or None if no tick is under way, its frame is still to come, or a thread runs."""
        tick = self._tick
        if tick is None:
            return None
        frame = self._world.get_snapshot().frame
        if frame == tick.frame_before:
            return None
        context_switches = []
        for thread_id in tick.thread, *self._threads:
            # A thread that has ended has no part in a hang.
            with contextlib.suppress(psutil.NoSuchProcess):
                thread = psutil.Process(thread_id)
                if thread.status() != psutil.STATUS_SLEEPING:
                    return None
                context_switches.append(sum(thread.num_ctx_switches()))
        return _Standstill(tick, frame, tuple(context_switches))
