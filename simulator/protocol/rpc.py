"""Serves the call port: MessagePack-RPC, with CARLA's envelope around each result and its reordering of calls."""

import asyncio
import random
from collections.abc import Callable, Mapping
from typing import NamedTuple, cast

import msgpack

from simulator.errors import Refusal
from simulator.protocol.structs import Wire

MAX_REQUEST_MIB = 16
"""A connection that sends a larger request is closed."""


class Bare(NamedTuple):
    """A bare result goes out without an envelope."""

    value: Wire


def enveloped(function: Callable[..., Wire], arguments: Wire) -> Wire:
    """Calls the function, and returns its result or its error in CARLA's envelope.

    A request that is refused or malformed fails that call alone.
    """
    try:
        result = function(*arguments)
    except Refusal as refusal:
        return [[0, [str(refusal)]]]
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        return [[0, [f"malformed arguments: {error}"]]]
    if isinstance(result, Bare):
        return result.value
    return [[False]] if result is None else [[1, result]]


class Reordering(NamedTuple):
    """A reordering says how often, and for how long, calls that a client does not wait for are held back."""

    chance: float
    """An unawaited call is held back with this probability."""
    longest_hold_s: float


REORDERINGS = {
    "never": Reordering(0.0, 0.0),
    # As measured on CARLA's RPC library with four worker threads.
    "sometimes": Reordering(0.01, 0.002),
    "always": Reordering(1.0, 0.05),
}


class UnawaitedCalls:
    """Lets later calls on one connection overtake those that the client does not wait for.

    CARLA hands each call to any free worker thread, and only that thread queues it for the game. Here a held call runs
    after the next awaited call, or when its time is up.
    """

    def __init__(self, reordering: Reordering) -> None:
        self._reordering = reordering
        self._rng = random.Random(0)
        self._held: list[Callable[[], object]] = []
        self._timer: asyncio.TimerHandle | None = None

    def submit(self, call: Callable[[], object]) -> None:
        """Runs a call at once or, by chance, holds it back."""
        if self._rng.random() >= self._reordering.chance:
            call()
            return
        self._held.append(call)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._reordering.longest_hold_s, self.release)

    def release(self) -> None:
        """Runs the held calls, the latest first."""
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._held:
            call = self._held.pop()
            call()


class RpcConnection(asyncio.Protocol):
    """Reads one client's calls from its connection, and answers each with the function of that name."""

    def __init__(self, functions: Mapping[str, Callable[..., Wire]], reordering: Reordering) -> None:
        self._functions = functions
        self._unawaited = UnawaitedCalls(reordering)
        self._requests = msgpack.Unpacker(max_buffer_size=MAX_REQUEST_MIB * 2**20, max_array_len=2**17)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        try:
            self._requests.feed(data)
            requests = [
                (number, str(name), metadata != [True], arguments)
                for _, number, name, (metadata, *arguments) in self._requests
            ]
        except (msgpack.UnpackException, ValueError, TypeError):
            self._transport.abort()
            return
        # Calls that the client does not wait for are answered too, or its socket stalls on delayed ACKs.
        answers = [self._answer(*request) for request in requests]
        self._transport.write(b"".join(answers))

    def _answer(self, number: int, name: str, is_awaited: bool, arguments: Wire) -> bytes:
        """Carries out or submits one call, and returns the packed response."""
        function = self._functions.get(name)
        if function is None:
            return bytes(msgpack.packb([1, number, f"the embedded server has no function {name}", None]))
        result = None
        if is_awaited:
            result = enveloped(function, arguments)
            self._unawaited.release()
        else:
            self._unawaited.submit(lambda: enveloped(function, arguments))
        return bytes(msgpack.packb([1, number, None, result]))
