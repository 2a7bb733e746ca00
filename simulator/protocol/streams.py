"""Serves the streaming port, where each subscription is a connection that names a stream and then only reads."""

import asyncio
import struct
from collections import deque
from collections.abc import Sequence
from typing import cast

from simulator.world.geometry import Pose

EPISODE_STREAM = 1
"""The episode state goes out on this stream.

A sensor's stream has the sensor's actor id. Id 1 is the first spectator's, so it is free.
"""

Message = tuple[bytes, bytes | memoryview]
"""A message is its header and its payload. They stay apart, so that an image is not copied."""

_HEADER = struct.Struct("<IQQd6f")
"""A header has the length of what follows, the sensor's type id, the frame, the time and the sensor's pose."""
_CHUNK_BYTES = 2**19
"""The transport copies whatever the socket does not take at once, so it is given an image piece by piece."""
_BACKLOG_MESSAGES = 64
"""No more is kept for a subscriber that has yet to connect, or reads too slowly. The oldest are dropped."""
_STREAM_ID_BYTES = 4
"""A subscriber sends the id of its stream in this many bytes, and nothing else."""


def message(sensor_type: int, frame: int, elapsed: float, pose: Pose, payload: bytes | memoryview) -> Message:
    return _header(sensor_type, frame, elapsed, pose, len(payload)), payload


def state_message(sensor_type: int, frame: int, elapsed: float, parts: Sequence[bytes | memoryview]) -> Message:
    """Returns the episode state's message in one piece, which every client is then sent without another copy."""
    header = _header(sensor_type, frame, elapsed, Pose(), sum(map(len, parts)))
    return b"", b"".join([header, *parts])


def _header(sensor_type: int, frame: int, elapsed: float, pose: Pose, payload_bytes: int) -> bytes:
    return _HEADER.pack(_HEADER.size - 4 + payload_bytes, sensor_type, frame, elapsed, *pose)


class Streams:
    """Passes each stream's messages to its subscribers, and keeps a backlog for one that is about to connect."""

    def __init__(self) -> None:
        self._subscribers: dict[int, list[StreamConnection]] = {}
        self._backlogs: dict[int, deque[Message]] = {}

    def begin_episode(self) -> None:
        """Drops all backlogs, so that a new subscriber gets the latest state but never one of an earlier episode."""
        self._backlogs = {EPISODE_STREAM: deque(maxlen=1)}

    def expect(self, stream: int) -> None:
        """Starts a backlog for a stream, since a client's `listen()` returns before its connection exists."""
        if stream != EPISODE_STREAM:
            self._backlogs[stream] = deque(maxlen=_BACKLOG_MESSAGES)

    def forget(self, stream: int) -> None:
        """Drops a stream's backlog. Its connections stay open, or their clients would reconnect without pause."""
        self._backlogs.pop(stream, None)

    def is_heard(self, stream: int) -> bool:
        """Returns whether a stream has a subscriber, or expects one."""
        return stream in self._subscribers or stream in self._backlogs

    def send(self, stream: int, data: Message) -> None:
        if stream in self._backlogs:
            self._backlogs[stream].append(data)
        for subscriber in self._subscribers.get(stream, ()):
            subscriber.send(data)

    def subscribe(self, stream: int, subscriber: "StreamConnection") -> None:
        """Adds a subscriber to a stream, and sends it the stream's backlog."""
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
    """Writes one stream's messages to one subscriber, as fast as the subscriber reads them."""

    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._received = b""
        self._stream: int | None = None
        self._unsent: deque[Message] = deque(maxlen=_BACKLOG_MESSAGES)
        self._rest = memoryview(b"")
        """This part of the message that is going out has yet to be written."""
        self._is_full = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._received += data
        if len(self._received) > _STREAM_ID_BYTES:
            self._transport.abort()
        elif len(self._received) == _STREAM_ID_BYTES:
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
        """Writes the unsent messages, chunk by chunk, until the transport is full."""
        while (self._rest or self._unsent) and not self._is_full and not self._transport.is_closing():
            data: Message = (b"", self._rest)
            if not self._rest:
                data = self._unsent.popleft()
            header, payload = data
            chunk = memoryview(payload)[:_CHUNK_BYTES]
            self._rest = memoryview(payload)[_CHUNK_BYTES:]
            self._transport.write(header + chunk if header else chunk)
