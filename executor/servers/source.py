"""What all kinds of server have in common, and how one is asked whether it answers, without the client library."""

import abc
import contextlib
import socket
from collections.abc import Callable
from dataclasses import dataclass

import msgpack

from executor.errors import ServerError
from executor.processes.child import Child
from executor.processes.countdown import Countdown
from executor.processes.output_log import OutputLog
from executor.servers.gpus import Gpu

_CONNECT_S = 5.0
"""A server gets this long to accept a connection."""
_POLL_S = 0.2
"""A wait for a server's answer is broken this often, to call `while_waiting`."""
_LONGEST_ANSWER_BYTES = 2**12
"""A server's answer is read in pieces of this size. One that overflows two of them is not CARLA's."""
_VERSION_CALL = msgpack.packb([0, 0, "version", [[False]]])
"""The msgpack-RPC request for a server's version."""


@dataclass(frozen=True)
class RunningServer:
    """A server that has answered, and the means to notice its death."""

    host: str
    port: int
    tripwire: socket.socket
    """An idle connection to the server, which turns readable once that has died."""
    child: Child | None = None
    """The server's process, if it is ours."""
    leases: tuple[int, ...] = ()
    """File descriptors for a client's process to inherit."""
    verify: Callable[[], None] = lambda: None
    """Raises if the server is not on its GPU. That shows only once a client has got the world, and it renders."""
    outside_pids: frozenset[int] = frozenset()
    """The ids of the server's processes that do not descend from `child`, as in a Docker container."""


@dataclass(frozen=True)
class Boot:
    """What a source needs to start one server."""

    held: contextlib.ExitStack
    """Closing this stack stops the server, or hands it back."""
    within_s: float
    output: OutputLog
    gpu: Gpu | None = None
    is_first: bool = True
    """Whether no server has run in this place yet."""
    check_stop: Callable[[], None] = lambda: None
    """Raises `Interrupted` if the run is stopping."""
    meanwhile: Callable[[], None] = lambda: None
    """Does other work once a server has been launched, before it is waited for."""

    def countdown(self, complaint: str) -> Callable[[], None]:
        """Returns a function to call while waiting, which raises when the time is up or the run is stopping."""
        countdown = Countdown(self.within_s)

        def check() -> None:
            self.check_stop()
            if countdown.is_over():
                raise ServerError(f"{complaint} within {self.within_s:g} s (--boot-timeout)")

        return check


class ServerSource(abc.ABC):
    """A way for one worker to get a server, again and again."""

    boot_tries = 6
    """A worker gives up after this many servers in a row have failed."""

    @abc.abstractmethod
    def start(self, boot: Boot) -> RunningServer:
        """Returns a server that answers, or raises `ServerError`."""

    def client_environment(self) -> dict[str, str]:
        """Returns the variables that a worker needs for this kind of server."""
        return {}


def greet(host: str, port: int, while_waiting: Callable[[], None]) -> socket.socket:
    """Returns a connection on which a server has answered. Left idle, it turns readable when that server dies."""
    connection = socket.create_connection((host, port), _CONNECT_S)
    try:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.settimeout(_POLL_S)
        connection.sendall(_VERSION_CALL)
        _await_answer(connection, while_waiting)
    except BaseException:
        connection.close()
        raise
    return connection


def _await_answer(connection: socket.socket, while_waiting: Callable[[], None]) -> None:
    """Waits for the answer to `_VERSION_CALL`, and raises `ConnectionError` if anything else comes."""
    answers = msgpack.Unpacker(max_buffer_size=2 * _LONGEST_ANSWER_BYTES)
    while True:
        while_waiting()
        try:
            data = connection.recv(_LONGEST_ANSWER_BYTES)
            if not data:
                raise ConnectionError("it closed the connection")
            answers.feed(data)
            answer = answers.unpack()
            if isinstance(answer, list) and answer[:2] == [1, 0]:
                return
            raise ValueError("not an answer to our call")
        except (TimeoutError, msgpack.OutOfData):
            continue
        except (ValueError, msgpack.UnpackException):
            raise ConnectionError("something other than CARLA answers there") from None
