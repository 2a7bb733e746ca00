"""The streaming port: each subscription is a connection that names a stream and then only reads."""

import asyncio
import struct
from collections import deque
from typing import cast

from simulator.world.geometry import Pose

EPISODE_STREAM = 1
"""A sensor's stream has the sensor's actor id. Id 1 is the first spectator's, so it is free."""

Message = tuple[bytes, bytes | memoryview]
"""Header and payload. They stay apart, so that an image is not copied."""

_HEADER = struct.Struct("<IQQd6f")
_CHUNK_BYTES = 2**19
"""The transport copies whatever the socket does not take at once, so it is given an image piece by piece."""
_BACKLOG_MESSAGES = 64
"""The most that is kept for a subscriber that has not connected yet, or reads too slowly. The oldest are dropped."""


def message(sensor_type: int, frame: int, elapsed: float, pose: Pose, payload: bytes | memoryview) -> Message:
    return _HEADER.pack(_HEADER.size - 4 + len(payload), sensor_type, frame, elapsed, *pose), payload


class Streams:
    def __init__(self) -> None:
        self._subscribers: dict[int, list[StreamConnection]] = {}
        self._backlogs: dict[int, deque[Message]] = {}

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

    def is_heard(self, stream: int) -> bool:
        return stream in self._subscribers or stream in self._backlogs

    def send(self, stream: int, data: Message) -> None:
        if stream in self._backlogs:
            self._backlogs[stream].append(data)
        for subscriber in self._subscribers.get(stream, ()):
            subscriber.send(data)

    def subscribe(self, stream: int, subscriber: "StreamConnection") -> None:
        self._subscribers.setdefault(stream, []).append(subscriber)
        for data in self._backlogs.get(stream, ()):
            subscriber.send(data)
        if stream != EPISODE_STREAM:
            self.forget(stream)

    def unsubscribe(self, stream: int, subscriber: "StreamConnection") -> None:
        self._subscribers[stream].remove(subscriber)
        if not self._subscribers[stream]:
            del self._subscribers[stream]


class StreamConnection(asyncio.Protocol):
    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._received = b""
        self._stream: int | None = None
        self._unsent: deque[Message] = deque(maxlen=_BACKLOG_MESSAGES)
        self._rest = memoryview(b"")
        """Of the message that is going out."""
        self._is_full = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._received += data
        if len(self._received) > 4:
            self._transport.abort()
        elif len(self._received) == 4:
            self._stream = int.from_bytes(self._received, "little")
            self._streams.subscribe(self._stream, self)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._stream is not None:
            self._streams.unsubscribe(self._stream, self)

    def send(self, data: Message) -> None:
        self._unsent.append(data)
        self._flush()

    def pause_writing(self) -> None:
        self._is_full = True

    def resume_writing(self) -> None:
        self._is_full = False
        self._flush()

    def _flush(self) -> None:
        while (self._rest or self._unsent) and not self._is_full and not self._transport.is_closing():
            header, payload = (b"", self._rest) if self._rest else self._unsent.popleft()
            chunk, self._rest = memoryview(payload)[:_CHUNK_BYTES], memoryview(payload)[_CHUNK_BYTES:]
            self._transport.write(header + chunk if header else chunk)
