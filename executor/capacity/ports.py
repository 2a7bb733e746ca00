"""Finds an agent that listens on a fixed port, which a second agent could not bind or, worse, would connect to."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

import psutil

_CHOSEN_BY_THE_KERNEL = Path("/proc/sys/net/ipv4/ip_local_port_range")


def listens_on_a_fixed_port(processes: Iterable[psutil.Process], leased: int) -> bool:
    """Returns whether one of those processes listens on a port that is not `leased`, nor the kernel's choice."""
    first, last = map(int, _CHOSEN_BY_THE_KERNEL.read_text().split())
    for process in processes:
        with contextlib.suppress(psutil.Error):
            ports = [each.laddr.port for each in process.net_connections("tcp") if each.status == psutil.CONN_LISTEN]
            if any(port != leased and not first <= port <= last for port in ports):
                return True
    return False
