"""The executor's end of the process in which a leaderboard agent runs."""

import contextlib
import json
import os
import select
import time
from collections.abc import Callable, Mapping
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from executor.agents.spec import AgentFile
from executor.errors import AgentError
from executor.processes.child import Child
from executor.processes.keeper import Order
from scenarios.carla_api import api_folders

_HOST = Path(__file__).parent / "host" / "__main__.py"
_POLL_MS = 200
_GRACE_S = 2.0
_TAIL_BYTES = 4000


class Raised(AgentError):
    """An exception in the agent's process."""

    def __init__(self, details: dict[str, Any]) -> None:
        super().__init__(details["traceback"])
        self.type, self.text = details["type"], " ".join(details["text"].split())
        self.place, self.missing_module = details["place"], details["module"]


class AgentProcess:
    def __init__(self, agent: AgentFile, env: Mapping[str, str], log: Path, while_waiting: Callable[[], None]) -> None:
        """It starts importing the agent at once. The first `receive` gives the outcome."""
        self._log = log
        self._while_waiting = while_waiting
        self._pipe, far_end = Pipe()
        self._arrivals = select.poll()
        self._arrivals.register(self._pipe, select.POLLIN)
        self.replies_due = 0
        environment = {**os.environ, "PYTHONUNBUFFERED": "1", **env}
        environment = {name: value for name, value in environment.items() if value or name not in env}
        command = [agent.python, str(_HOST), str(far_end.fileno())]
        with far_end, log.open("ab") as output:
            order = Order(command, environment, agent.directory, (far_end.fileno(),), _GRACE_S)
            self._child = Child(order, output.fileno())
        first, last = [str(path) for path in agent.path], [str(agent.directory), *api_folders()]
        self.send("load", file=str(agent.file), first=first, last=last)

    def __enter__(self) -> "AgentProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self._child.stop(at_once=True)
        self._pipe.close()

    def call(self, method: str, within_s: float, **arguments: Any) -> Any:
        self.send(method, **arguments)
        return self.receive(within_s)

    def send(self, method: str, replies: int = 1, **arguments: Any) -> None:
        self.replies_due += replies
        with contextlib.suppress(ConnectionError):  # `receive` reports a dead process
            self._pipe.send_bytes(json.dumps([method, arguments]).encode())

    def receive(self, within_s: float) -> Any:
        deadline = time.monotonic() + within_s
        while not self._arrivals.poll(_POLL_MS):
            self._while_waiting()
            if time.monotonic() > deadline:
                self._child.stop()
                raise AgentError(f"the agent did not answer within {within_s:g} s\n{self._output()}")
        try:
            kind, value = json.loads(self._pipe.recv_bytes())
        except (EOFError, ConnectionError):
            raise AgentError(f"the agent's process {self._child.fate()}\n{self._output()}") from None
        self.replies_due = 0 if kind == "error" else self.replies_due - 1
        if kind == "error":
            raise Raised(value)
        return value

    def _output(self) -> str:
        with self._log.open("rb") as file:
            file.seek(max(self._log.stat().st_size - _TAIL_BYTES, 0))
            return file.read().decode(errors="replace")
