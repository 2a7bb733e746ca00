"""Gives a process tree a network of its own, of which only some ports are relayed to the host's loopback.

A socket stays in the network in which it was made. So one process can listen in the host's network, move into a new
one, and relay between the two. See network_namespaces(7) and user_namespaces(7).
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from collections.abc import Sequence
from pathlib import Path

from executor.processes.relay import LOOPBACK, relay

_NEW_USER = 0x10000000
"""This flag of unshare(2) makes a user namespace, in which an ordinary user may make the other kinds."""
_NEW_NETWORK = 0x40000000
"""This flag of unshare(2) makes a network namespace."""
_SET_INTERFACE_FLAGS = 0x8914
"""This ioctl sets the flags of a network interface."""
_INTERFACE_REQUEST = struct.Struct("16sH22x")
"""The layout of `ifreq`, with the interface's name and its flags."""
_UP = 1
"""This flag switches an interface on."""


def enter_own_network_or_exit(ports: Sequence[int]) -> None:
    """Moves this process into a new network, and relays those ports. Where the host cannot, it exits and says why.

    The process must have no other thread yet.
    """
    try:
        listeners = [socket.create_server((LOOPBACK, port)) for port in ports]
        _unshare_network()
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, _INTERFACE_REQUEST.pack(b"lo", _UP))
    except OSError as error:
        sys.exit(f"a network namespace failed: {error.strerror}")
    for listener, port in zip(listeners, ports, strict=True):
        relay(listener, port)


def _unshare_network() -> None:
    """Makes the network namespace, inside a user namespace unless this process is privileged."""
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(_NEW_NETWORK) == 0:
        return
    user = os.geteuid()
    group = os.getegid()
    if libc.unshare(_NEW_USER | _NEW_NETWORK) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    # The user keeps their own id, since Unreal refuses to run as root. A child then also starts without capabilities.
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
