"""A child process and all that it starts, as its parent sees them."""

import contextlib
import os
import signal
import subprocess
import sys
from multiprocessing import Pipe
from pathlib import Path

import psutil

from executor.processes.reaper import ProcessSpec, kill

_REAPER_S = 70.0
"""The reaper gets this long to finish, beyond the child's grace."""


def python_command(module: str, statement: str) -> list[str]:
    """Returns a command that runs the statement in a new Python, among the names of that module.

    It has this process's import path, and prefers our packages to the user's.
    """
    our_root = str(Path(__file__).parents[2])
    paths = [our_root, *(str(Path(entry).absolute()) for entry in sys.path)]
    statements = (
        f"import sys; sys.path[:] = {paths!a}",
        "from tachograph.name_clashes import prefer_our_packages; prefer_our_packages()",
        "del sys.path[0]",
        f"from {module} import *",
        statement,
    )
    return [sys.executable, "-c", "; ".join(statements)]


class Child:
    """A process that runs under a reaper, so that neither it nor its descendants outlive us."""

    def __init__(self, spec: ProcessSpec, output: int) -> None:
        """Starts the child. Its standard output and error both go to the file descriptor `output`."""
        self.sentinel, far_end = Pipe()
        """This connection turns readable once the child has ended."""
        self._spec = spec
        self._code: int | None = None
        with far_end:
            self._reaper = subprocess.Popen(
                python_command("executor.processes.reaper", f"run({far_end.fileno()})"),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=(far_end.fileno(), *spec.fds),
                start_new_session=True,
            )
        self.sentinel.send(spec)
        self.pid = self._reaper.pid
        """The id of the reaper, from which all of the child's processes descend."""

    def stop(self, at_once: bool = False) -> None:
        """Ends the child, after its grace or at once, and returns when all its processes are gone."""
        if self._reaper.returncode is not None:
            return
        with contextlib.suppress(ConnectionError):
            self.sentinel.send("kill" if at_once else "terminate")
        os.kill(self._reaper.pid, signal.SIGCONT)
        with contextlib.suppress(EOFError, ConnectionError):
            if self.sentinel.poll(self._spec.grace_s + _REAPER_S):
                self._code = self.sentinel.recv()
        if self._code is None:  # the reaper itself was killed
            kill(self.processes())
            if self._spec.afterwards:
                subprocess.run(self._spec.afterwards, env=self._spec.env, capture_output=True)
        self._reaper.wait()
        self.sentinel.close()

    def return_code(self) -> int:
        """Returns the exit status, which is negative for a signal. A child that runs on for a second is killed."""
        if self._reaper.returncode is None:
            self.sentinel.poll(1.0)
        self.stop(at_once=True)
        return self._reaper.returncode if self._code is None else self._code

    def fate(self) -> str:
        """Says in a few words how the child ended. A child that runs on for a second is killed."""
        code = self.return_code()
        return f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"

    def processes(self) -> list[psutil.Process]:
        """Returns the processes that descend from the reaper or are in its session.

        The reaper's id cannot be another's, since it has not been reaped.
        """
        found = psutil.Process(self._reaper.pid).children(recursive=True)
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.NoSuchProcess):
                if os.getsid(pid) == self._reaper.pid:
                    found.append(psutil.Process(pid))
        return found
