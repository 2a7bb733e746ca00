"""Servers that we start and stop."""

import abc
import contextlib
import dataclasses
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from executor.errors import ServerError
from executor.processes.child import Child
from executor.processes.reaper import ProcessSpec
from executor.servers.exposure import require_confinement
from executor.servers.gpus import Gpu, check_placement, choose_gpus
from executor.servers.leases import lease_ports
from executor.servers.probe import greet
from executor.servers.source import Boot, RunningServer, ServerSource
from recorder import InputError

SCRIPTS = ("CarlaUE4.sh", "CarlaUnreal.sh")
PORT_COUNT = 3
"""For calls, for streams, and for secondary servers."""

_LOOPBACK = "127.0.0.1"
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
        countdown = boot.countdown("the server did not answer")

        def check() -> None:
            countdown()
            if child.sentinel.poll():
                raise ServerError(f"the server {child.fate()} while starting")

        while True:
            check()
            if self.holds(child, port):
                with contextlib.suppress(OSError):
                    tripwire = boot.held.enter_context(greet(_LOOPBACK, port, check))
                    break
            time.sleep(_POLL_S)
        if boot.gpu:
            check_placement(boot.gpu, {process.pid for process in child.processes()})
        return RunningServer(_LOOPBACK, port, tripwire, child)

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
        return ProcessSpec(
            ["bash", str(self.script()), *self.flags(port, gpu)], cwd=self.root, loopback_only=not self.exposed
        )

    def client_environment(self) -> dict[str, str]:
        return {"CARLA_ROOT": str(self.root)}


@dataclass(frozen=True)
class Image(Unreal):
    name: str

    def process(self, port: int, gpu: Gpu | None) -> ProcessSpec:
        container = f"tachograph-{port}-{os.urandom(4).hex()}"
        # CARLA is reported to fail in a container that sees only one GPU, or lacks the graphics capability.
        nvidia = ["--runtime=nvidia", "--env=NVIDIA_VISIBLE_DEVICES=all", "--env=NVIDIA_DRIVER_CAPABILITIES=all"]
        ports = [f"--publish={_LOOPBACK}:{each}:{each}" for each in (port, port + 1)]
        launch = f'for script in {" ".join(SCRIPTS)}; do [ -f "$script" ] && break; done; exec bash "$script" "$@"'
        command = ["docker", "run", "--rm", "--pull=never", f"--name={container}", *nvidia, *ports, "--", self.name]
        return ProcessSpec(
            [*command, "bash", "-c", launch, "bash", *self.flags(port, gpu)],
            afterwards=["docker", "rm", "--force", container],
        )

    def holds(self, child: Child, port: int) -> bool:
        """Docker's own processes listen, and it refuses to start if the port is taken."""
        return True


def with_gpus(sources: Sequence[ServerSource], choice: str | None) -> list[tuple[ServerSource, Gpu | None]]:
    """The workers take the GPUs in turn."""
    gpus = choose_gpus(choice, renders=isinstance(sources[0], Unreal), in_container=isinstance(sources[0], Image))
    return [(source, gpus[n % len(gpus)] if gpus else None) for n, source in enumerate(sources)]
