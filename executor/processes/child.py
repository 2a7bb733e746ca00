"""A child process and all that it starts, as its parent sees them."""

import contextlib
import os
import signal
import subprocess
import sys
from multiprocessing import Pipe

import psutil

from executor.processes.keeper import Order, kill

_KEEPER_S = 70.0
"""For the keeper to finish, beyond the child's grace."""


def python_command(module: str, statement: str, *arguments: object) -> list[str]:
    """With our own import path. `python -m` would let the working directory shadow our packages."""
    code = f"import sys; sys.path[:] = {sys.path!r}; from {module} import *; {statement}"
    return [sys.executable, "-c", code, *map(str, arguments)]


class Child:
    def __init__(self, order: Order, output: int) -> None:
        """Standard output and error both go to that file descriptor."""
        self.sentinel, far_end = Pipe()
        """Readable once the child has ended."""
        self._order = order
        self._code: int | None = None
        with far_end:
            self._keeper = subprocess.Popen(
                python_command("executor.processes.keeper", f"run({far_end.fileno()})"),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=(far_end.fileno(), *order.fds),
                start_new_session=True,
            )
        self.sentinel.send(order)

    def stop(self, at_once: bool = False) -> None:
        """Returns when all its processes are gone."""
        if self._keeper.returncode is not None:
            return
        with contextlib.suppress(ConnectionError):
            self.sentinel.send("kill" if at_once else "terminate")
        os.kill(self._keeper.pid, signal.SIGCONT)
        with contextlib.suppress(EOFError, ConnectionError):
            if self.sentinel.poll(self._order.grace_s + _KEEPER_S):
                self._code = self.sentinel.recv()
        if self._code is None:  # the keeper itself was killed
            kill(self.processes())
            if self._order.afterwards:
                subprocess.run(self._order.afterwards, env=self._order.env, capture_output=True)
        self._keeper.wait()
        self.sentinel.close()

    def return_code(self) -> int:
        """Negative for a signal. Call it once the child is known to be ending."""
        if self._keeper.returncode is None:
            self.sentinel.poll(1.0)
        self.stop(at_once=True)
        return self._keeper.returncode if self._code is None else self._code

    def fate(self) -> str:
        """How it ended, in a few words. Call it once the child is known to be ending."""
        code = self.return_code()
        return f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"

    def processes(self) -> list[psutil.Process]:
        """The keeper's descendants and session. Its id cannot be another's, since it has not been reaped."""
        found = psutil.Process(self._keeper.pid).children(recursive=True)
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.NoSuchProcess):
                if os.getsid(pid) == self._keeper.pid:
                    found.append(psutil.Process(pid))
        return found
