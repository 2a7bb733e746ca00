"""Makes a process tree reachable from this host only, without any privilege.

A seccomp filter hands each of the tree's `socket()` calls for IPv4 or IPv6 to a thread of ours. That thread makes the
socket, restricts it to loopback, and passes it to the caller. So no socket is ever open to the network, and traffic
does not go through us. Without the thread, the calls fail. See seccomp_unotify(2).
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import platform
import queue
import socket
import struct
import sys
import threading

from executor.processes.loopback import JUMP_IF_AT_LEAST, JUMP_IF_EQUAL, LOAD_WORD, RETURN, Program, admit_only_loopback

_PR_SET_NO_NEW_PRIVS = 38
_SET_MODE_FILTER = 1
_SPEC_ALLOW, _NEW_LISTENER = 4, 8
"""Without the first, Linux before 5.16 slows a filtered process with mitigations against Spectre."""
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
"""Offsets in `seccomp_data`."""
_X86_64, _X32_CALLS = 0xC000003E, 0x40000000
_SOCKET, _SECCOMP, _IO_URING_SETUP = 41, 317, 425

_RECEIVE, _NOTIFICATION = 0xC0502100, struct.Struct("=Q24x" + "i4x" * 3 + "24x")
"""The call's id, and its first three arguments."""
_SEND, _RESPONSE = 0xC0182101, struct.Struct("=QqiI")
_ADD_FD, _ADDITION = 0x40182103, struct.Struct("=QIIII")

_FILTER = Program(
    (LOAD_WORD, 0, 0, _ARCHITECTURE),
    (JUMP_IF_EQUAL, 0, 9, _X86_64),
    (LOAD_WORD, 0, 0, _NUMBER),
    (JUMP_IF_AT_LEAST, 7, 0, _X32_CALLS),
    (JUMP_IF_EQUAL, 6, 0, _IO_URING_SETUP),
    (JUMP_IF_EQUAL, 0, 3, _SOCKET),
    (LOAD_WORD, 0, 0, _FIRST_ARGUMENT),
    (JUMP_IF_EQUAL, 2, 0, socket.AF_INET),
    (JUMP_IF_EQUAL, 1, 0, socket.AF_INET6),
    (RETURN, 0, 0, _ALLOW),
    (RETURN, 0, 0, _NOTIFY),
    (RETURN, 0, 0, _FAIL | errno.ENOSYS),  # 32-bit calls and io_uring could make a socket unseen
)


def confine_or_exit() -> None:
    """For good: the calling thread, and all that it starts from now on. Where the host cannot, it says why."""
    if platform.machine() != "x86_64":
        sys.exit(f"the seccomp filter is for x86-64, not {platform.machine()}")
    handover: queue.SimpleQueue[int] = queue.SimpleQueue()
    # It starts first, because a later thread would inherit the filter, and wait for itself.
    threading.Thread(target=lambda: _serve(handover.get()), daemon=True).start()
    try:
        handover.put(install(_FILTER, _SPEC_ALLOW | _NEW_LISTENER))
        socket.socket().close()  # Linux before 5.9 may take the filter, but cannot pass a socket
    except OSError as error:
        sys.exit(f"seccomp user notification failed: {error.strerror}")


def install(program: Program, flags: int = 0) -> int:
    """A seccomp filter for the calling thread. Returns what seccomp(2) does."""
    libc, word = ctypes.CDLL(None, use_errno=True), ctypes.c_ulong
    libc.prctl(_PR_SET_NO_NEW_PRIVS, word(1), word(0), word(0), word(0))
    if (result := libc.syscall(word(_SECCOMP), word(_SET_MODE_FILTER), word(flags), ctypes.byref(program))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def _serve(notifications: int) -> None:
    try:
        while True:
            # ENOENT means that the caller died or was interrupted meanwhile.
            with contextlib.suppress(FileNotFoundError, InterruptedError):
                _answer(notifications)
    finally:
        os.close(notifications)


def _answer(notifications: int) -> None:
    fcntl.ioctl(notifications, _RECEIVE, notification := bytearray(_NOTIFICATION.size))
    call, family, kind, protocol = _NOTIFICATION.unpack(notification)
    try:
        with _restricted_socket(family, kind, protocol) as made:
            addition = _ADDITION.pack(call, 0, made.fileno(), 0, os.O_CLOEXEC if kind & socket.SOCK_CLOEXEC else 0)
            fd, failure = fcntl.ioctl(notifications, _ADD_FD, bytearray(addition)), 0
    except OSError as error:
        fd, failure = 0, error.errno or errno.EIO
    fcntl.ioctl(notifications, _SEND, bytearray(_RESPONSE.pack(call, fd, -failure, 0)))


def _restricted_socket(family: int, kind: int, protocol: int) -> socket.socket:
    """TCP or UDP. Other protocols may ignore the restriction, and a raw socket would have our privileges."""
    plain = kind & ~(socket.SOCK_CLOEXEC | socket.SOCK_NONBLOCK)
    protocols = {socket.SOCK_STREAM.value: socket.IPPROTO_TCP, socket.SOCK_DGRAM.value: socket.IPPROTO_UDP}
    if plain not in protocols or protocol not in (0, protocols[plain]):
        raise OSError(errno.EPROTONOSUPPORT, os.strerror(errno.EPROTONOSUPPORT))
    with contextlib.ExitStack() as unfinished:
        made = unfinished.enter_context(socket.socket(family, kind, protocol))
        admit_only_loopback(made)
        unfinished.pop_all()
    return made
