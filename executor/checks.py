"""What a host needs for a long run, and how to mend what it lacks. None of these checks starts a server."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from executor.errors import ServerError
from executor.servers.exposure import EXPOSURE, require_confinement
from executor.servers.gpus import nvidia_gpus, output_of, vulkan_uuids
from executor.servers.launched import PORT_COUNT, Image, Installed, Launched, Unreal, with_gpus
from executor.servers.leases import PORTS, lease_ports
from executor.servers.source import ServerSource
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
        yield from _installation(source)
        yield _network(source)
    if isinstance(source, Image):
        yield _image(source)
    if isinstance(source, Unreal) or gpus:
        yield from _graphics(sources, gpus)


def _client() -> Finding:
    try:
        require_carla("driving")
    except InputError as error:
        return Finding("Client", "fault", str(error))
    return Finding("Client", "ok", "the carla package is installed")


def _disk(out: Path, routes: int) -> Finding:
    folder = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    free, needed = shutil.disk_usage(folder).free // 2**20, routes * ROUTE_MIB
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


def _installation(source: Installed) -> Iterator[Finding]:
    try:
        yield Finding("Launcher", "ok", str(source.script()))
    except InputError as error:
        yield Finding("Launcher", "fault", f"{error}; give the folder into which CARLA was unpacked")
    if os.geteuid() == 0:
        yield Finding("User", "warning", "Unreal refuses to run as root; change to an ordinary user")
    else:
        yield Finding("User", "ok", "not root")


def _network(source: Installed) -> Finding:
    if source.exposed:
        return Finding("Network", "warning", f"with --expose-server, {EXPOSURE}")
    try:
        require_confinement()
    except InputError as error:
        return Finding("Network", "fault", str(error))
    return Finding("Network", "ok", "servers are reachable from this host only")


def _image(source: Image) -> Finding:
    if (runtimes := output_of("docker", "info", "--format={{json .Runtimes}}")) is None:
        return Finding("Launcher", "fault", "docker does not answer; install and start it, and join its group")
    if '"nvidia"' not in runtimes:
        remedy = "install the NVIDIA Container Toolkit, and run nvidia-ctk runtime configure --runtime=docker"
        return Finding("Launcher", "fault", f"docker lacks the nvidia runtime; {remedy}")
    if output_of("docker", "image", "inspect", "--", source.name) is None:
        return Finding("Launcher", "fault", f"docker has no image {source.name}; pull or build it first")
    return Finding("Launcher", "ok", f"image {source.name}")


def _graphics(sources: Sequence[ServerSource], gpus: str | None) -> Iterator[Finding]:
    present = nvidia_gpus()
    try:
        chosen = dict.fromkeys(gpu for _, gpu in with_gpus(sources, gpus) if gpu)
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
