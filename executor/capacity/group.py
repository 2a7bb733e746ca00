"""Chooses how many workers one GPU has, or a host without one. It reads no clock and starts nothing itself."""

import math
import statistics
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from executor.capacity.limits import Limit, Reading, Use
from executor.capacity.tick_rates import DriveRates, TickRates

WARM_TICKS = 10
"""By this tick an agent has taken its memory, and ticks at its usual rate."""

_USABLE = {Limit.GPU_MEMORY: 1.0, Limit.RAM: 0.9, Limit.THREADS: 0.9}
"""Workers would fill this share of each resource if all of them drove the largest town at once.

That is rare, and on a GPU it would cost one attempt. A host without RAM would slow down as a whole.
"""
_CORES_FULL = 0.97
"""The cores count as full when this share of them is busy."""
_WORTHWHILE_GAIN = 1.1
"""The workers are doubled again while the last doubling has raised the ticks per second by this factor."""
_MOST_IDLE = 0.05
"""A worker is also added if all of them are booting or loading for more than this share of the time."""
_SHORTEST_WINDOW_S = 1.0
"""Two or more workers are watched for at least this long, before any more are added."""
_LONGEST_WINDOW_S = 600.0
"""Older readings of the cores and of idle time are forgotten."""


@dataclass(eq=False)
class Worker:
    """What is known of one worker."""

    group: "Group"
    has_driven: bool = False
    """Whether it has got far enough in some drive to show what it takes."""
    is_leaving: bool = False
    has_attempt: bool = False
    most_on_gpu: int = 0
    """At most this many attempts were under way on its GPU during its latest one, which is included."""
    most_on_host: int = 0
    """At most this many were under way on the whole host."""
    rates: DriveRates | None = None
    """The rates of its drive. It is None unless that is ticking."""
    last_heard: tuple[float, int, int] | None = None
    """The time and the tick of its last heartbeat, and how many drives were ticking then."""


class _Sample(NamedTuple):
    at: float
    cores: Use
    is_idle: bool


class Group:
    """The workers of one GPU, or of a host without one. They begin as one, and double while that pays and fits."""

    def __init__(self, fixed: tuple[int, Limit] | None = None, is_exact: bool = False) -> None:
        """`fixed` gives a number of workers that is not to be exceeded, and its reason.

        An exact group keeps that number even when its workers fail for lack of room.
        """
        self.target, self.limit = fixed or (1, Limit.MEASURING)
        self.is_exact = is_exact
        self.workers: list[Worker] = []
        self.most_attempts = 0
        """At most this many attempts have been under way at once."""
        self.is_measured = fixed is not None
        """Whether it is known what a worker takes, or is of no interest. Until then, the largest town is driven."""
        self.fixed = fixed
        self.ceiling: tuple[int, Limit] | None = None
        """The number of workers to which a failure has set the group back, and why."""
        self._tick_rates = TickRates()
        self._footprints: dict[Limit, float] = {}
        """The most of each resource that a worker has held."""
        self._room: dict[Limit, int] = {}
        """For how many workers each resource suffices."""
        self._window: deque[_Sample] = deque()
        self._earlier_target = 1

    @property
    def attempts(self) -> int:
        """How many attempts are under way, booting and loading included."""
        return sum(worker.has_attempt for worker in self.workers)

    @property
    def ticking(self) -> int:
        """How many drives are ticking."""
        return sum(worker.rates is not None for worker in self.workers)

    def advance(self, worker: Worker, tick: int, now: float) -> None:
        """Notes that a worker's drive has just reached that tick."""
        worker.rates = worker.rates or self._tick_rates.new_drive()
        if tick < WARM_TICKS:
            return
        worker.has_driven = True
        self.is_measured = True
        ticking = self.ticking
        if worker.last_heard:
            then, earlier_tick, earlier_ticking = worker.last_heard
            if ticking == earlier_ticking:
                worker.rates.add(ticking, tick - earlier_tick, now - then)
        worker.last_heard = now, tick, ticking

    def measure(self, reading: Reading) -> None:
        """Learns what a worker holds, and so for how many there is room."""
        if self.fixed:  # What it would learn may be another program's.
            return
        for limit, use in reading.held.items():
            footprint = max(self._footprints.get(limit, 0.0), use.taken / max(reading.workers, 1))
            self._footprints[limit] = footprint
            if footprint and math.isfinite(use.capacity):
                self._room[limit] = max(int(_USABLE[limit] * use.capacity / footprint), 1)

    def room(self) -> tuple[int, Limit]:
        """Returns the most workers that the group may have, and why not more. Before any reading, that is one."""
        measured = [(count, limit) for limit, count in self._room.items()] or [(1, Limit.MEASURING)]
        bounds = [self.fixed] if self.fixed else measured
        return min([*filter(None, [self.ceiling]), *bounds], key=lambda bound: bound[0])

    def keep_within_room(self) -> bool:
        """Lowers the number of workers to the room that there is, and returns whether there is room for more."""
        room, limit = self.room()
        if room > self.target > 0 and not self.fixed:
            return True
        self._aim_at(room if self.fixed or self.target else min(room, 1), limit)
        return False

    def decide(self, now: float, cores: Use) -> None:
        """Chooses the number of workers anew, given how many cores they have just kept busy."""
        if not self.keep_within_room():
            return
        if len(self.workers) != self.target or not all(worker.has_driven for worker in self.workers):
            self._window.clear()
            return
        self._window.append(_Sample(now, cores, is_idle=not self.ticking))
        while self._window[0].at < now - _LONGEST_WINDOW_S:
            self._window.popleft()
        if self.target == 1 or now - self._window[0].at >= _SHORTEST_WINDOW_S:
            self._aim_at(*self._worthwhile())

    def _worthwhile(self) -> tuple[int, Limit]:
        """Returns the number of workers that the cores and the ticks per second call for, and why not more."""
        # The first sample covers time from before the window, and is left out once there are others.
        samples = list(self._window)[1:] or list(self._window)
        busy = sum(sample.cores.taken for sample in samples)
        available = sum(sample.cores.capacity for sample in samples)
        gain = self._tick_rates.gain_of_doubling()
        if gain is None and self.target == 1:
            gain = 2.0  # Only a second worker can show what it gives.
        if gain is not None and gain < 1 / _WORTHWHILE_GAIN:
            return min(self._earlier_target, self.target), Limit.TICK_RATE
        if busy >= _CORES_FULL * available:
            return self.target, Limit.CORES
        if gain is not None and gain >= _WORTHWHILE_GAIN:
            for_the_cores = math.ceil(self.target * available / busy) if busy else math.inf
            return int(min(2 * self.target, for_the_cores, self.room()[0])), Limit.MEASURING
        if statistics.fmean(sample.is_idle for sample in samples) > _MOST_IDLE:
            return self.target + 1, Limit.MEASURING
        return self.target, Limit.MEASURING if gain is None else Limit.TICK_RATE

    def _aim_at(self, target: int, limit: Limit) -> None:
        if target > self.target:
            self._earlier_target = max(self.target, 1)
        if target != self.target:
            self._window.clear()
        self.target = target
        self.limit = limit
