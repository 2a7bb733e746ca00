"""A server that somebody else started, and that is still running afterwards."""

import socket
import time
from dataclasses import dataclass

from executor.errors import ServerError
from executor.processes.countdown import Countdown
from executor.servers.leases import lease
from executor.servers.probe import greet
from executor.servers.source import Boot, RunningServer, ServerSource
from recorder import InputError

DEFAULT_PORT = 2000

_POLL_S = 0.2
_HANDING_BACK_S = 20.0
"""The worker of a run that was just killed may still be restoring the server."""


@dataclass(frozen=True)
class Borrowed(ServerSource):
    host: str
    port: int

    boot_tries = 1

    @classmethod
    def parse(cls, text: str) -> "Borrowed":
        host, colon, port = text.partition(":")
        if not host or (colon and not (port.isdecimal() and 0 < int(port) < 65535)):
            raise InputError(f"--server {text}: expected HOST:PORT, such as localhost:{DEFAULT_PORT}")
        return cls(host, int(port or DEFAULT_PORT))

    def start(self, boot: Boot) -> RunningServer:
        """One that has died is given the boot deadline to come back, since its owner may restart it."""
        check = boot.countdown(f"no CARLA server answers at {self.host}:{self.port}")
        while True:
            try:
                address = socket.gethostbyname(self.host)  # the client library takes IPv4 only
                tripwire = boot.held.enter_context(greet(address, self.port, check))
                return RunningServer(address, self.port, tripwire, leases=(self._claim(address, boot),))
            except (OSError, UnicodeError) as error:
                if boot.is_first:
                    raise ServerError(f"cannot reach a server at {self.host}:{self.port}: {error}") from None
            check()
            time.sleep(_POLL_S)

    def _claim(self, address: str, boot: Boot) -> int:
        countdown = Countdown(min(_HANDING_BACK_S, boot.within_s))
        while (holder := lease(f"server {address}:{self.port}")) is None:
            boot.check_stop()
            if countdown.is_over():
                raise ServerError(f"another run is using the server at {self.host}:{self.port}")
            time.sleep(_POLL_S)
        return boot.held.enter_context(holder).fileno()
