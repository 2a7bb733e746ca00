"""Deals GPUs out to workers. CUDA and Vulkan number a host's GPUs differently, so they are matched by UUID."""

import itertools
import os
import re
from dataclasses import dataclass, replace

from executor.servers.tools import output_of
from recorder import InputError

DRIVERS_ORDER = {"VK_LOADER_DISABLE_SELECT": "1", "NODEVICE_SELECT": "1"}
"""These variables keep Vulkan's loader and Mesa's layer from sorting the adapters, as only some versions do."""

_CHOICE = re.compile(r"(\d+|GPU-[0-9a-fA-F-]+)(?::(\d+))?")
"""Matches one entry of `--gpus`: a number or a UUID, and perhaps a Vulkan adapter after a colon."""
_CUDA_DEVICE = re.compile(r"\d+|(GPU|MIG)-\S+")
"""Matches one entry of `CUDA_VISIBLE_DEVICES`."""


@dataclass(frozen=True)
class Gpu:
    """One of the host's NVIDIA GPUs."""

    number: int
    """The GPU's number in `nvidia-smi`."""
    uuid: str
    adapter: int | None = None
    """The value for `-graphicsadapter`, if the server must be told."""


@dataclass(frozen=True)
class GpuShare:
    """One worker's GPUs. An empty share leaves the choice to the server and the agent."""

    cuda_devices: tuple[str, ...] = ()
    """The entries of the agent's `CUDA_VISIBLE_DEVICES`."""
    server: Gpu | None = None
    """The GPU on which the server renders, which is the first of the share. It is None if nothing renders."""


def nvidia_gpus() -> list[Gpu]:
    """Returns the GPUs that `nvidia-smi` lists, or none if it is missing or fails."""
    listing = output_of("nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader") or ""
    return [Gpu(int(number), uuid) for number, uuid in re.findall(r"^(\d+), *(\S+)", listing, re.MULTILINE)]


def headless_environment() -> dict[str, str]:
    """Returns our environment without its display.

    A stale display makes Vulkan fail, and a live one can change the adapters' order.
    """
    return {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}


def vulkan_uuids(*, unsorted: bool = False) -> list[str] | None:
    """Returns the Vulkan adapters' UUIDs, in the order in which `-graphicsadapter` counts them.

    They are spelt as NVIDIA does. The answer is None without a working `vulkaninfo`.
    """
    report = output_of("vulkaninfo", env=headless_environment() | (DRIVERS_ORDER if unsorted else {}))
    if report is None:
        return None
    devices = re.split(r"^GPU\d+:\s*$", report, flags=re.MULTILINE)[1:]
    matches = (re.search(r"deviceUUID\s*=\s*(\S+)", text) for text in devices)
    return [f"GPU-{found[1]}" if found else "" for found in matches]


def allotted_gpus() -> list[str]:
    """Returns the GPUs in `CUDA_VISIBLE_DEVICES`. As for CUDA, an entry that is no device, such as -1, ends it."""
    entries = map(str.strip, os.environ.get("CUDA_VISIBLE_DEVICES", "").split(","))
    return list(itertools.takewhile(_CUDA_DEVICE.fullmatch, entries))


def gpu_names(choice: str | None) -> list[str]:
    """Returns the GPUs that `--gpus` names, or else the allotted ones."""
    return allotted_gpus() if choice is None else [name.strip() for name in choice.split(",")]


def share_gpus(choice: str | None, workers: int, *, renders: bool, in_container: bool = False) -> list[GpuShare]:
    """Returns a share for each worker. They take GPUs in turn, until every worker has one and every GPU is taken."""
    names = gpu_names(choice)
    if names and choice is None and not renders:
        return [GpuShare(tuple(names[n % len(names) :: workers])) for n in range(workers)]
    present = nvidia_gpus() if names else []
    if mig := next((name for name in names if name.startswith("MIG-")), None):
        raise InputError(f"{mig} is a MIG instance, on which a server cannot be placed; ask for whole GPUs")
    if choice is None and not present:
        return [GpuShare()] * workers
    # A job that sees only its own GPU may still be given that GPU's number on the whole node.
    chosen = present if choice is None and len(names) == len(present) == 1 else [_find(name, present) for name in names]
    if renders and len(present) > 1:
        chosen[:workers] = _with_adapters(chosen[:workers], present, in_container)
    hands = (chosen[n % len(chosen) :: workers] for n in range(workers))
    return [GpuShare(tuple(gpu.uuid for gpu in hand), hand[0] if renders else None) for hand in hands]


def _find(name: str, present: list[Gpu]) -> Gpu:
    """Returns the GPU that one entry of `--gpus` names, with the adapter that the entry gives."""
    if not (match := _CHOICE.fullmatch(name)):
        raise InputError(f"--gpus {name}: expected numbers as nvidia-smi shows them, such as 0,1")
    for gpu in present:
        if match[1] == str(gpu.number) or gpu.uuid.startswith(match[1]):
            return replace(gpu, adapter=int(match[2]) if match[2] else None)
    raise InputError(f"there is no GPU {match[1]}: nvidia-smi lists {len(present) or 'none'}")


def _with_adapters(chosen: list[Gpu], present: list[Gpu], in_container: bool) -> list[Gpu]:
    """Returns the chosen GPUs, each with its Vulkan adapter. `vulkaninfo` is asked for those not given."""
    if not (unknown := [gpu for gpu in chosen if gpu.adapter is None]):
        return chosen
    adapters = vulkan_uuids(unsorted=in_container) or []
    if in_container:  # it is left with one driver, NVIDIA's, so it counts each of those GPUs once and nothing else
        adapters = [uuid for uuid in dict.fromkeys(adapters) if uuid in {gpu.uuid for gpu in present}]
    if absent := next((gpu for gpu in unknown if gpu.uuid not in adapters), None):
        raise InputError(
            f"vulkaninfo does not show which Vulkan adapter GPU {absent.number} is; install vulkan-tools and NVIDIA's "
            f"Vulkan driver or, without --slurm, name the adapter, as in --gpus {absent.number}:ADAPTER"
        )
    return [replace(gpu, adapter=adapters.index(gpu.uuid)) if gpu in unknown else gpu for gpu in chosen]
