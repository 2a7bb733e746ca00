"""Reads the GPUs' memory, and tells by it on which GPU a server renders."""

from dataclasses import dataclass

from lxml import etree

from executor.errors import ServerError
from executor.servers.gpus import Gpu
from executor.servers.tools import output_of
from recorder import InputError

_RENDERING_MIB = 128
"""A server that holds this much memory on a GPU renders there.

With a town loaded, Unreal holds gigabytes on the GPU that renders, and a few MiB on the host's first one.
"""


@dataclass(frozen=True)
class GpuMemory:
    """How much of one GPU's memory is in use, in all and by each process."""

    uuid: str
    used_mib: int | None
    """The memory in use, or None where the driver does not tell."""
    free_mib: int | None
    mib_by_pid: list[tuple[str, int]]
    is_computing: bool
    """Whether a process is seen to compute there, and not only to draw."""


def gpu_memory() -> list[GpuMemory]:
    """Returns each GPU's memory in the order of `nvidia-smi`'s numbers, or nothing if that does not tell."""
    try:
        report = (output_of("nvidia-smi", "--query", "--xml-format") or "").encode()
        cards = etree.fromstring(report, etree.XMLParser(resolve_entities=False)).findall("gpu")
    except etree.XMLSyntaxError:
        return []
    return [
        GpuMemory(
            card.findtext("uuid", ""),
            _mib(card.findtext("fb_memory_usage/used")),
            _mib(card.findtext("fb_memory_usage/free")),
            [(each.findtext("pid", ""), _mib(each.findtext("used_memory")) or 0) for each in card.iter("process_info")],
            any(each.findtext("type") == "C" for each in card.iter("process_info")),
        )
        for card in cards
    ]


def check_placement(gpu: Gpu, pids: set[int], before: list[GpuMemory] | None) -> None:
    """Refuses a server, with those process ids, whose memory is not on that GPU.

    Inside a container, `nvidia-smi` may show the host's ids or none. The GPU's memory must then have grown since
    `before` the server started. Another process may have freed as much meanwhile, so that error allows another try.
    """
    cards = gpu_memory()
    if gpu.number >= len(cards):
        return
    ours = set(map(str, pids))
    held = [sum(mib for pid, mib in card.mib_by_pid if pid in ours) for card in cards]
    remedy = f"without --slurm, name the right adapter, as in --gpus {gpu.number}:ADAPTER"
    server = f"the server for GPU {gpu.number}"
    if gpu.adapter is not None:
        server += f", with -graphicsadapter={gpu.adapter},"
    if max(held) >= _RENDERING_MIB:
        if held[gpu.number] < max(held):
            raise InputError(f"{server} runs on GPU {held.index(max(held))}; {remedy}")
    elif (used := cards[gpu.number].used_mib) is not None:
        earlier = before[gpu.number].used_mib if before and gpu.number < len(before) else None
        if used - (earlier or 0) < _RENDERING_MIB:
            raise ServerError(f"{server} took no memory there, so it renders on another GPU or in software; {remedy}")


def _mib(text: str | None) -> int | None:
    """Returns the number in a text such as `512 MiB`, or None for any other text."""
    number = (text or "").strip().removesuffix(" MiB")
    return int(number) if number.isdecimal() else None
