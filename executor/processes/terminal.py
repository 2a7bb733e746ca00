"""Lends the supervisor's standard streams, through a worker, to an agent that is being debugged."""

import contextlib
import os
import termios
from typing import NamedTuple

_VARIABLE = "TACHOGRAPH_TERMINAL"
"""A worker finds the numbers of the lent file descriptors in this variable."""


class Terminal(NamedTuple):
    """A worker must inherit these file descriptors and these variables to have the terminal."""

    fds: tuple[int, ...] = ()
    environment: dict[str, str] = {}  # noqa: RUF012 - a tuple's default is never changed


def lend_terminal(held: contextlib.ExitStack) -> Terminal:
    """Returns copies of the standard input, output and error, which last until `held` closes.

    The terminal's modes are then restored, since a debugger that is killed leaves it without an echo.
    """
    fds = tuple(map(os.dup, range(3)))
    for fd in fds:
        held.callback(os.close, fd)
    if os.isatty(fds[0]):
        held.callback(_restore, fds[0], termios.tcgetattr(fds[0]))
    return Terminal(fds, {_VARIABLE: ",".join(map(str, fds))})


def borrowed_terminal() -> list[int]:
    """Returns the file descriptors that this worker has been lent."""
    return [int(fd) for fd in os.environ[_VARIABLE].split(",")]


def _restore(fd: int, modes: list[object]) -> None:
    with contextlib.suppress(termios.error):  # the terminal may have gone
        termios.tcsetattr(fd, termios.TCSANOW, modes)  # type: ignore[arg-type]
