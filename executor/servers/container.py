"""What Docker and Apptainer have in common: how CARLA is started inside an image."""

import abc
import json
import shlex
from dataclasses import dataclass

from executor.servers.gpus import DRIVERS_ORDER, Gpu
from executor.servers.launched import SCRIPTS, Unreal

CARLA_FOLDERS = "/home/carla", "/workspace"
"""Where the official images keep CARLA: up to 0.9.15, and since."""

_MANIFEST = {"file_format_version": "1.0.0", "ICD": {"library_path": "libGLX_nvidia.so.0", "api_version": "1.3.0"}}
"""The file that tells Vulkan where NVIDIA's driver is."""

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
"""These shell commands find CARLA's script in the image, and run it."""


@dataclass(frozen=True, kw_only=True)
class Container(Unreal):
    """A source of Unreal servers that run inside an image."""

    in_container = True

    @abc.abstractmethod
    def check(self) -> str:
        """Says how servers will be started, or raises an `InputError` with the remedy."""

    def launch(self, port: int, gpu: Gpu | None, scratch: str) -> list[str]:
        """Returns the command that starts CARLA inside. `scratch` is a writable folder that goes with the container."""
        return ["bash", "-c", "; ".join(_ONLY_NVIDIA + _START_CARLA), "bash", scratch, *self.flags(port, gpu)]
