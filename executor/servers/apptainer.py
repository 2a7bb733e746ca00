"""Servers in Apptainer or Singularity containers, which are our own descendants and share the host's network."""

import functools
import shutil
from dataclasses import dataclass
from pathlib import Path

from executor.processes.reaper import ProcessSpec
from executor.servers.container import CARLA_FOLDERS, Container
from executor.servers.gpus import Gpu
from executor.servers.launched import EXPOSURE, client_ports, isolated
from executor.servers.tools import failure_of
from recorder import InputError

_SCRATCH = "/tachograph"
"""The writable folder inside a container, which goes with it."""


@dataclass(frozen=True)
class ApptainerImage(Container):
    """Starts each server in a container of an Apptainer or Singularity image."""

    path: Path
    """An image file, or a sandbox folder."""
    exposed: bool = False
    """Whether other hosts may reach the server."""

    def check(self) -> str:
        return f"image {self.path}, with {self._program}"

    def process(self, port: int, gpu: Gpu | None) -> ProcessSpec:
        command = self.launch(port, gpu, _SCRATCH)
        return self._spec(self._program, command, confined=not self.exposed, ports=client_ports(port))

    def _spec(self, program: str, command: list[str], confined: bool, ports: tuple[int, ...] = ()) -> ProcessSpec:
        """Returns the process that runs the command in a container. A `confined` one is kept off the network."""
        # A confined process gains nothing from a setuid program, so a setuid installation must use a user namespace.
        options = ["--userns"] if confined else []
        # The host's folders must not cover the image's CARLA. The user's own home is still mounted, for Unreal's files.
        unmounted = ",".join(("hostfs", "cwd", "/home", *CARLA_FOLDERS))
        options += ["--nv", "--cleanenv", "--pwd=/", f"--no-mount={unmounted}", f"--scratch={_SCRATCH}"]
        spec = ProcessSpec([program, "exec", *options, str(self.path), *command])
        return isolated(spec, ports) if confined else spec

    @functools.cached_property
    def _program(self) -> str:
        """The path of `apptainer` or `singularity`, once it has been seen to start a container as a server needs."""
        program = shutil.which("apptainer") or shutil.which("singularity")
        if not program:
            raise InputError(f"{self.path} needs apptainer or singularity; install one, or load its module")
        failure = self._failure(program, confined=not self.exposed)
        if failure is None:
            return program
        if self.exposed or self._failure(program, confined=False) is not None:
            raise InputError(f"{program} cannot run {self.path}: it {failure}")
        raise InputError(
            f"{program} works here only with setuid, which rules out keeping CARLA off the network (it {failure}); "
            "have user namespaces allowed, or unpack CARLA for --carla-root, "
            f"or accept with --expose-server that {EXPOSURE}"
        )

    def _failure(self, program: str, confined: bool) -> str | None:
        """Starts a container that does nothing, and returns why that failed, or None if it worked."""
        advice = "; if it unpacks the image each time, give a sandbox folder"
        return failure_of(self._spec(program, ["true"], confined), advice)
