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
"""This option of prctl(2) lets a process without privileges install a filter."""
_SET_MODE_FILTER = 1
"""This operation of seccomp(2) installs a filter."""
_SPEC_ALLOW = 4
"""This flag keeps Linux before 5.16 from slowing a filtered process with mitigations against Spectre."""
_NEW_LISTENER = 8
"""This flag asks for a file descriptor on which the filter's notifications arrive."""

_ALLOW = 0x7FFF0000
"""This verdict lets a call through."""
_NOTIFY = 0x7FC00000
"""This verdict hands a call to our thread."""
_TRACE = 0x7FF00000
"""This verdict stops a call for the caller's tracer."""
_FAIL = 0x00050000
"""This verdict fails a call, with the error number in its low bits."""

_NUMBER = 0
"""The byte offset of the call's number in `seccomp_data`."""
_ARCHITECTURE = 4
"""The byte offset of the caller's architecture in `seccomp_data`."""
_FIRST_ARGUMENT = 16
"""The byte offset of the call's first argument in `seccomp_data`."""
_X86_64 = 0xC000003E
"""The architecture's code, which Linux names `AUDIT_ARCH_X86_64`."""
_X32_CALLS = 0x40000000
"""The calls of the x32 interface have numbers from here on."""
_SOCKET = 41
"""The number of socket(2) on x86-64."""
_BIND = 49
"""The number of bind(2) on x86-64."""
_SECCOMP = 317
"""The number of seccomp(2) on x86-64."""
_IO_URING_SETUP = 425
"""The number of io_uring_setup(2) on x86-64."""

_RECEIVE = 0xC0502100
"""This ioctl waits for the next notification."""
_NOTIFICATION = struct.Struct("=Q24x" + "i4x" * 3 + "24x")
"""The layout of `seccomp_notif`, of which the call's id and its first three arguments are read."""
_SEND = 0xC0182101
"""This ioctl answers a notification."""
_RESPONSE = struct.Struct("=QqiI")
"""The layout of `seccomp_notif_resp`: the call's id, its result, its error and flags."""
_ADD_FD = 0x40182103
"""This ioctl gives one of our file descriptors to the caller."""
_ADDITION = struct.Struct("=QIIII")
"""The layout of `seccomp_notif_addfd`: the call's id, flags, our descriptor, and the new one's number and flags."""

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
"""This filter hands `socket()` for IPv4 and IPv6 to our thread, and lets most other calls through."""
_TRACING_FILTER = Program(
    (LOAD_WORD, 0, 0, _ARCHITECTURE),
    (JUMP_IF_EQUAL, 0, 6, _X86_64),
    (LOAD_WORD, 0, 0, _NUMBER),
    (JUMP_IF_AT_LEAST, 4, 0, _X32_CALLS),
    (JUMP_IF_EQUAL, 3, 0, _IO_URING_SETUP),
    (JUMP_IF_EQUAL, 1, 0, _BIND),
    (RETURN, 0, 0, _ALLOW),
    (RETURN, 0, 0, _TRACE),
    (RETURN, 0, 0, _FAIL | errno.ENOSYS),
)
"""This filter stops `bind()` for a tracer, and fails the same calls as the other."""


def confine_or_exit() -> None:
    """Confines the calling thread for good, and all that it starts. Where the host cannot, it exits and says why."""
    if platform.machine() != "x86_64":
        sys.exit(f"the seccomp filter is for x86-64, not {platform.machine()}")
    handover: queue.SimpleQueue[int] = queue.SimpleQueue()
    # It starts first, because a later thread would inherit the filter, and wait for itself.
    threading.Thread(target=lambda: _serve(handover.get()), daemon=True).start()
    try:
        notifications = install(_FILTER, _SPEC_ALLOW | _NEW_LISTENER)
        handover.put(notifications)
        socket.socket().close()  # Linux before 5.9 may take the filter, but cannot pass a socket
    except OSError as error:
        sys.exit(f"seccomp user notification failed: {error.strerror}")


def trace_binds() -> None:
    """Makes each `bind()` of the calling thread, and of all that it starts, stop for its tracer."""
    if platform.machine() != "x86_64":
        raise OSError(errno.ENOSYS, f"it is for x86-64, not {platform.machine()}")
    install(_TRACING_FILTER, _SPEC_ALLOW)


def install(program: Program, flags: int = 0) -> int:
    """Installs a seccomp filter for the calling thread, and returns what seccomp(2) does."""
    libc = ctypes.CDLL(None, use_errno=True)
    word = ctypes.c_ulong
    libc.prctl(_PR_SET_NO_NEW_PRIVS, word(1), word(0), word(0), word(0))
    result = libc.syscall(word(_SECCOMP), word(_SET_MODE_FILTER), word(flags), ctypes.byref(program))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def _serve(notifications: int) -> None:
    """Answers the filter's notifications for as long as this process lives."""
    try:
        while True:
            # ENOENT means that the caller died or was interrupted meanwhile.
            with contextlib.suppress(FileNotFoundError, InterruptedError):
                _answer(notifications)
    finally:
        os.close(notifications)


def _answer(notifications: int) -> None:
    """Waits for one `socket()` call, and answers it with a restricted socket or with an error."""
    notification = bytearray(_NOTIFICATION.size)
    fcntl.ioctl(notifications, _RECEIVE, notification)
    call, family, kind, protocol = _NOTIFICATION.unpack(notification)
    try:
        with _restricted_socket(family, kind, protocol) as made:
            addition = _ADDITION.pack(call, 0, made.fileno(), 0, os.O_CLOEXEC if kind & socket.SOCK_CLOEXEC else 0)
            fd = fcntl.ioctl(notifications, _ADD_FD, bytearray(addition))
            failure = 0
    except OSError as error:
        fd = 0
        failure = error.errno or errno.EIO
    fcntl.ioctl(notifications, _SEND, bytearray(_RESPONSE.pack(call, fd, -failure, 0)))


def _restricted_socket(family: int, kind: int, protocol: int) -> socket.socket:
    """Returns a TCP or UDP socket that only this host can reach, and refuses any other kind.

    Other protocols may ignore the restriction, and a raw socket would have our privileges.
    """
    plain = kind & ~(socket.SOCK_CLOEXEC | socket.SOCK_NONBLOCK)
    protocols = {socket.SOCK_STREAM.value: socket.IPPROTO_TCP, socket.SOCK_DGRAM.value: socket.IPPROTO_UDP}
    if plain not in protocols or protocol not in (0, protocols[plain]):
        raise OSError(errno.EPROTONOSUPPORT, os.strerror(errno.EPROTONOSUPPORT))
    with contextlib.ExitStack() as unfinished:
        made = unfinished.enter_context(socket.socket(family, kind, protocol))
        admit_only_loopback(made)
        unfinished.pop_all()
    return made
