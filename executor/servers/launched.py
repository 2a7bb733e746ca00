"""Servers that we start and stop."""

import abc
import contextlib
import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from executor.errors import ServerError
from executor.processes.child import Child
from executor.processes.reaper import ProcessSpec
from executor.servers.exposure import require_confinement
from executor.servers.gpu_memory import check_placement, gpu_memory
from executor.servers.gpus import Gpu, GpuShare, share_gpus
from executor.servers.leases import lease_ports
from executor.servers.probe import greet
from executor.servers.source import Boot, RunningServer, ServerSource
from executor.servers.vulkan import headless_environment
from recorder import InputError

SCRIPTS = ("CarlaUE4.sh", "CarlaUnreal.sh")
PORT_COUNT = 3
"""For calls, for streams, and for secondary servers."""
LOOPBACK = "127.0.0.1"

_POLL_S = 0.05


class Launched(ServerSource):
    @abc.abstractmethod
    def process(self, port: int, gpu: Gpu | None) -> ProcessSpec: ...

    def start(self, boot: Boot) -> RunningServer:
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
        """Whether it listens there. A stranger may have taken the port meanwhile, and must be left alone."""
        for process in child.processes():
            with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                if any(c.status == psutil.CONN_LISTEN and c.laddr.port == port for c in process.net_connections("tcp")):
                    return True
        return False


@dataclass(frozen=True, kw_only=True)
class Unreal(Launched):
    arguments: tuple[str, ...] = ()
    """The user's, for the server's script."""

    in_container = False

    def start(self, boot: Boot) -> RunningServer:
        if (gpu := boot.gpu) is None or "-nullrhi" in map(str.lower, self.arguments):  # that flag turns rendering off
            return super().start(boot)
        # Later boots use the same adapter, while other workers' servers come and go and blur the GPU's total.
        before = gpu_memory() if boot.is_first else None
        server = super().start(boot)

        def verify() -> None:
            assert server.child is not None
            check_placement(gpu, self.pids(server.child, server.port), before)

        return dataclasses.replace(server, verify=verify)

    def pids(self, child: Child, port: int) -> set[int]:
        return {process.pid for process in child.processes()}

    def flags(self, port: int, gpu: Gpu | None) -> list[str]:
        adapter = [f"-graphicsadapter={gpu.adapter}"] if gpu and gpu.adapter is not None else []
        return ["-RenderOffScreen", "-nosound", f"-carla-rpc-port={port}", *adapter, *self.arguments]


@dataclass(frozen=True)
class Installed(Unreal):
    root: Path
    exposed: bool = False
    """Whether other hosts may reach it. CARLA listens on every interface, and takes orders from anyone."""

    def script(self) -> Path:
        for name in SCRIPTS:
            if (self.root / name).is_file():
                return self.root / name
        raise InputError(f"{self.root}: holds neither {' nor '.join(SCRIPTS)}")

    def process(self, port: int, gpu: Gpu | None) -> ProcessSpec:
        if not self.exposed:
            require_confinement()
        command = ["bash", str(self.script()), *self.flags(port, gpu)]
        return ProcessSpec(command, headless_environment(), self.root, loopback_only=not self.exposed)

    def client_environment(self) -> dict[str, str]:
        return {"CARLA_ROOT": str(self.root)}


def with_gpus(sources: Sequence[ServerSource], choice: str | None) -> list[tuple[ServerSource, GpuShare]]:
    first = sources[0]
    renders, in_container = (True, first.in_container) if isinstance(first, Unreal) else (False, False)
    return list(zip(sources, share_gpus(choice, len(sources), renders=renders, in_container=in_container), strict=True))
