"""What Docker and Apptainer have in common: how CARLA is started inside an image."""

import abc
import json
import shlex
from dataclasses import dataclass

from executor.servers.gpus import Gpu
from executor.servers.launched import SCRIPTS, Unreal
from executor.servers.vulkan import DRIVERS_ORDER

CARLA_FOLDERS = "/home/carla", "/workspace"
"""Where the official images keep CARLA: up to 0.9.15, and since."""

_MANIFEST = {"file_format_version": "1.0.0", "ICD": {"library_path": "libGLX_nvidia.so.0", "api_version": "1.3.0"}}

# Vulkan is left with NVIDIA's driver alone, because an image may bring a software adapter, which would shift the
# adapters' numbers or be chosen itself. Some container runtimes supply that driver without its manifest.
_ONLY_NVIDIA = (
    'for icd in {/etc,/usr/share}/vulkan/icd.d/nvidia_icd.json "$1/nvidia_icd.json"; do [ -s "$icd" ] && break; done',
    f'[ -s "$icd" ] || echo {shlex.quote(json.dumps(_MANIFEST))} > "$icd"',
    f'export VK_ICD_FILENAMES="$icd" VK_DRIVER_FILES="$icd" {" ".join(map("=".join, DRIVERS_ORDER.items()))}',
    "unset DISPLAY WAYLAND_DISPLAY",
)
_START_CARLA = (
    f'for folder in . "${{CARLA_ROOT:-.}}" {" ".join(CARLA_FOLDERS)}; do for script in {" ".join(SCRIPTS)}',
    'do [ -f "$folder/$script" ] && cd "$folder" && exec bash "$script" "${@:2}"; done; done',
    f'echo "the image has no {" or ".join(SCRIPTS)} in {", ".join(CARLA_FOLDERS)} or its CARLA_ROOT" >&2; exit 1',
)


@dataclass(frozen=True, kw_only=True)
class Container(Unreal):
    in_container = True

    @abc.abstractmethod
    def check(self) -> str:
        """Says how servers will be started, or raises an `InputError` with the remedy."""

    def launch(self, port: int, gpu: Gpu | None, scratch: str) -> list[str]:
        """The command to run inside. `scratch` is a writable folder there, which goes with the container."""
        return ["bash", "-c", "; ".join(_ONLY_NVIDIA + _START_CARLA), "bash", scratch, *self.flags(port, gpu)]
