"""What all kinds of server have in common."""

import abc
import contextlib
import socket
from collections.abc import Callable
from dataclasses import dataclass

from executor.errors import ServerError
from executor.processes.child import Child
from executor.processes.countdown import Countdown
from executor.processes.output_log import OutputLog
from executor.servers.gpus import Gpu


@dataclass(frozen=True)
class RunningServer:
    host: str
    port: int
    tripwire: socket.socket
    """Readable once the server has died."""
    child: Child | None = None
    """The server's process, if it is ours."""
    leases: tuple[int, ...] = ()
    """File descriptors for a client's process to inherit."""
    verify: Callable[[], None] = lambda: None
    """Raises if it is not on its GPU. Call it once a client has got the world, by when the server renders."""


@dataclass(frozen=True)
class Boot:
    held: contextlib.ExitStack
    """Closing it stops the server, or hands it back."""
    within_s: float
    output: OutputLog
    gpu: Gpu | None = None
    is_first: bool = True
    """Whether no server has run in this place yet."""
    check_stop: Callable[[], None] = lambda: None
    meanwhile: Callable[[], None] = lambda: None
    """Called once a server has been launched, before it is waited for."""

    def countdown(self, complaint: str) -> Callable[[], None]:
        """A function to call while waiting. It raises when the time is up, or the run is stopping."""
        countdown = Countdown(self.within_s)

        def check() -> None:
            self.check_stop()
            if countdown.is_over():
                raise ServerError(f"{complaint} within {self.within_s:g} s (--boot-timeout)")

        return check


class ServerSource(abc.ABC):
    boot_tries = 6
    """In a row, before a worker gives up."""

    @abc.abstractmethod
    def start(self, boot: Boot) -> RunningServer: ...

    def client_environment(self) -> dict[str, str]:
        return {}
