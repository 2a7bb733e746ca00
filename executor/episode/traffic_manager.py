"""CARLA's Traffic Manager, which the official scenarios need. It lives in our process."""

import os
import socket

import carla
import psutil

from executor.processes.loopback import admit_only_loopback


def start_traffic_manager(client: carla.Client, seed: int, port: int) -> carla.TrafficManager:
    """Starts the Traffic Manager with the official settings, on a port that only this host can reach."""
    manager = client.get_trafficmanager(port)
    manager.set_synchronous_mode(True)
    _restrict_listener(port)
    manager.set_hybrid_physics_mode(True)
    manager.set_random_device_seed(seed % 2**64)
    return manager


def _restrict_listener(port: int) -> None:
    """Shuts other hosts out of this process's socket on that port.

    The manager listens on every interface, takes orders from anyone, and has no setting for either.
    """
    for connection in psutil.Process().net_connections("tcp"):
        if connection.status == psutil.CONN_LISTEN and connection.laddr.port == port:
            with socket.socket(fileno=os.dup(connection.fd)) as listener:
                admit_only_loopback(listener)
