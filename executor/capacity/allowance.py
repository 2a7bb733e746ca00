"""Reads how many cores, bytes and threads this process may use, under its cgroups and its Slurm job."""

import contextlib
import math
import os
import re
import resource
from collections.abc import Iterator
from pathlib import Path

import psutil

_MEMORY_FILES = (
    ("memory.max", "memory.current"),
    ("memory.high", "memory.current"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes"),
)
"""The files with a cgroup's limit on memory and with its use. The last pair is that of cgroups version 1."""


class Allowance:
    """What the host, the cgroups and the Slurm job leave to this process and those that it starts."""

    def __init__(self, root: Path = Path("/")) -> None:
        """Finds this process's cgroups. `root` is the folder that holds `proc` and `sys`."""
        self._root = root

    def cores(self) -> float:
        """Returns how many cores may be kept busy."""
        limits = [float(len(os.sched_getaffinity(0))), _slurm_cores()]
        for group in self._cgroups("cpu"):
            quota = _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us")
            if quota:
                limits.append(quota[0] / quota[1])
        return min(limits)

    def memory(self, taken: float) -> float:
        """Returns the bytes of RAM that the workers could have in all, given that they have `taken` so many."""
        free = [float(psutil.virtual_memory().available)]
        for group in self._cgroups("memory"):
            for limit_file, use_file in _MEMORY_FILES:
                if numbers := _numbers(group / limit_file, group / use_file):
                    limit, used = numbers
                    free.append(limit - used + _cached_files(group))
        return min(taken + min(free), _slurm_memory())

    def threads(self, taken: float) -> float:
        """Returns how many threads the workers could have in all, given that they have `taken` so many."""
        of_user = resource.getrlimit(resource.RLIMIT_NPROC)[0]
        limits = [math.inf if of_user == resource.RLIM_INFINITY else of_user]
        for group in self._cgroups("pids"):
            if numbers := _numbers(group / "pids.max", group / "pids.current"):
                limit, used = numbers
                limits.append(taken + limit - used)
        return min(limits)

    def kills_on_the_host(self) -> int:
        """Returns how many processes the kernel has ended for want of memory, since the host was started."""
        return _kills(self._root / "proc/vmstat") or 0

    def kills_in_our_cgroup(self) -> int:
        """Returns how many of those were in this process's own cgroup, as far as that keeps count."""
        names = "memory.events", "memory.oom_control"
        counts = (_kills(group / name) for group in self._cgroups("memory") for name in names)
        return next((count for count in counts if count is not None), 0)

    def _cgroups(self, controller: str) -> Iterator[Path]:
        """Yields the folders of our cgroups for that controller and of those above them, whose limits hold too.

        Inside a container the lower ones may not exist, since its own cgroup is mounted as the topmost.
        """
        for line in _text(self._root / "proc/self/cgroup").splitlines():
            _, controllers, path = line.split(":", maxsplit=2)
            if not controllers or controller in controllers.split(","):
                mount = self._root / "sys/fs/cgroup" / (controller if controllers else "")
                own = Path(path.lstrip("/"))
                yield from (mount / each for each in (own, *own.parents))


def _slurm_cores() -> float:
    """Returns the cores of our Slurm task, which a cluster need not enforce. Outside a job there is no limit."""
    return float(os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE") or math.inf)


def _slurm_memory() -> float:
    """Returns the bytes of our Slurm job on this node. Outside a job, or if it has all of them, there is no limit."""
    for name, count in ("NODE", "1"), ("CPU", os.environ.get("SLURM_CPUS_ON_NODE", "")):
        mib = os.environ.get(f"SLURM_MEM_PER_{name}", "")
        if mib.isdecimal() and count.isdecimal():
            return int(mib) * int(count) * 2**20 or math.inf
    return math.inf


def _cached_files(group: Path) -> int:
    """Returns the bytes that a cgroup uses only to cache files, and which the kernel frees on demand."""
    sizes = dict(re.findall(r"^(?:total_)?((?:in)?active_file) (\d+)", _text(group / "memory.stat"), re.MULTILINE))
    return sum(map(int, sizes.values()))


def _kills(file: Path) -> int | None:
    found = re.search(r"^oom_kill (\d+)", _text(file), re.MULTILINE)
    return int(found[1]) if found else None


def _numbers(*files: Path) -> list[int] | None:
    """Returns the numbers in those files, or None if a file is missing or says that there is no limit."""
    texts = [_text(file).split() for file in files]
    words = [word for text in texts for word in text]
    return list(map(int, words)) if all(texts) and all(map(str.isdecimal, words)) else None


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        return file.read_text()
    return ""
