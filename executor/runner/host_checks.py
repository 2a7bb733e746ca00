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
from executor.servers.exposure import EXPOSURE, require_confinement
from executor.servers.gpus import nvidia_gpus
from executor.servers.launched import PORT_COUNT, Installed, Launched, Unreal, with_gpus
from executor.servers.leases import PORTS, lease_ports
from executor.servers.source import ServerSource
from executor.servers.vulkan import vulkan_uuids
from recorder import InputError
from recorder.files import LEAST_FREE_MIB
from scenarios.carla_api import require_carla

ROUTE_MIB = 20
"""About the log of a route that runs to the tick cap in traffic."""


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Literal["ok", "warning", "fault"]
    """`run` goes on after a warning: the server's own boot is the better judge."""
    text: str


def check_host(sources: Sequence[ServerSource], gpus: str | None, out: Path, routes: int) -> Iterator[Finding]:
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
    if isinstance(source, Unreal) or gpus:
        yield from _graphics(sources, gpus)


def _client() -> Finding:
    try:
        require_carla("driving")
    except InputError as error:
        return Finding("Client", "fault", str(error))
    return Finding("Client", "ok", "the carla package is installed")


def free_mib(out: Path) -> int:
    return shutil.disk_usage(_nearest_existing(out)).free // 2**20


def _nearest_existing(out: Path) -> Path:
    return next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())


def _disk(out: Path, routes: int) -> Finding:
    folder, free, needed = _nearest_existing(out), free_mib(out), routes * ROUTE_MIB
    if not os.access(folder, os.W_OK):
        return Finding("Disk", "fault", f"{folder} is not writable; choose another --out")
    if free < LEAST_FREE_MIB:
        return Finding("Disk", "fault", f"{folder}: the disk is full; free some space, or choose another --out")
    if free < needed:
        return Finding("Disk", "warning", f"{folder} has {free} MiB free, and the logs may take {needed}; free some")
    return Finding("Disk", "ok", f"{free / 1024:.1f} GiB free in {folder}")


def _ports(workers: int) -> Finding:
    try:
        with contextlib.ExitStack() as held:
            for _ in range(workers):
                lease_ports(PORT_COUNT, held)
    except ServerError as error:
        return Finding("Ports", "fault", f"{error}; stop what uses them")
    return Finding("Ports", "ok", f"enough are free between {PORTS[0]} and {PORTS[-1]}")


def _installation(source: Installed) -> Finding:
    try:
        return Finding("Launcher", "ok", str(source.script()))
    except InputError as error:
        return Finding("Launcher", "fault", f"{error}; give the folder into which CARLA was unpacked")


def _user() -> Finding:
    if os.geteuid() == 0:
        return Finding("User", "warning", "Unreal refuses to run as root; change to an ordinary user")
    return Finding("User", "ok", "not root")


def _network(exposed: bool) -> Finding:
    if exposed:
        return Finding("Network", "warning", f"with --expose-server, {EXPOSURE}")
    try:
        require_confinement()
    except InputError as error:
        return Finding("Network", "fault", str(error))
    return Finding("Network", "ok", "servers are reachable from this host only")


def _image(source: Container) -> Finding:
    try:
        return Finding("Launcher", "ok", source.check())
    except InputError as error:
        return Finding("Launcher", "fault", str(error))


def _graphics(sources: Sequence[ServerSource], gpus: str | None) -> Iterator[Finding]:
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
        if (adapters := vulkan_uuids()) is None:
            yield Finding("Vulkan", "warning", "vulkaninfo is missing or fails; install vulkan-tools and libvulkan1")
        elif not {gpu.uuid for gpu in present}.intersection(adapters):
            remedy = (
                "install NVIDIA's Vulkan driver (nvidia_icd.json); in a container, set NVIDIA_DRIVER_CAPABILITIES=all"
            )
            yield Finding("Vulkan", "warning", f"it sees no NVIDIA GPU; {remedy}")
        else:
            yield Finding("Vulkan", "ok", f"{len(adapters)} adapters")
