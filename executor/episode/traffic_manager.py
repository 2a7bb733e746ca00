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
from collections.abc import Iterator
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
    with _sockets_on(port) as sockets:
        listeners = [each for each in sockets if each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)]
        for listener in listeners:
            admit_only_loopback(listener)
    if not listeners:
        return False
    with _sockets_on(port) as sockets:
        for each in sockets:
            # A listener has no peer, and nor has a connection that has ended.
            with contextlib.suppress(OSError):
                if not _is_loopback(each.getpeername()[0]):
                    each.shutdown(socket.SHUT_RDWR)
    return True


@contextlib.contextmanager
def _sockets_on(port: int) -> Iterator[list[socket.socket]]:
    """Holds a duplicate of each of this process's TCP sockets on that port.

    Another thread may close a descriptor that has just been listed, and its number may then go to something else. Such
    a descriptor is left out.
    """
    descriptors = [each.fd for each in psutil.Process().net_connections("tcp") if each.laddr.port == port]
    with contextlib.ExitStack() as held:
        sockets = []
        for descriptor in descriptors:
            with contextlib.suppress(OSError):
                duplicate = os.dup(descriptor)
                held.callback(os.close, duplicate)
                found = socket.socket(fileno=duplicate)
                held.callback(found.detach)
                if found.family in (socket.AF_INET, socket.AF_INET6) and found.getsockname()[1] == port:
                    sockets.append(found)
        yield sockets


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
