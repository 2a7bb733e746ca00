"""A server that somebody else started, and that is still running afterwards."""

import socket
import time
from dataclasses import dataclass

from executor.errors import ServerError
from executor.processes.countdown import Countdown
from executor.servers.leases import lease
from executor.servers.source import Boot, RunningServer, ServerSource, greet
from recorder import InputError

DEFAULT_PORT = 2000
"""CARLA listens on this port unless it is told otherwise."""

_POLL_S = 0.2
"""A server that is away or in use is tried again this often."""
_HANDING_BACK_S = 20.0
"""A server that is in use is awaited this long, since a killed run's worker may still be restoring it."""


@dataclass(frozen=True)
class Borrowed(ServerSource):
    """A running server that `--server` names. Only one run on this host may use it at a time."""

    host: str
    port: int

    boot_tries = 1

    @classmethod
    def parse(cls, text: str) -> "Borrowed":
        """Returns the server at `HOST:PORT`, or at `HOST` and the default port."""
        host, colon, port = text.partition(":")
        if not host or (colon and not (port.isdecimal() and 0 < int(port) < 65535)):
            raise InputError(f"--server {text}: expected HOST:PORT, such as localhost:{DEFAULT_PORT}")
        return cls(host, int(port or DEFAULT_PORT))

    def start(self, boot: Boot) -> RunningServer:
        """Reaches the server and claims it.

        One that has died is given the boot deadline to come back, since its owner may restart it.
        """
        check = boot.countdown(f"no CARLA server answers at {self.host}:{self.port}")
        while True:
            try:
                address = socket.gethostbyname(self.host)  # the client library takes IPv4 only
                tripwire = boot.held.enter_context(greet(address, self.port, check))
                claim = self._claim(address, boot)
                return RunningServer(address, self.port, tripwire, leases=(claim,))
            except (OSError, UnicodeError) as error:
                if boot.is_first:
                    raise ServerError(f"cannot reach a server at {self.host}:{self.port}: {error}") from None
            check()
            time.sleep(_POLL_S)

    def _claim(self, address: str, boot: Boot) -> int:
        """Leases the server against other runs on this host, and returns the lease's file descriptor."""
        countdown = Countdown(min(_HANDING_BACK_S, boot.within_s))
        while (holder := lease(f"server {address}:{self.port}")) is None:
            boot.check_stop()
            if countdown.is_over():
                raise ServerError(f"another run is using the server at {self.host}:{self.port}")
            time.sleep(_POLL_S)
        return boot.held.enter_context(holder).fileno()
