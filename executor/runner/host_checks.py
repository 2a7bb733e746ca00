"""What a host needs for a long run, and how to mend what it lacks. None of these checks starts a server."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from executor.errors import ServerError
from executor.servers.apptainer import ApptainerImage
from executor.servers.container import Container
from executor.servers.gpus import nvidia_gpus, vulkan_uuids
from executor.servers.launched import EXPOSURE, PORT_COUNT, Installed, Launched, Unreal, best_isolation, with_gpus
from executor.servers.leases import PORTS, lease_ports
from executor.servers.source import ServerSource
from recorder import InputError
from recorder.files import LEAST_FREE_MIB
from scenarios.carla_api import require_carla

ROUTE_MIB = 20
"""The log of a route that runs to the tick cap in traffic takes about this much."""


@dataclass(frozen=True)
class Finding:
    """The outcome of one check of the host."""

    subject: str
    verdict: Literal["ok", "warning", "fault"]
    """A fault stops `run`. A warning does not, since the server's own boot is the better judge."""
    text: str


def check_host(sources: Sequence[ServerSource], gpus: str | None, out: Path, routes: int) -> Iterator[Finding]:
    """Yields a finding for each check that applies to this kind of server."""
    yield from check_without_gpus(sources, out, routes)
    if isinstance(sources[0], Unreal) or gpus:
        yield from _graphics(sources, gpus)


def check_without_gpus(sources: Sequence[ServerSource], out: Path, routes: int) -> Iterator[Finding]:
    """Yields the findings that do not concern the host's GPUs."""
    source = sources[0]
    yield _client()
    yield _disk(out, routes)
    if isinstance(source, Launched):
        yield _ports(len(sources))
    if isinstance(source, Installed):
        yield _installation(source)
    if isinstance(source, Container):
        yield _image(source)
    if isinstance(source, Installed | ApptainerImage):
        yield _user()
        yield _network(source.exposed)


def _client() -> Finding:
    """Checks that the `carla` package is installed."""
    try:
        require_carla("driving")
    except InputError as error:
        return Finding("Client", "fault", str(error))
    return Finding("Client", "ok", "the carla package is installed")


def free_mib(out: Path) -> int:
    """Returns the free space on the disk on which that folder lies, or will lie."""
    return shutil.disk_usage(_nearest_existing(out)).free // 2**20


def _nearest_existing(out: Path) -> Path:
    return next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())


def _disk(out: Path, routes: int) -> Finding:
    """Checks that the output folder is writable, and has room for the logs of that many routes."""
    folder = _nearest_existing(out)
    free = free_mib(out)
    needed = routes * ROUTE_MIB
    if not os.access(folder, os.W_OK):
        return Finding("Disk", "fault", f"{folder} is not writable; choose another --out")
    if free < LEAST_FREE_MIB:
        return Finding("Disk", "fault", f"{folder}: the disk is full; free some space, or choose another --out")
    if free < needed:
        return Finding("Disk", "warning", f"{folder} has {free} MiB free, and the logs may take {needed}; free some")
    return Finding("Disk", "ok", f"{free / 1024:.1f} GiB free in {folder}")


def _ports(workers: int) -> Finding:
    """Checks that enough ports are free for that many servers."""
    try:
        with contextlib.ExitStack() as held:
            for _ in range(workers):
                lease_ports(PORT_COUNT, held)
    except ServerError as error:
        return Finding("Ports", "fault", f"{error}; stop what uses them")
    return Finding("Ports", "ok", f"enough are free between {PORTS[0]} and {PORTS[-1]}")


def _installation(source: Installed) -> Finding:
    """Checks that the CARLA installation has its start script."""
    try:
        return Finding("Launcher", "ok", str(source.script()))
    except InputError as error:
        return Finding("Launcher", "fault", f"{error}; give the folder into which CARLA was unpacked")


def _user() -> Finding:
    """Checks that the user is not root."""
    if os.geteuid() == 0:
        return Finding("User", "warning", "Unreal refuses to run as root; change to an ordinary user")
    return Finding("User", "ok", "not root")


def _network(exposed: bool) -> Finding:
    """Checks that the servers can be kept off the network."""
    if exposed:
        return Finding("Network", "warning", f"with --expose-server, {EXPOSURE}")
    try:
        isolation = best_isolation()
    except InputError as error:
        return Finding("Network", "fault", str(error))
    return Finding("Network", "ok", f"servers are reachable from this host only, through {isolation.value}")


def _image(source: Container) -> Finding:
    """Checks that a container of the image can be started."""
    try:
        return Finding("Launcher", "ok", source.check())
    except InputError as error:
        return Finding("Launcher", "fault", str(error))


def _graphics(sources: Sequence[ServerSource], gpus: str | None) -> Iterator[Finding]:
    """Checks that the chosen GPUs exist and, for an installed CARLA, that Vulkan sees an NVIDIA GPU."""
    present = nvidia_gpus()
    try:
        chosen = dict.fromkeys(share.server for _, share in with_gpus(sources, gpus) if share.server)
    except InputError as error:
        yield Finding("GPU", "fault", str(error))
        return
    if not present:
        yield Finding("GPU", "warning", "nvidia-smi shows no GPU; install NVIDIA's driver, or ask for a GPU node")
        return
    uses = [f"GPU {gpu.number} is Vulkan adapter {gpu.adapter}" for gpu in chosen if gpu.adapter is not None]
    yield Finding("GPU", "ok", "; ".join([f"{len(present)} found", *uses]))
    if isinstance(sources[0], Installed):
        adapters = vulkan_uuids()
        if adapters is None:
            yield Finding("Vulkan", "warning", "vulkaninfo is missing or fails; install vulkan-tools and libvulkan1")
        elif not {gpu.uuid for gpu in present}.intersection(adapters):
            remedy = (
                "install NVIDIA's Vulkan driver (nvidia_icd.json); in a container, set NVIDIA_DRIVER_CAPABILITIES=all"
            )
            yield Finding("Vulkan", "warning", f"it sees no NVIDIA GPU; {remedy}")
        else:
            yield Finding("Vulkan", "ok", f"{len(adapters)} adapters")
