"""The process that holds a CARLA client. The library can abort it, which is why it is not the supervisor."""

import contextlib
import os
import pkgutil
import signal
import sys
import threading
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

from executor.agents.leaderboard import check_agent, leaderboard_agent
from executor.agents.spec import BUILT_IN, AgentFacts
from executor.conformance.trial import try_assumption
from executor.drive.attempt import drive_attempt
from executor.drive.session import Session
from executor.errors import CodeError, Interrupted, ServerError
from executor.identity.attempt_inputs import AttemptInputs, plug_in_files
from executor.task import Deadlines, Phase, SavedSettings, Task
from recorder import End, InputError
from recorder.attempt import ServerInfo
from scenarios.engines import light_manager
from scenarios.manager import check_scenarios
from scenarios.official.checkout import import_checkout
from scenarios.route_file import Route
from scenarios.stage.models import EGO, Models

_PULSE_EVERY_S = 0.2
_PING_EVERY_S = 2.0


def main(fd: int) -> None:
    """Answers each `(method, phase, arguments)` with `heartbeat` messages and a `result` or an `error`."""
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    pipe = Connection(fd)
    worker = _Worker(pipe)
    signal.signal(signal.SIGTERM, lambda *_: worker.stopping.set())
    with worker.held, contextlib.suppress(EOFError, ConnectionError):
        while not worker.stopping.is_set():
            if pipe.poll(_PULSE_EVERY_S):
                pipe.send(worker.answer(*pipe.recv()))
    # An interpreter that has listened to a sensor sometimes aborts while shutting down.
    os._exit(0)


class _Worker:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._phase: Phase = "boot"
        self._pulsed = self._pinged = 0.0
        self.stopping = threading.Event()
        self.held = contextlib.ExitStack()

    def answer(self, method: str, phase: Phase, arguments: tuple[object, ...]) -> tuple[str, object]:
        self._phase = phase
        try:
            return "result", getattr(self, method)(*arguments)
        except (InputError, ServerError, Interrupted, OSError) as error:
            return "error", error
        except RuntimeError as error:
            return "error", ServerError(f"the server failed: {error}")
        except Exception as error:
            return "error", CodeError.of(error)

    def connect(
        self, host: str, port: int, deadlines: Deadlines, found: SavedSettings | None
    ) -> tuple[ServerInfo, SavedSettings]:
        self._session = self.held.enter_context(Session(host, port, deadlines, found))
        return self._session.info, self._session.found

    def problems(self, routes: Sequence[Route], checkout: Path | None) -> dict[str, InputError]:
        """By id, what stands in a route's way and can be found without loading a town."""
        session, problems = self._session, {}
        if checkout and light_manager(session.world) is None:
            raise InputError(f"the official scenarios need a light manager, which {session.engine} lacks")
        models = Models(session.world, session.engine)
        for route in routes:
            try:
                session.town_name(route.town)
                models.matching(EGO)
                if checkout is None:
                    check_scenarios(route.scenarios, models)
                    plug_in_files(route)  # hashes them as they were imported
                session.engine.check_weather(route.weathers)
            except InputError as error:
                problems[route.id] = error
        return problems

    def try_assumption(self, name: str, town: str | None) -> tuple[bool, str]:
        return try_assumption(self._session, name, town, self.heartbeat)

    def check_code(self, task: Task) -> AgentFacts:
        """The user's agent and scenarios, if any."""
        if task.checkout:
            import_checkout(task.checkout)
        return check_agent(self._session, task, self._while_waiting) if task.agent else AgentFacts()

    def plan(self, routes: Sequence[Route]) -> None:
        """They are all in one town."""
        planner = self._session.load(routes[0].town, keep_last=True)
        for route in routes:
            self.heartbeat()
            planner.plan(route)

    def drive(self, task: Task) -> End:
        if task.agent is None:
            built_in = pkgutil.resolve_name(BUILT_IN[task.setup.agent])
            return drive_attempt(self._session, task, built_in, AttemptInputs(task), self)
        with leaderboard_agent(self._session, task, self._while_waiting) as (make_agent, inputs):
            return drive_attempt(self._session, task, make_agent, AttemptInputs(task, inputs), self)

    def heartbeat(self, phase: Phase | None = None, completion: float | None = None) -> None:
        if phase not in (None, self._phase) or time.monotonic() > self._pulsed + _PULSE_EVERY_S:
            self._phase, self._pulsed = phase or self._phase, time.monotonic()
            try:
                self._pipe.send(("pulse", (self._phase, completion)))
            except ConnectionError:
                self.stopping.set()
        if self.stopping.is_set():
            raise Interrupted

    def _while_waiting(self) -> None:
        """For the agent, which may itself be waiting for a server that has frozen."""
        self.heartbeat()
        if time.monotonic() > self._pinged + _PING_EVERY_S:
            self._session.ping()
            self._pinged = time.monotonic()
