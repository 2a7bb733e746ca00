"""Servers that we start and stop."""

import abc
import contextlib
import dataclasses
import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from executor.errors import ServerError
from executor.processes.child import Child
from executor.processes.isolation import Isolation
from executor.processes.reaper import ProcessSpec
from executor.processes.relay import LOOPBACK
from executor.servers.gpu_memory import check_placement, gpu_memory
from executor.servers.gpus import Gpu, GpuShare, headless_environment, share_gpus
from executor.servers.leases import lease_ports
from executor.servers.source import Boot, RunningServer, ServerSource, greet
from executor.servers.tools import failure_of, output_of
from recorder import InputError

SCRIPTS = ("CarlaUE4.sh", "CarlaUnreal.sh")
"""The names of CARLA's start script, on Unreal 4 and on Unreal 5."""
PORT_COUNT = 3
"""A server takes this many ports in a row: for calls, for streams, and for secondary servers."""
EXPOSURE = "anyone who can reach this host can command its CARLA servers"
"""The risk of `--expose-server`, as messages word it."""

_POLL_S = 0.05
"""A booting server is tried this often."""
_THREAD_CAPS = "-RPCThreads=4", "-StreamingThreads=4", "-SecondaryThreads=4"
"""Without these flags, CARLA starts a thread for each core of the host, whatever its share of them."""


class Launched(ServerSource):
    """A source of servers that run as our own child processes, on ports that we lease."""

    @abc.abstractmethod
    def process(self, port: int, gpu: Gpu | None) -> ProcessSpec:
        """Returns how to start a server on that port and GPU."""

    def start(self, boot: Boot) -> RunningServer:
        """Launches a server, and returns once it answers."""
        port, leases = lease_ports(PORT_COUNT, boot.held)
        with boot.output.pipe() as output:
            child = Child(dataclasses.replace(self.process(port, boot.gpu), fds=leases), output)
        boot.held.callback(boot.output.drain)
        boot.held.callback(child.stop, at_once=True)
        boot.meanwhile()
        countdown = boot.countdown("the server did not answer")

        def check() -> None:
            countdown()
            if child.sentinel.poll():
                raise ServerError(f"the server {child.fate()} while starting")

        while True:
            check()
            if self.holds(child, port):
                with contextlib.suppress(OSError):
                    tripwire = boot.held.enter_context(greet(LOOPBACK, port, check))
                    break
            time.sleep(_POLL_S)
        return RunningServer(LOOPBACK, port, tripwire, child)

    def holds(self, child: Child, port: int) -> bool:
        """Returns whether the child listens there. A stranger may have taken the port meanwhile, and is left alone."""
        for process in child.processes():
            with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                if any(c.status == psutil.CONN_LISTEN and c.laddr.port == port for c in process.net_connections("tcp")):
                    return True
        return False


@dataclass(frozen=True, kw_only=True)
class Unreal(Launched):
    """A source of real CARLA servers, which render on a GPU."""

    arguments: tuple[str, ...] = ()
    """The user's own arguments for the server's script."""

    in_container = False

    @property
    def renders(self) -> bool:
        """Whether the servers use a GPU, which the flag `-nullrhi` keeps them from."""
        return "-nullrhi" not in map(str.lower, self.arguments)

    def start(self, boot: Boot) -> RunningServer:
        """Launches a server whose `verify` checks that it renders on its GPU."""
        gpu = boot.gpu
        if gpu is None or not self.renders:
            return super().start(boot)
        # Later boots use the same adapter, while other workers' servers come and go and blur the GPU's total.
        before = gpu_memory() if boot.is_first else None
        server = super().start(boot)

        def verify() -> None:
            assert server.child is not None
            check_placement(gpu, self.pids(server.child, server.port), before)

        return dataclasses.replace(server, verify=verify)

    def pids(self, child: Child, port: int) -> set[int]:
        """Returns the ids of the server's processes."""
        return {process.pid for process in child.processes()}

    def flags(self, port: int, gpu: Gpu | None) -> list[str]:
        """Returns the arguments for CARLA's script. Unreal takes the first of two values, so the user's threads win."""
        adapter = [f"-graphicsadapter={gpu.adapter}"] if gpu and gpu.adapter is not None else []
        return ["-RenderOffScreen", "-nosound", f"-carla-rpc-port={port}", *adapter, *self.arguments, *_THREAD_CAPS]


@dataclass(frozen=True)
class Installed(Unreal):
    """Starts each server from a CARLA installation on this host."""

    root: Path
    exposed: bool = False
    """Whether other hosts may reach the server. CARLA listens on every interface, and takes orders from anyone."""

    def script(self) -> Path:
        """Returns the installation's start script, and raises if it has none."""
        for name in SCRIPTS:
            if (self.root / name).is_file():
                return self.root / name
        raise InputError(f"{self.root}: holds neither {' nor '.join(SCRIPTS)}")

    def process(self, port: int, gpu: Gpu | None) -> ProcessSpec:
        command = ["bash", str(self.script()), *self.flags(port, gpu)]
        spec = ProcessSpec(command, headless_environment(), self.root)
        return spec if self.exposed else isolated(spec, client_ports(port))

    def client_environment(self) -> dict[str, str]:
        return {"CARLA_ROOT": str(self.root)}


def with_gpus(sources: Sequence[ServerSource], choice: str | None) -> list[tuple[ServerSource, GpuShare]]:
    """Pairs each source with its worker's share of the GPUs. `choice` is the value of `--gpus`."""
    first = sources[0]
    renders = isinstance(first, Unreal)
    in_container = isinstance(first, Unreal) and first.in_container
    return list(zip(sources, share_gpus(choice, len(sources), renders=renders, in_container=in_container), strict=True))


def client_ports(port: int) -> tuple[int, int]:
    """Returns the ports that a client uses of the server on that port: for calls, and for streams."""
    return port, port + 1


def isolated(spec: ProcessSpec, ports: tuple[int, ...] = ()) -> ProcessSpec:
    """Returns that process, kept off the network in the best way that this host has. It raises if there is none."""
    isolation = best_isolation()
    _make_nvidia_devices()
    return isolation.apply(spec, ports)


@functools.cache
def best_isolation() -> Isolation:
    """Returns how this host keeps other hosts away from a CARLA that it starts outside Docker, or raises."""
    obstacles = []
    for isolation in Isolation:
        failure = failure_of(isolation.apply(ProcessSpec(["true"])))
        if failure is None:
            return isolation
        obstacles.append(failure.rpartition("it last printed: ")[2])
    raise InputError(
        f"this host cannot keep CARLA off the network ({'; '.join(obstacles)}); have one of these allowed, "
        f"or use a Docker image, or accept with --expose-server that {EXPOSURE}"
    )


@functools.cache
def _make_nvidia_devices() -> None:
    """Has `/dev/nvidia-modeset` made, if NVIDIA's driver is installed.

    Vulkan would make it on first use, with a setuid program. Such a program has no privileges in an isolated process.
    """
    output_of("nvidia-modprobe", "-m")
