"""The kinds of server that a run can use."""

import contextlib
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from executor.errors import ServerError
from executor.processes import Child
from recorder import InputError

DEFAULT_PORT = 2000
_CONNECT_S = 5.0


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    child: Child | None = None
    """The server's process, if it is ours."""


class Server(Protocol):
    def running(self) -> contextlib.AbstractContextManager[Address]: ...


@dataclass(frozen=True)
class Borrowed:
    """One that somebody else started, and that is still running afterwards."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Borrowed":
        host, colon, port = text.partition(":")
        if not host or (colon and not (port.isdecimal() and 0 < int(port) < 65535)):
            raise InputError(f"--server {text}: expected HOST:PORT, such as localhost:{DEFAULT_PORT}")
        return cls(host, int(port or DEFAULT_PORT))

    @contextlib.contextmanager
    def running(self) -> Iterator[Address]:
        try:
            # The client library takes IPv4 only, and would wait out its time-out on a refused connection.
            address = socket.gethostbyname(self.host)
            socket.create_connection((address, self.port), _CONNECT_S).close()
        except (OSError, UnicodeError) as error:
            raise ServerError(f"cannot reach a server at {self.host}:{self.port}: {error}") from None
        yield Address(address, self.port)


@dataclass(frozen=True)
class Embedded:
    """Tachograph's own, on a free pair of loopback ports."""

    maps: Path | None = None

    @contextlib.contextmanager
    def running(self) -> Iterator[Address]:
        child = Child("simulator.server:serve_as_child", self.maps)
        try:
            try:
                port = child.pipe.recv()
            except EOFError:
                raise ServerError(f"the embedded server {child.fate()} while starting") from None
            if isinstance(port, str):
                raise InputError(port)
            yield Address("127.0.0.1", port, child)
        finally:
            child.stop()
