"""Claims against the other runs on this host.

A lease is a Unix socket with an abstract name. It has the same scope as a port, works between users, and ends with
the last process that holds it.
"""

import contextlib
import random
import socket

from executor.errors import ServerError

PORTS = range(20000, 30000)
"""Clear of CARLA's defaults, and of the ports that Linux gives to outgoing connections."""

_TRIES = 200


def lease(name: str) -> socket.socket | None:
    """None if another holds it."""
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f"\0tachograph {name}")
    except OSError:
        holder.close()
        return None
    return holder


def lease_ports(count: int, held: contextlib.ExitStack) -> tuple[int, tuple[int, ...]]:
    """The first of that many free ports in a row, and the leases' file descriptors, for their user to inherit."""
    for first in random.SystemRandom().sample(PORTS[:-count], _TRIES):
        ports = range(first, first + count)
        with contextlib.ExitStack() as trial:
            leases = [trial.enter_context(found) for port in ports if (found := lease(f"port {port}"))]
            if len(leases) == count and all(map(_is_free, ports)):
                held.push(trial.pop_all())
                return first, tuple(each.fileno() for each in leases)
    raise ServerError(f"found no {count} free ports in a row between {PORTS[0]} and {PORTS[-1]}")


def _is_free(port: int) -> bool:
    with socket.socket() as trial, contextlib.suppress(OSError):
        trial.bind(("", port))
        return True
    return False
