"""CUDA and Vulkan number a host's GPUs differently. They are matched by UUID."""

import os
import re
import subprocess
from dataclasses import dataclass

from lxml import etree

from recorder import InputError

_TOOL_S = 60.0
_CHOICE = re.compile(r"(\d+|GPU-[0-9a-fA-F-]+)(?::(\d+))?")


@dataclass(frozen=True)
class Gpu:
    number: int
    """As `nvidia-smi` has it."""
    uuid: str
    """For `CUDA_VISIBLE_DEVICES`."""
    adapter: int | None = None
    """For `-graphicsadapter`, if the server must be told."""


def output_of(*command: str) -> str | None:
    """None if the program is missing or fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_TOOL_S, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout


def nvidia_gpus() -> list[Gpu]:
    listing = output_of("nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader") or ""
    return [Gpu(int(number), uuid) for number, uuid in re.findall(r"^(\d+), *(\S+)", listing, re.MULTILINE)]


def vulkan_uuids() -> list[str] | None:
    """In the adapters' order, spelt as NVIDIA does. None without a working `vulkaninfo`."""
    if (report := output_of("vulkaninfo")) is None:
        return None
    devices = re.split(r"^GPU\d+:\s*$", report, flags=re.MULTILINE)[1:]
    return [f"GPU-{found[1]}" if (found := re.search(r"deviceUUID\s*=\s*(\S+)", text)) else "" for text in devices]


def choose_gpus(choice: str | None, *, renders: bool, in_container: bool = False) -> list[Gpu]:
    """Without a choice, a server that `renders` stays within `CUDA_VISIBLE_DEVICES`, which it would ignore."""
    allotted = os.environ.get("CUDA_VISIBLE_DEVICES", "").partition(",")[0]
    if choice is None and not (renders and _CHOICE.fullmatch(allotted)):
        return []
    present = nvidia_gpus()
    if choice is None and len(present) < 2:
        return []
    chosen = [_find(item.strip(), present) for item in (allotted if choice is None else choice).split(",")]
    if not renders or len(present) < 2 or all(gpu.adapter is not None for gpu in chosen):
        return chosen
    # A container gets only NVIDIA's driver, so it counts none of the host's other adapters.
    adapters = [uuid for uuid in vulkan_uuids() or () if not in_container or uuid in {gpu.uuid for gpu in present}]
    return [gpu if gpu.adapter is not None else _with_adapter(gpu, adapters) for gpu in chosen]


def check_placement(gpu: Gpu, pids: set[int]) -> None:
    """Refuses a server that `nvidia-smi` shows on other GPUs only."""
    if report := output_of("nvidia-smi", "--query", "--xml-format"):
        cards = etree.fromstring(report.encode(), etree.XMLParser(resolve_entities=False)).findall("gpu")
        ours = set(map(str, pids))
        used = [n for n, card in enumerate(cards) if ours.intersection(pid.text for pid in card.iter("pid"))]
        if used and gpu.number not in used:
            raise InputError(
                f"the server for GPU {gpu.number} runs on GPU {used[0]} with -graphicsadapter={gpu.adapter}; "
                f"name the right adapter, as in --gpus {gpu.number}:ADAPTER"
            )


def _find(item: str, present: list[Gpu]) -> Gpu:
    if not (match := _CHOICE.fullmatch(item)):
        raise InputError(f"--gpus {item}: expected numbers as nvidia-smi shows them, such as 0,1")
    for gpu in present:
        if match[1] == str(gpu.number) or gpu.uuid.startswith(match[1]):
            return Gpu(gpu.number, gpu.uuid, int(match[2]) if match[2] else None)
    raise InputError(f"there is no GPU {match[1]}: nvidia-smi lists {len(present) or 'none'}")


def _with_adapter(gpu: Gpu, adapters: list[str]) -> Gpu:
    if gpu.uuid not in adapters:
        raise InputError(
            f"vulkaninfo does not show which Vulkan adapter GPU {gpu.number} is; install vulkan-tools and NVIDIA's "
            f"Vulkan driver, or name the adapter, as in --gpus {gpu.number}:ADAPTER"
        )
    return Gpu(gpu.number, gpu.uuid, adapters.index(gpu.uuid))
