"""The executor's end of the process in which a leaderboard agent runs."""

import contextlib
import json
import os
import select
import signal
from collections.abc import Callable, Mapping
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import psutil

from executor.agents.host.life_cycle import Host
from executor.agents.last_words import LastWords
from executor.capacity.shortages import SYMPTOMS
from executor.config import RunConfig
from executor.errors import AgentError, AgentKilled
from executor.processes.child import Child
from executor.processes.countdown import Countdown
from executor.processes.output_log import OutputLog
from executor.processes.reaper import ProcessSpec
from executor.processes.terminal import borrowed_terminal
from recorder import EndReason
from recorder.attempt import AGENT_JOURNAL, AGENT_LOG
from scenarios.carla_api import api_folders

P = ParamSpec("P")
T = TypeVar("T")

_HOST = Path(__file__).parent / "host" / "__main__.py"
_POLL_MS = 200
"""A wait for a reply is broken this often, to send a heartbeat and to check the deadline."""
_GRACE_S = 2.0
"""The agent's process gets this long between SIGTERM and SIGKILL."""
_SUSPENDED_ALONE_S = 600.0
"""An agent that stays suspended for this long, while the run is not, is taken for killed."""
_FROM_OUTSIDE = {signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGXCPU}
"""These signals come from a user, a scheduler or the kernel, and not from a fault in the agent."""


class Raised(AgentError):
    """An exception in the agent's process."""

    def __init__(self, details: dict[str, Any], last_words: list[str]) -> None:
        self.type = details["type"]
        self.text = details["text"]
        self.missing_module = details["module"]
        cause = f"{self.type}: {self.text}" if self.text else self.type
        if self.type == "ForbiddenCall":
            cause = f"the agent {self.text}"
        if details["lack"] is not None:
            # What our stand-ins lack is our fault, so the attempt is no result.
            cause = details["lack"]
            self.reason = EndReason.EXECUTOR_FAILED
        super().__init__(cause, details["traceback"], details["place"], [*details["messages"], *last_words])


def has_lacked_room(error: AgentError) -> bool:
    """Returns whether the host had no memory, no thread or no free port for the agent."""
    return any(symptom.search(message) for symptom in SYMPTOMS.values() for message in error.messages)


class AgentProcess:
    """Starts a leaderboard agent's process, calls the methods of its `Host`, and says why a call failed."""

    def __init__(
        self, config: RunConfig, env: Mapping[str, str], folder: Path, while_waiting: Callable[[], None]
    ) -> None:
        """Starts the process, which imports the agent at once. `loaded` waits for the outcome of that."""
        self._while_waiting = while_waiting
        self._pipe, far_end = Pipe()
        self._arrivals = select.poll()
        self._arrivals.register(self._pipe, select.POLLIN)
        self._signals, signals_end = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._family: list[psutil.Process] = []
        self.replies_due = 0
        """How many calls have not been answered yet."""
        environment = {**os.environ, "PYTHONUNBUFFERED": "1", **env}
        environment = {name: value for name, value in environment.items() if value or name not in env}
        self.shared_memory = os.memfd_create("thumbnails")
        fds = far_end.fileno(), signals_end
        command = [config.interpreter, str(_HOST), *map(str, fds), os.path.abspath(folder / AGENT_JOURNAL)]  # noqa: PTH100
        (folder / AGENT_LOG).touch()
        self.last_words = LastWords(folder / AGENT_LOG)
        self._output = OutputLog()
        self._output.file_in(folder / AGENT_LOG)
        terminal = borrowed_terminal() if config.debug else []
        inherited = *fds, self.shared_memory, *terminal
        with far_end, self._output.pipe() as output:
            self._child = Child(
                ProcessSpec(command, environment, config.working_directory, inherited, _GRACE_S), output
            )
        os.close(signals_end)
        first = [str(path) for path in config.agent_path]
        last = [str(config.working_directory), *api_folders()]
        self.loaded = self.call(Host.load, str(config.agent_file), first, last, terminal)

    def __enter__(self) -> "AgentProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self._child.stop(at_once=True)
        self._output.drain()
        self._pipe.close()
        os.close(self._signals)
        os.close(self.shared_memory)

    def call(
        self, method: Callable[Concatenate[Host, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Callable[[float], T]:
        """Has the host begin that method. What it returns waits for the result, for so many seconds at most.

        Results must be awaited in the order of their calls.
        """
        self.replies_due += 1
        with contextlib.suppress(ConnectionError):  # a dead process is reported when its reply is awaited
            self._pipe.send_bytes(json.dumps([method.__name__, args, kwargs]).encode())
        return self._receive

    def _receive(self, within_s: float) -> Any:
        """Returns the next result. Raises `AgentKilled` if the process was ended from outside, else `AgentError`."""
        self._await_reply(within_s)
        try:
            result, error = json.loads(self._pipe.recv_bytes())
        except (EOFError, ConnectionError):
            code = self._child.return_code()
            # A shell that wraps the interpreter reports a signal as 128 plus its number.
            is_killed = bool(_FROM_OUTSIDE & {-code, code - 128}) or self._was_signalled()
            cause = f"the agent's process {self._child.fate()}"
            raise self._with_last_output(AgentKilled if is_killed else AgentError, cause) from None
        self.replies_due -= 1
        if error is None:
            return result
        if self._was_signalled():
            raise AgentKilled("the agent's process was told to end", error["traceback"])
        raise Raised(error, self.last_words.before_traceback(error["traceback"]))

    def _await_reply(self, within_s: float) -> None:
        """Waits until a reply can be read, or ends the process. Time for which it is suspended is counted apart."""
        working = Countdown(within_s)
        suspended = Countdown(_SUSPENDED_ALONE_S)
        while not self._arrivals.poll(_POLL_MS):
            self._while_waiting()
            running, resting = (suspended, working) if self._is_suspended() else (working, suspended)
            resting.skip()
            if running.is_over():
                was_signalled = self._was_signalled()
                self._child.stop()
                if running is suspended or was_signalled:
                    raise AgentKilled("the agent's process was suspended or told to end, and did not answer again")
                raise self._with_last_output(AgentError, f"the agent did not answer within {within_s:g} s")

    def _is_suspended(self) -> bool:
        """Returns whether the agent's process is stopped, or one that it had started when it was first found."""
        if len(self._family) <= 1:
            self._family = self._child.processes()
        with contextlib.suppress(psutil.NoSuchProcess):
            return any(process.status() == psutil.STATUS_STOPPED for process in self._family)
        self._family = []
        return False

    def _was_signalled(self) -> bool:
        """Returns whether the agent has handled a signal that asks it to end, as many libraries do by raising."""
        try:
            return not _FROM_OUTSIDE.isdisjoint(os.read(self._signals, 2**16))
        except BlockingIOError:
            return False

    def _with_last_output(self, kind: type[AgentError], cause: str) -> AgentError:
        """Returns an error of that kind, with what the ended process printed last."""
        self._output.drain()
        return kind(cause, self._output.tail(), messages=[cause, *self.last_words.before_death()])
