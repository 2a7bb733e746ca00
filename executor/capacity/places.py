"""Finds the places in which a command's workers drive: each of its GPUs, the host, or each borrowed server."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from executor.capacity.group import Group
from executor.capacity.limits import Limit
from executor.capacity.stagger import STAGGER_S, Stagger
from executor.config import RunConfig
from executor.servers.gpu_memory import GpuMemory
from executor.servers.gpus import GpuShare, allotted_gpus
from executor.servers.launched import Unreal, with_gpus
from executor.servers.source import ServerSource

_DESKTOP_MIB = 1024
"""A GPU of which no more is used, by no program that computes, only shows a desktop and counts as free."""


@dataclass(frozen=True)
class Place:
    """A group of workers, with the servers and the GPUs that they get."""

    source: ServerSource
    gpus: GpuShare
    cards: tuple[int, ...]
    """The numbers of the GPUs that the workers use, as far as `nvidia-smi` lists them."""
    group: Group
    stagger: Stagger


def find_places(config: RunConfig, sources: Sequence[ServerSource], memory: Sequence[GpuMemory]) -> list[Place]:
    """Returns the command's places. `memory` is that of the host's GPUs, before any worker has started."""
    places = []
    for (source, share), count in Counter(with_gpus(sources, config.gpus)).items():
        is_unreal = isinstance(source, Unreal)
        renders = isinstance(source, Unreal) and source.renders
        is_hidden = "CUDA_VISIBLE_DEVICES" in os.environ and not (share.cuda_devices or allotted_gpus())
        may_use_gpu = renders or (config.runs_agent_files and not is_hidden)
        cards = _cards(share, memory) if may_use_gpu else ()
        if config.server:
            group = Group((count, Limit.SERVER_OPTION), is_exact=True)
        elif config.workers:
            group = Group((count, Limit.WORKERS_OPTION), is_exact=True)
        else:
            has_gpu = renders or bool(cards) or (may_use_gpu and bool(share.cuda_devices))
            limit = reason_for_one_worker([memory[card] for card in cards]) if has_gpu else None
            group = Group((1, limit) if limit else None)
        places.append(Place(source, share, cards, group, Stagger(STAGGER_S if is_unreal else 0.0)))
    return places


def _cards(share: GpuShare, memory: Sequence[GpuMemory]) -> tuple[int, ...]:
    """Returns the numbers of a share's GPUs. An empty share gets the first, which servers and agents then choose."""
    # A job that sees only its own GPU may still be given that GPU's number on the whole node.
    names = share.cuda_devices or ("0",)
    if len(memory) == len(names) == 1 and names[0].isdecimal():
        return (0,)
    return tuple(
        number
        for number, card in enumerate(memory)
        if any(name == str(number) or card.uuid.startswith(name) for name in names)
    )


def reason_for_one_worker(cards: Sequence[GpuMemory]) -> Limit | None:
    """Returns why the workers on a GPU must not grow in number, or None if they may."""
    if not cards or cards[0].used_mib is None or cards[0].free_mib is None:
        return Limit.UNKNOWN_GPU_MEMORY
    if cards[0].is_computing or cards[0].used_mib > _DESKTOP_MIB:
        return Limit.OTHER_PROGRAM
    return None
