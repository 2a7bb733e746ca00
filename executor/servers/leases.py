"""Claims against the other runs on this host.

A lease is a Unix socket with an abstract name. It has the same scope as a port, works between users, and ends with
the last process that holds it.
"""

import contextlib
import random
import socket

from executor.errors import ServerError

PORTS = range(20000, 30000)
"""Ports are leased from this range, clear of CARLA's defaults and of those that Linux gives to outgoing connections."""

_TRIES = 200
"""The search for free ports gives up after this many random places."""


def lease(name: str) -> socket.socket | None:
    """Returns the socket that holds the lease of that name, or None if somebody else holds it."""
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0tachograph {name}")
    except OSError:
        holder.close()
        return None
    return holder


def lease_ports(count: int, held: contextlib.ExitStack) -> tuple[int, tuple[int, ...]]:
    """Leases that many free ports in a row until `held` is closed.

    Returns the first port, and the leases' file descriptors for the ports' user to inherit.
    """
    for first in random.SystemRandom().sample(PORTS[:-count], _TRIES):
        ports = range(first, first + count)
        with contextlib.ExitStack() as trial:
            leases = []
            for port in ports:
                holder = lease(f"port {port}")
                if holder:
                    trial.enter_context(holder)
                    leases.append(holder)
            if len(leases) == count and all(map(_is_free, ports)):
                held.push(trial.pop_all())
                return first, tuple(each.fileno() for each in leases)
    raise ServerError(f"found no {count} free ports in a row between {PORTS[0]} and {PORTS[-1]}")


def _is_free(port: int) -> bool:
    with socket.socket() as trial, contextlib.suppress(OSError):
        trial.bind(("", port))
        return True
    return False
