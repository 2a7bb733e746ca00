"""Measures what each GPU's workers take of the host."""

import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import psutil

from executor.capacity.allowance import Allowance
from executor.capacity.limits import Limit, Reading, Use
from executor.servers.gpu_memory import GpuMemory, gpu_memory


class _Taken(NamedTuple):
    """What some processes take together."""

    cores: float
    ram: float
    threads: float


class Meter:
    """Reads the workers' processes, the host and `nvidia-smi`."""

    def __init__(self, cards: Sequence[int | None], before: Sequence[GpuMemory]) -> None:
        """Begins to measure. `cards` has the number of each group of workers' GPU, or None if it uses none.

        `before` is the GPUs' memory before any worker has started. All that is used beyond it counts as the workers',
        because inside a container `nvidia-smi` does not say whose memory it is.
        """
        self._cards = cards
        self._others_mib = {card: before[card].used_mib or 0 for card in cards if card is not None}
        self._allowance = Allowance()
        self._read_at = time.monotonic()
        self._idle_s = _idle_seconds()
        self._cpu_s: dict[psutil.Process, float] = {}
        """The CPU time that each of the workers' processes had used at the last reading."""

    def start_anew(self, card: int, memory: GpuMemory) -> None:
        """Takes that for what others use of the GPU, which no worker is using now."""
        self._others_mib[card] = memory.used_mib or 0

    def read(self, workers: Sequence[Sequence[Collection[int]]]) -> list[Reading]:
        """Returns a reading for each group of workers. A worker is given as the ids of its topmost processes."""
        now = time.monotonic()
        seconds = now - self._read_at
        idle_s = _idle_seconds()
        idle_cores = (idle_s - self._idle_s) / seconds
        self._read_at = now
        self._idle_s = idle_s
        earlier_cpu_s = self._cpu_s
        self._cpu_s = {}
        children = _children_by_parent()
        taken = [
            self._taken_by(set(_with_descendants(set().union(*group), children)), earlier_cpu_s, seconds)
            for group in workers
        ]
        total = _Taken(*map(sum, zip(*taken, strict=True)))
        cores = min(self._allowance.cores(), total.cores + idle_cores) / len(workers)
        ram = self._allowance.memory(total.ram) / len(workers)
        threads = self._allowance.threads(total.threads) / len(workers)
        cards = gpu_memory() if self._others_mib else []
        return [
            Reading(
                len(group),
                Use(own.cores, cores),
                {Limit.RAM: Use(own.ram, ram), Limit.THREADS: Use(own.threads, threads), **self._gpu_use(card, cards)},
            )
            for group, own, card in zip(workers, taken, self._cards, strict=True)
        ]

    def _taken_by(self, pids: set[int], earlier_cpu_s: Mapping[psutil.Process, float], seconds: float) -> _Taken:
        """Adds up those processes. Their RAM leaves out mapped files, such as libraries, which all workers share."""
        cpu_s = 0.0
        ram = 0
        threads = 0
        for pid in pids:
            with contextlib.suppress(psutil.Error), (process := psutil.Process(pid)).oneshot():
                times = process.cpu_times()
                memory = process.memory_info()
                self._cpu_s[process] = times.user + times.system
                cpu_s += self._cpu_s[process] - earlier_cpu_s.get(process, 0.0)
                ram += memory.rss - memory.shared
                threads += process.num_threads()
        return _Taken(cpu_s / seconds, ram, threads)

    def _gpu_use(self, card: int | None, cards: Sequence[GpuMemory]) -> dict[Limit, Use]:
        """Returns the use of that GPU's memory, or nothing if `nvidia-smi` has not told it this time."""
        if card is None or card >= len(cards):
            return {}
        used = cards[card].used_mib
        free = cards[card].free_mib
        if used is None or free is None:
            return {}
        taken = max(used - self._others_mib[card], 0)
        return {Limit.GPU_MEMORY: Use(taken, taken + free)}


def _idle_seconds() -> float:
    """Returns for how long the cores on which we may run have been idle, in sum."""
    ours = os.sched_getaffinity(0)
    times = psutil.cpu_times(percpu=True)
    # Some containers number the cores that they show from 0, whichever of the host's they are.
    shown = times if len(times) <= max(ours) else [times[core] for core in ours]
    return sum(each.idle + each.iowait for each in shown)


def _children_by_parent() -> dict[int, list[int]]:
    children = defaultdict(list)
    for process in psutil.process_iter(["ppid"]):
        children[process.info["ppid"]].append(process.pid)
    return children


def _with_descendants(pids: Collection[int], children: Mapping[int, list[int]]) -> Iterator[int]:
    for pid in pids:
        yield pid
        yield from _with_descendants(children.get(pid, ()), children)
