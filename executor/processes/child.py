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
"""For the reaper to finish, beyond the child's grace."""


def python_command(module: str, statement: str) -> list[str]:
    """Runs the statement among that module's names, with our own import path, and our packages before the user's."""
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
    def __init__(self, spec: ProcessSpec, output: int) -> None:
        """Standard output and error both go to that file descriptor."""
        self.sentinel, far_end = Pipe()
        """Readable once the child has ended."""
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

    def stop(self, at_once: bool = False) -> None:
        """Returns when all its processes are gone."""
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
        """Negative for a signal. Call it once the child is known to be ending."""
        if self._reaper.returncode is None:
            self.sentinel.poll(1.0)
        self.stop(at_once=True)
        return self._reaper.returncode if self._code is None else self._code

    def fate(self) -> str:
        """How it ended, in a few words. Call it once the child is known to be ending."""
        code = self.return_code()
        return f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"

    def processes(self) -> list[psutil.Process]:
        """The reaper's descendants and session. Its id cannot be another's, since it has not been reaped."""
        found = psutil.Process(self._reaper.pid).children(recursive=True)
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.NoSuchProcess):
                if os.getsid(pid) == self._reaper.pid:
                    found.append(psutil.Process(pid))
        return found
