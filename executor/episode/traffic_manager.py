"""CARLA's Traffic Manager, which the official scenarios need. It lives in our process.

The manager listens on every interface, takes orders from anyone, and has no setting for either. It opens its port
first and builds its map afterwards, which takes seconds in a large town.
"""

import contextlib
import functools
import ipaddress
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import carla
import psutil

from executor.episode.traffic_watchdog import Watchdog
from executor.processes.confinement import confine_or_exit
from executor.processes.loopback import admit_only_loopback

_LOOK_EVERY_S = 0.005
"""While the manager starts, its port is looked for this often. On an old kernel, it is open to others until found."""


class GuardedTrafficManager:
    """Holds a running Traffic Manager and its watchdog. `TrafficManager` in `scenarios` describes the methods."""

    def __init__(self, manager: carla.TrafficManager, watchdog: Watchdog) -> None:
        self._manager = manager
        self.watchdog = watchdog

    def get_port(self) -> int:
        return int(self._manager.get_port())

    def watching(self) -> contextlib.AbstractContextManager[None]:
        return self.watchdog.watching()

    def shut_down(self) -> None:
        self.watchdog.close()
        self._manager.shut_down()


def start_traffic_manager(client: carla.Client, seed: int, port: int) -> GuardedTrafficManager:
    """Starts the Traffic Manager with the official settings, on a port that only this host can reach.

    Seeding the manager sets all traffic lights back to the start of their cycle.
    """
    world = client.get_world()
    threads_before = _library_threads()
    starting = _starting_thread().submit(client.get_trafficmanager, port)
    while not starting.done() and not restrict_port(port):
        wait([starting], _LOOK_EVERY_S)
    manager = starting.result()
    manager.set_synchronous_mode(True)
    # A quick start may have ended between two looks.
    restrict_port(port)
    manager.set_hybrid_physics_mode(True)
    manager.set_random_device_seed(seed % 2**64)
    return GuardedTrafficManager(manager, Watchdog(world, port, _library_threads() - threads_before))


def restrict_port(port: int) -> bool:
    """Shuts other hosts out of this process's listener on that port, and returns whether there is one.

    Connections that have been accepted already do not get the restriction, so those of other hosts are cut.
    """
    listeners = [each for each in psutil.Process().net_connections("tcp") if each.status == psutil.CONN_LISTEN]
    descriptors = [each.fd for each in listeners if each.laddr.port == port]
    if not descriptors:
        return False
    for descriptor in descriptors:
        with socket.socket(fileno=os.dup(descriptor)) as listener:
            admit_only_loopback(listener)
    for connection in psutil.Process().net_connections("tcp"):
        if connection.laddr.port == port and connection.raddr and not _is_loopback(connection.raddr.ip):
            # The connection may have ended meanwhile.
            with contextlib.suppress(OSError), socket.socket(fileno=os.dup(connection.fd)) as accepted:
                accepted.shutdown(socket.SHUT_RDWR)
    return True


def _is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


@functools.cache
def _starting_thread() -> ThreadPoolExecutor:
    """Returns the thread that starts managers. Its sockets are restricted as they are made, if the kernel can do that.

    A thread is confined for good, so this one is kept for as long as the process lives.
    """
    confined = ThreadPoolExecutor(max_workers=1)
    if confined.submit(confine_or_exit).exception() is None:
        return confined
    # A thread whose confinement has failed halfway can make no socket at all, so another takes its place.
    return ThreadPoolExecutor(max_workers=1)


def _library_threads() -> set[int]:
    """Returns the system's ids of this process's threads that Python has not started."""
    pythons = {thread.native_id for thread in threading.enumerate()}
    return {thread.id for thread in psutil.Process().threads() if thread.id not in pythons}
