"""The process that holds a CARLA client. The library can abort it, which is why it is not the supervisor."""

import pkgutil
import signal
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any

from executor.agents import agent_class_path
from executor.drive.attempt import drive_attempt
from executor.drive.session import Session
from executor.errors import ServerError
from executor.task import Task
from recorder import End, InputError, TickRecord
from recorder.attempt import ServerInfo
from scenarios.route_file import Route
from scenarios.script.director import check_scenarios
from scenarios.stage.models import Models

_PROGRESS_EVERY_S = 0.2


def main(pipe: Connection, host: str, port: int, timeout_s: float) -> None:
    """Answers each `(method, arguments)` with any number of `progress` messages and a `result` or an `error`."""
    worker = _Worker(pipe)
    signal.signal(signal.SIGTERM, lambda *_: worker.stopping.set())
    if not worker.answer(worker.connect, host, port, timeout_s):
        return
    with worker.session:
        while not worker.stopping.is_set():
            if pipe.poll(_PROGRESS_EVERY_S):
                method, arguments = pipe.recv()
                worker.answer(getattr(worker, method), *arguments)


class _Worker:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._reported = 0.0
        self.stopping = threading.Event()

    def answer(self, method: Callable[..., Any], *arguments: Any) -> bool:
        try:
            reply = "result", method(*arguments)
        except (InputError, ServerError, OSError) as error:
            reply = "error", error
        except RuntimeError as error:
            reply = "error", ServerError(f"the server failed: {error}")
        self._pipe.send(reply)
        return reply[0] == "result"

    def connect(self, host: str, port: int, timeout_s: float) -> ServerInfo:
        self.session = Session(host, port, timeout_s)
        return self.session.info

    def check(self, routes: Sequence[Route]) -> None:
        """Whatever can be checked without loading a town."""
        models = Models(self.session.world)
        for route in routes:
            try:
                self.session.town_name(route.town)
                check_scenarios(route.scenarios, models)
            except InputError as error:
                raise InputError(f"route {route.id}: {error}") from None

    def plan(self, routes: Sequence[Route]) -> None:
        """They are all in one town."""
        planner = self.session.load(routes[0].town)
        for route in routes:
            planner.plan(route)

    def drive(self, task: Task) -> End:
        make_agent = pkgutil.resolve_name(agent_class_path(task.setup.agent))
        return drive_attempt(self.session, task, make_agent, self._on_tick)

    def _on_tick(self, tick: TickRecord) -> bool:
        if time.monotonic() > self._reported + _PROGRESS_EVERY_S:
            self._reported = time.monotonic()
            try:
                self._pipe.send(("progress", tick.route_completion))
            except ConnectionError:
                self.stopping.set()
        return not self.stopping.is_set()
