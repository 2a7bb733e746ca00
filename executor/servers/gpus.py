"""Deals GPUs out to workers. CUDA and Vulkan number a host's GPUs differently, so they are matched by UUID."""

import itertools
import os
import re
from dataclasses import dataclass, replace

from executor.servers.tools import output_of
from executor.servers.vulkan import vulkan_uuids
from recorder import InputError

_CHOICE = re.compile(r"(\d+|GPU-[0-9a-fA-F-]+)(?::(\d+))?")
_CUDA_DEVICE = re.compile(r"\d+|(GPU|MIG)-\S+")


@dataclass(frozen=True)
class Gpu:
    number: int
    """As `nvidia-smi` has it."""
    uuid: str
    adapter: int | None = None
    """For `-graphicsadapter`, if the server must be told."""


@dataclass(frozen=True)
class GpuShare:
    """One worker's GPUs. An empty share leaves the choice to the server and the agent."""

    cuda_devices: tuple[str, ...] = ()
    """For the agent's `CUDA_VISIBLE_DEVICES`."""
    server: Gpu | None = None
    """The first of them, if the server renders."""


def nvidia_gpus() -> list[Gpu]:
    listing = output_of("nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader") or ""
    return [Gpu(int(number), uuid) for number, uuid in re.findall(r"^(\d+), *(\S+)", listing, re.MULTILINE)]


def allotted_gpus() -> list[str]:
    """Those in `CUDA_VISIBLE_DEVICES`. As for CUDA, the list ends at the first entry that is no device, such as -1."""
    entries = map(str.strip, os.environ.get("CUDA_VISIBLE_DEVICES", "").split(","))
    return list(itertools.takewhile(_CUDA_DEVICE.fullmatch, entries))


def gpu_names(choice: str | None) -> list[str]:
    """Those of `--gpus`, or else the allotted ones."""
    return allotted_gpus() if choice is None else [name.strip() for name in choice.split(",")]


def share_gpus(choice: str | None, workers: int, *, renders: bool, in_container: bool = False) -> list[GpuShare]:
    """A share for each worker. They take the GPUs in turn, until every worker has one and every GPU is taken."""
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
    if not (match := _CHOICE.fullmatch(name)):
        raise InputError(f"--gpus {name}: expected numbers as nvidia-smi shows them, such as 0,1")
    for gpu in present:
        if match[1] == str(gpu.number) or gpu.uuid.startswith(match[1]):
            return replace(gpu, adapter=int(match[2]) if match[2] else None)
    raise InputError(f"there is no GPU {match[1]}: nvidia-smi lists {len(present) or 'none'}")


def _with_adapters(chosen: list[Gpu], present: list[Gpu], in_container: bool) -> list[Gpu]:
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
