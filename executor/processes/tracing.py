"""Runs a command so that whatever it binds is bound to loopback, on a kernel without the better ways.

A seccomp filter stops the command's processes at each `bind()`, and at no other call. Their tracer then changes the
address. Without the tracer, the call fails. See `SECCOMP_RET_TRACE` in seccomp(2), and ptrace(2).
"""

import contextlib
import ctypes
import os
import signal
import socket
import struct
import sys
from typing import NoReturn

from executor.processes.confinement import trace_binds

_PEEK_DATA = 2
"""This request reads a word of the tracee's memory."""
_PEEK_USER = 3
"""This request reads one of the tracee's registers."""
_POKE_DATA = 5
"""This request writes a word of the tracee's memory."""
_CONTINUE = 7
"""This request lets the tracee go on, with a signal or without."""
_SEIZE = 0x4206
"""This request begins to trace a process, without stopping it."""
_LISTEN = 0x4208
"""This request leaves a suspended tracee suspended, until it gets SIGCONT."""

_FOLLOW_CHILDREN = 0x0E
"""These options also trace each process and thread that a tracee starts."""
_REPORT_FILTER = 0x80
"""This option reports the calls at which the seccomp filter stops."""
_KILL_ON_EXIT = 0x100000
"""This option kills the tracees when their tracer ends."""
_FILTER_EVENT = 7
"""This event says that the filter has stopped a call."""
_STOP_EVENT = 128
"""This event says that a tracee is new, was suspended, or was woken. Its signal is SIGTRAP unless it was suspended."""
_ALL_THREADS = 0x40000000
"""This option of waitpid(2) waits for threads as well as for processes."""

_SECOND_ARGUMENT = 104
"""The byte offset of the register `rsi` in `user_regs_struct`."""
_WORD = struct.Struct("=q")
"""ptrace(2) reads and writes memory in words of this layout."""
_LOOPBACK_FIELDS = {
    socket.AF_INET.value: (4, socket.inet_pton(socket.AF_INET, "127.0.0.1")),
    socket.AF_INET6.value: (8, socket.inet_pton(socket.AF_INET6, "::1")),
}
"""By family, the byte offset of the address in a `sockaddr`, and the address of loopback."""

_LIBC = ctypes.CDLL(None, use_errno=True)
_LIBC.ptrace.argtypes = [ctypes.c_long] * 4
_LIBC.ptrace.restype = ctypes.c_long


def run_traced(command: list[str]) -> NoReturn:
    """Runs the command, and ends as that does. Where the host cannot trace it, it exits and says why."""
    permission, permit = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(permit)
        _become(command, permission)
    try:
        _ptrace(_SEIZE, child, 0, _FOLLOW_CHILDREN | _REPORT_FILTER | _KILL_ON_EXIT)
    except OSError as error:
        sys.exit(f"ptrace failed: {error.strerror}")
    os.write(permit, b"!")
    while True:
        tracee, status = os.waitpid(-1, _ALL_THREADS)
        if os.WIFSTOPPED(status):
            with contextlib.suppress(ProcessLookupError):  # It was killed meanwhile.
                _resume(tracee, status)
        elif tracee == child:
            _end_with(status)


def _become(command: list[str], permission: int) -> NoReturn:
    """Replaces this process with the command, once its tracer permits that."""
    if not os.read(permission, 1):
        sys.exit(1)
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        trace_binds()
    except OSError as error:
        sys.exit(f"a seccomp filter for ptrace failed: {error.strerror}")
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")


def _resume(tracee: int, status: int) -> None:
    """Lets a stopped tracee go on as it would without a tracer, apart from the address that it binds."""
    event = status >> 16
    signal_number = os.WSTOPSIG(status)
    if event == _FILTER_EVENT:
        _redirect_bind(tracee)
    if event == _STOP_EVENT and signal_number != signal.SIGTRAP:
        _ptrace(_LISTEN, tracee)
    elif event:
        _ptrace(_CONTINUE, tracee)
    else:
        _ptrace(_CONTINUE, tracee, 0, signal_number)


def _redirect_bind(tracee: int) -> None:
    """Writes loopback into the address of the `bind()` at which the tracee stands, if that is of IPv4 or IPv6."""
    sockaddr = _ptrace(_PEEK_USER, tracee, _SECOND_ARGUMENT)
    family = _ptrace(_PEEK_DATA, tracee, sockaddr) & 0xFFFF
    if family not in _LOOPBACK_FIELDS:
        return
    offset, loopback = _LOOPBACK_FIELDS[family]
    for start in range(0, len(loopback), _WORD.size):
        piece = loopback[start : start + _WORD.size]
        place = sockaddr + offset + start
        before = _WORD.pack(_ptrace(_PEEK_DATA, tracee, place))
        (after,) = _WORD.unpack(piece + before[len(piece) :])
        _ptrace(_POKE_DATA, tracee, place, after)


def _end_with(status: int) -> NoReturn:
    """Ends this process with that exit status, or of that signal."""
    code = os.waitstatus_to_exitcode(status)
    if code < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    sys.exit(code)


def _ptrace(request: int, tracee: int, address: int = 0, data: int = 0) -> int:
    ctypes.set_errno(0)
    result = _LIBC.ptrace(request, tracee, address, data)
    if result == -1 and ctypes.get_errno():
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)
