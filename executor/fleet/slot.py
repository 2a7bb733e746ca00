"""A server and the worker that drives on it, as the supervisor sees them."""

import contextlib
from collections.abc import Callable, Iterator
from multiprocessing.connection import wait
from typing import Any

from executor.errors import ServerError
from executor.processes import Child
from executor.servers import Address, Server
from recorder.attempt import ServerInfo


class Slot:
    def __init__(self, address: Address, worker: Child) -> None:
        self._server = address.child
        self.worker = worker
        self.info: ServerInfo = self._reply(None)

    def call(self, method: str, *arguments: Any, on_progress: Callable[[float], None] | None = None) -> Any:
        """Runs a method of the worker, and raises what it raises."""
        with contextlib.suppress(ConnectionError):  # a dead worker is reported below
            self.worker.pipe.send((method, arguments))
        return self._reply(on_progress)

    def _reply(self, on_progress: Callable[[float], None] | None) -> Any:
        watched = [self._server.process.sentinel] if self._server else []
        while True:
            if self.worker.pipe not in wait([self.worker.pipe, *watched]) and self._server:
                # The client would only wait out its time-out.
                self.worker.process.kill()
                raise ServerError(f"the server {self._server.fate()}")
            try:
                kind, value = self.worker.pipe.recv()
            except (EOFError, ConnectionError):
                raise ServerError(f"the process of the CARLA client {self.worker.fate()}") from None
            if kind == "result":
                return value
            if kind == "error":
                raise value
            if on_progress:
                on_progress(value)


@contextlib.contextmanager
def open_slot(server: Server, timeout_s: float) -> Iterator[Slot]:
    with server.running() as address:
        worker = Child("executor.worker:main", address.host, address.port, timeout_s)
        try:
            yield Slot(address, worker)
        finally:
            worker.stop()
