"""Turns a configuration into servers. Here the executor is given the embedded server as one more kind."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from executor.config import ServerConfig
from executor.processes.child import python_command
from executor.processes.reaper import ProcessSpec
from executor.servers.apptainer import ApptainerImage
from executor.servers.borrowed import Borrowed
from executor.servers.docker import DockerImage
from executor.servers.gpus import Gpu, gpu_names
from executor.servers.launched import Installed, Launched
from executor.servers.source import ServerSource
from simulator.maps import MapLibrary
from tachograph.launch import embedded_server


@dataclass(frozen=True)
class Embedded(Launched):
    """Launches Tachograph's embedded server in a process of its own."""

    maps: Path | None = None
    dialect: str | None = None
    """The server speaks this version of CARLA's protocol, or by default that of the installed client."""

    def process(self, port: int, gpu: Gpu | None) -> ProcessSpec:
        maps = f"Path({str(self.maps)!a})" if self.maps else None
        call = f"{embedded_server.serve.__name__}(port={port}, maps={maps}, carla_version={self.dialect!a})"
        # Its matrices are small, and OpenBLAS's idle threads would spin on every other core.
        return ProcessSpec(python_command(embedded_server.__name__, call), os.environ | {"OPENBLAS_NUM_THREADS": "1"})


def server_sources(config: ServerConfig) -> Sequence[ServerSource]:
    """Returns where each worker gets its server from. If their number is left free, there is one item for each GPU."""
    if config.server:
        return [*dict.fromkeys(map(Borrowed.parse, config.server))][: config.workers]
    source: ServerSource
    if config.carla_root:
        source = Installed(config.carla_root, config.expose_server, arguments=config.server_arg)
    elif config.apptainer_image:
        source = ApptainerImage(config.apptainer_image, config.expose_server, arguments=config.server_arg)
    elif config.image:
        source = DockerImage(config.image, arguments=config.server_arg)
    else:
        assert config.embedded, "every kind of server needs a branch here"
        MapLibrary(config.maps)  # refuses a folder without maps
        source = Embedded(config.maps, config.carla_release)
    return [source] * (config.workers or len(gpu_names(config.gpus)) or 1)
