"""Decides when a frame's messages go out."""

import asyncio
import random
import time

from simulator.protocol.streams import EPISODE_STREAM, Message, Streams

_LONGEST_HOLD_S = 0.02
"""A frame waits no longer than this for a Traffic Manager to finish its step."""
_FALLING_ASLEEP_S = 0.001
"""A frame waits this much longer after a Traffic Manager's last call."""


class Outbox:
    """Holds a frame's messages back while a client's Traffic Manager is at work, and can delay those of sensors.

    A Traffic Manager misses its wake-up call, for good, if a frame arrives as it is falling asleep. Unreal is too slow
    for that. Here a frame waits for the last call of the manager's step, and a moment more.
    """

    def __init__(self, streams: Streams, sensor_delay_s: float) -> None:
        self._streams = streams
        self._sensor_delay_s = sensor_delay_s
        self._rng = random.Random(0)
        self._waiting: list[tuple[int, Message]] = []
        self._manager_works = False
        self._not_before = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self.is_heard = streams.is_heard

    def begin_episode(self) -> None:
        """Drops the messages of the town that was loaded before."""
        self._waiting.clear()
        self._streams.begin_episode()

    def traffic_manager_works(self) -> None:
        """Notes that a Traffic Manager has begun a step."""
        self._manager_works = True

    def traffic_manager_rests(self) -> None:
        """Notes that a Traffic Manager has ended its step, so that the waiting messages go out in a moment."""
        if self._manager_works:
            self._manager_works = False
            self._not_before = time.monotonic() + _FALLING_ASLEEP_S
            self.post([])

    def post(self, messages: list[tuple[int, Message]]) -> None:
        """Sends messages, each with its stream, now or as soon as that is safe for a Traffic Manager."""
        self._waiting += messages
        if self._timer:
            self._timer.cancel()
        hold_s = _LONGEST_HOLD_S if self._manager_works else self._not_before - time.monotonic()
        if self._waiting and hold_s > 0:
            self._timer = asyncio.get_running_loop().call_later(hold_s, self._send)
        else:
            self._send()

    def _send(self) -> None:
        for stream, data in self._waiting:
            self._manager_works = False
            if self._sensor_delay_s and stream != EPISODE_STREAM:
                delay_s = self._rng.uniform(0, self._sensor_delay_s)
                asyncio.get_running_loop().call_later(delay_s, self._streams.send, stream, data)
            else:
                self._streams.send(stream, data)
        self._waiting.clear()
