"""Holds every client of a test's server for as long as that server runs.

CARLA's client can crash its process if it is destroyed while one of its threads handles a frame. A client that is
merely dropped may be destroyed at any moment, since the garbage collector decides when. The product's processes each
keep one client to their end, but a process of tests connects hundreds of times.
"""

from collections import defaultdict

from executor.sensors.client import new_client

_TIMEOUT_S = 60
_held = defaultdict(list)
"""The clients of each server that runs, by its port."""
_shared = {}
"""Which of them the tests share."""


def client_of(port):
    """Returns the client that the tests and their sessions share."""
    if port not in _shared:
        _shared[port] = another_client(port)
    _shared[port].set_timeout(_TIMEOUT_S)
    return _shared[port]


def another_client(port):
    """Returns a new client that no session uses. It is sent every frame from now on, so make few of them."""
    client = new_client("127.0.0.1", port)
    client.set_timeout(_TIMEOUT_S)
    _held[port].append(client)
    return client


def release_clients(port):
    """Lets go of the clients of a server that has ended."""
    _held.pop(port, None)
    _shared.pop(port, None)
