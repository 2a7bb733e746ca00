"""Keeps other hosts away from sockets that CARLA opens on every interface, with no setting to prevent it."""

import ctypes
import socket
import struct

LOAD_WORD = 0x20
"""This BPF operation loads the 32 bits at the operand's offset."""
JUMP_IF_EQUAL = 0x15
"""This BPF operation tests whether the loaded word equals the operand."""
JUMP_IF_AT_LEAST = 0x35
"""This BPF operation tests whether the loaded word is at least the operand."""
RETURN = 0x06
"""This BPF operation ends the program, with the operand as its verdict."""
Instruction = tuple[int, int, int, int]
"""A classic BPF instruction: the operation, how many to skip if its test holds, how many if not, and the operand."""

_SO_ATTACH_FILTER = 26
"""This socket option attaches a BPF program."""
_INTERFACE_INDEX = 0xFFFFF008
"""A load from this offset gives the index of the interface on which a packet arrived."""


class Program(ctypes.Structure):
    """A classic BPF program, laid out as Linux's `sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))

    def __init__(self, *instructions: Instruction) -> None:
        super().__init__(len(instructions), b"".join(struct.pack("HBBI", *each) for each in instructions))


def admit_only_loopback(target: socket.socket) -> None:
    """Makes the socket, and the connections that it accepts, drop every packet from another host."""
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
