"""The call port: MessagePack-RPC, with CARLA's envelope around each result."""

import asyncio
from collections.abc import Callable, Mapping
from typing import NamedTuple, cast

import msgpack

from simulator.errors import Refusal
from simulator.protocol.reordering import Reordering, UnawaitedCalls
from simulator.protocol.structs import Wire

MAX_REQUEST_MIB = 16


class Bare(NamedTuple):
    """A result that goes out without an envelope."""

    value: Wire


def enveloped(function: Callable[..., Wire], arguments: Wire) -> Wire:
    """Calls the function. A request that is refused or malformed fails that call alone."""
    try:
        result = function(*arguments)
    except Refusal as refusal:
        return [[0, [str(refusal)]]]
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        return [[0, [f"malformed arguments: {error}"]]]
    if isinstance(result, Bare):
        return result.value
    return [[False]] if result is None else [[1, result]]


class RpcConnection(asyncio.Protocol):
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
        self._transport.write(b"".join(self._answer(*request) for request in requests))

    def _answer(self, number: int, name: str, is_awaited: bool, arguments: Wire) -> bytes:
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
