"""Chooses the cores and the memory that a Slurm task asks for."""

import re
from typing import NamedTuple

from executor.config import RunConfig
from executor.servers.tools import output_of


class Resources(NamedTuple):
    """An amount of cores and of memory."""

    cpus: int
    memory_gib: int

    def times(self, count: int) -> "Resources":
        return Resources(self.cpus * count, self.memory_gib * count)


_WORKER = Resources(8, 48)
"""A worker with an Unreal server and a learned agent gets this much, whatever the agent."""
_FULL_GPU = Resources(16, 96)
"""The six to eight workers that fill a GPU take about this much together."""
_EMBEDDED_WORKER = Resources(1, 3)

_NODE = re.compile(r"^(\d+) (\d+) (\S*gpu\S*)", re.MULTILINE)
"""Matches a line of `sinfo` with a node's cores, its MiB, and generic resources among which are GPUs."""
_GPU_COUNT = re.compile(r"\bgpu(?::[^:,(]+)??:(\d+)(?![^,(])")
"""Matches one kind of GPU among those, such as `gpu:4` or `gpu:a100:4(S:0-1)`."""


def task_resources(config: RunConfig, gpus: int, partition: str) -> Resources:
    """Returns what a task with that many GPUs asks for.

    If the number of workers is left free, that is enough to fill each GPU, but no more than a GPU's share of a node.
    The task would otherwise wait for nothing, or keep a node's other GPUs idle.
    """
    if config.embedded:
        return _EMBEDDED_WORKER.times(config.workers or gpus or 1)
    if config.workers or not gpus:
        return _WORKER.times(config.workers or 1)
    shares = [_FULL_GPU, *_shares_of_nodes(partition)]
    cpus = max(min(share.cpus for share in shares), _WORKER.cpus)
    memory_gib = max(min(share.memory_gib for share in shares), _WORKER.memory_gib)
    return Resources(cpus, memory_gib).times(gpus)


def _shares_of_nodes(partition: str) -> list[Resources]:
    """Returns what each kind of node has for each of its GPUs, in that partition or, if that is empty, in any."""
    choice = [f"--partition={partition}"] if partition else []
    listing = output_of("sinfo", "--noheader", "--exact", "--format=%c %m %G", *choice) or ""
    shares = []
    for cpus, mib, generic in _NODE.findall(listing):
        if gpus := sum(map(int, _GPU_COUNT.findall(generic))):
            shares.append(Resources(int(cpus) // gpus, int(mib) // 1024 // gpus))
    return shares
