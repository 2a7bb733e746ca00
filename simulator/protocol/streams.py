"""The streaming port: each subscription is a connection that names a stream and then only reads."""

import asyncio
import struct
from collections import deque
from typing import cast

from simulator.world.geometry import Pose

EPISODE_STREAM = 1
"""A sensor's stream has the sensor's actor id. Id 1 is the first spectator's, so it is free."""

_HEADER = struct.Struct("<IQQd6f")
_BACKLOG_MESSAGES = 64
_SLOW_READER_BYTES = 64 * 2**20


def message(sensor_type: int, frame: int, elapsed: float, pose: Pose, payload: bytes) -> bytes:
    return _HEADER.pack(_HEADER.size - 4 + len(payload), sensor_type, frame, elapsed, *pose) + payload


class Streams:
    def __init__(self) -> None:
        self._subscribers: dict[int, list[asyncio.Transport]] = {}
        self._backlogs: dict[int, deque[bytes]] = {}

    def begin_episode(self) -> None:
        """A new subscriber to the episode stream gets the latest state, but never one of an earlier episode."""
        self._backlogs = {EPISODE_STREAM: deque(maxlen=1)}

    def expect(self, stream: int) -> None:
        """`listen()` returns before its connection exists, so keep what is sent until it does."""
        if stream != EPISODE_STREAM:
            self._backlogs[stream] = deque(maxlen=_BACKLOG_MESSAGES)

    def forget(self, stream: int) -> None:
        """Connections stay open and silent: a client whose stream is closed reconnects without pause."""
        self._backlogs.pop(stream, None)

    def send(self, stream: int, data: bytes) -> None:
        if stream in self._backlogs:
            self._backlogs[stream].append(data)
        for transport in self._subscribers.get(stream, ()):
            if not transport.is_closing() and transport.get_write_buffer_size() < _SLOW_READER_BYTES:
                transport.write(data)

    def subscribe(self, stream: int, transport: asyncio.Transport) -> None:
        self._subscribers.setdefault(stream, []).append(transport)
        transport.write(b"".join(self._backlogs.get(stream, ())))
        if stream != EPISODE_STREAM:
            self.forget(stream)

    def unsubscribe(self, stream: int, transport: asyncio.Transport) -> None:
        self._subscribers[stream].remove(transport)
        if not self._subscribers[stream]:
            del self._subscribers[stream]


class StreamConnection(asyncio.Protocol):
    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._received = b""
        self._stream: int | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._received += data
        if len(self._received) > 4:
            self._transport.abort()
        elif len(self._received) == 4:
            self._stream = int.from_bytes(self._received, "little")
            self._streams.subscribe(self._stream, self._transport)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._stream is not None:
            self._streams.unsubscribe(self._stream, self._transport)
