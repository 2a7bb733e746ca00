"""Keeps other hosts away from sockets that CARLA opens on every interface, with no setting to prevent it."""

import ctypes
import socket
import struct

LOAD_WORD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
Instruction = tuple[int, int, int, int]
"""A classic BPF instruction: the operation, how many to skip if its test holds, how many if not, and the operand."""

_SO_ATTACH_FILTER = 26
_INTERFACE_INDEX = 0xFFFFF008


class Program(ctypes.Structure):
    """Linux's `sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))

    def __init__(self, *instructions: Instruction) -> None:
        super().__init__(len(instructions), b"".join(struct.pack("HBBI", *each) for each in instructions))


def admit_only_loopback(target: socket.socket) -> None:
    """From now on it takes no packet from another host, and so do the connections that it accepts."""
    program = Program(
        (LOAD_WORD, 0, 0, _INTERFACE_INDEX),
        (JUMP_IF_EQUAL, 0, 1, socket.if_nametoindex("lo")),
        (RETURN, 0, 0, 2**32 - 1),
        (RETURN, 0, 0, 0),
    )
    try:
        target.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, bytes(program))
    except PermissionError:
        # Recent kernels let only root filter a TCP socket. Binding to a device needs root before Linux 5.7, and also
        # shuts out local clients that use another of this host's addresses, so it is the second choice.
        target.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
