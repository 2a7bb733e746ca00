"""CARLA's Traffic Manager, which the official scenarios need. It lives in our process."""

import ctypes
import os
import socket
import struct

import carla
import psutil

PAUSE_S = 0.001
"""Before each tick. Without it the manager can miss its wake-up call, and `tick()` never returns."""

_SO_ATTACH_FILTER = 26
_LOAD_WORD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_INTERFACE_INDEX = 0xFFFFF008


def start_traffic_manager(client: carla.Client, port: int, seed: int) -> carla.TrafficManager:
    manager = client.get_trafficmanager(port)
    manager.set_synchronous_mode(True)
    _admit_only_loopback(port)
    manager.set_hybrid_physics_mode(True)
    manager.set_random_device_seed(seed % 2**64)
    return manager


def _admit_only_loopback(port: int) -> None:
    """The manager listens on every interface, takes orders from anyone, and has no setting for either."""
    loopback = socket.if_nametoindex("lo")
    program = (
        (_LOAD_WORD, 0, 0, _INTERFACE_INDEX),
        (_JUMP_IF_EQUAL, 0, 1, loopback),
        (_RETURN, 0, 0, 2**32 - 1),
        (_RETURN, 0, 0, 0),
    )
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    for connection in psutil.Process().net_connections("tcp"):
        if connection.status == psutil.CONN_LISTEN and connection.laddr.port == port:
            with socket.socket(fileno=os.dup(connection.fd)) as listener:
                listener.setsockopt(
                    socket.SOL_SOCKET, _SO_ATTACH_FILTER, struct.pack("HP", len(program), ctypes.addressof(code))
                )
