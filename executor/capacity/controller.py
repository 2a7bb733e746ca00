"""Decides when a host's workers come and go. It reads no clock and starts nothing, so a modelled host can run it."""

import threading
from collections.abc import Sequence

from executor.capacity.group import Group, Worker
from executor.capacity.limits import Limit, Reading
from executor.capacity.shortages import Shortage

_FIRST_PATIENCE = 8
"""After stepping back, more workers are tried again once so many routes are done. It doubles with each such try."""


class Controller:
    """Holds the groups of workers of one command, one for each GPU. Any thread may call it."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self.groups = groups
        self.results = 0
        """So many attempts have ended with a result."""
        self._lock = threading.Lock()
        self._most_ticking = 0
        """At most this many drives have ticked at once, which shows that so many agents can start."""
        self._patience = _FIRST_PATIENCE
        self._next_try_at: int | None = None
        """The number of results at which the groups may grow again, after they have stepped back."""

    def update(self, now: float, readings: Sequence[Reading]) -> None:
        """Takes a reading for each group, and chooses its number of workers anew."""
        with self._lock:
            for group, reading in zip(self.groups, readings, strict=True):
                group.measure(reading)
                group.decide(now, reading.cores)

    def hire(self, most: int, planning_cores: float = 0.0) -> list[Worker]:
        """Returns up to `most` further workers that should start now. The GPUs get theirs in turn.

        While routes are only being planned, `planning_cores` is the host's number of cores, if a server is up.
        """
        hired: list[Worker] = []
        with self._lock:
            while len(hired) < most:
                wanting = [group for group in self.groups if len(group.workers) < self._wanted(group, planning_cores)]
                if not wanting:
                    break
                group = min(wanting, key=lambda each: len(each.workers))
                group.workers.append(Worker(group))
                hired.append(group.workers[-1])
        return hired

    def dismisses(self, worker: Worker) -> bool:
        """Returns whether that worker, which is between two routes, is one too many. If so, it must end."""
        with self._lock:
            staying = [each for each in worker.group.workers if not each.is_leaving]
            worker.is_leaving = worker.is_leaving or len(staying) > worker.group.target
            return worker.is_leaving

    def release(self, worker: Worker) -> None:
        """Notes that the worker's processes are gone."""
        with self._lock:
            worker.group.workers.remove(worker)

    def begin(self, worker: Worker) -> None:
        """Notes that the worker begins an attempt."""
        with self._lock:
            worker.has_attempt = True
            worker.most_on_gpu = 0
            worker.most_on_host = 0
            on_host = sum(group.attempts for group in self.groups)
            for group in self.groups:
                on_gpu = group.attempts
                group.most_attempts = max(group.most_attempts, on_gpu)
                for each in group.workers:
                    each.most_on_gpu = max(each.most_on_gpu, on_gpu)
                    each.most_on_host = max(each.most_on_host, on_host)

    def advance(self, worker: Worker, tick: int, now: float) -> None:
        """Notes that the worker's drive has just reached that tick."""
        with self._lock:
            worker.group.advance(worker, tick, now)
            if worker.has_driven:
                self._most_ticking = max(self._most_ticking, sum(group.ticking for group in self.groups))

    def finish(self, worker: Worker, is_result: bool) -> None:
        """Notes that the worker's attempt has ended."""
        with self._lock:
            worker.has_attempt = False
            worker.rates = None
            worker.last_heard = None
            if not is_result:
                return
            worker.has_driven = True
            worker.group.is_measured = True
            self.results += 1
            if self.results == self._next_try_at:
                self._patience *= 2
                for group in self.groups:
                    group.ceiling = None
                    group.keep_within_room()  # This gives a GPU without workers its first one back.

    def steps_back(self, worker: Worker, shortage: Shortage) -> bool:
        """Returns whether the worker's finished attempt failed because of the others. If so, there will be fewer."""
        with self._lock:
            others = worker.most_on_host - 1
            if shortage is Shortage.MEMORY:
                is_crowded = worker.most_on_gpu > 1
            elif shortage is Shortage.UNEXPLAINED_START:
                is_crowded = others >= self._most_ticking > 0
            else:
                is_crowded = others > 0
            if worker.group.is_exact or not is_crowded:
                return False
            is_memory = shortage in (Shortage.MEMORY, Shortage.RAM)
            # Those that have not failed show how many fit, which matters when several fail one after another.
            count = min(worker.most_on_gpu - 1, max(worker.group.attempts, 1))
            self._lower(worker.group, count, Limit.OUT_OF_MEMORY if is_memory else Limit.NO_START)
            if not any(group.target for group in self.groups):  # Several have failed together, and one must go on.
                worker.group.ceiling = None
                self._lower(worker.group, 1, worker.group.limit)
            return True

    def gives_up(self, worker: Worker) -> None:
        """Notes that the worker cannot get a server, and is not to be replaced."""
        with self._lock:
            group = worker.group
            worker.is_leaving = True
            if group.is_exact:
                group.fixed = group.target - 1, Limit.NO_START
                group.keep_within_room()
            else:
                self._lower(group, sum(not each.is_leaving for each in group.workers), Limit.NO_START)

    def keep_to_one(self, worker: Worker, limit: Limit) -> None:
        """Leaves that worker's GPU with only one worker, for good."""
        with self._lock:
            worker.group.fixed = 1, limit
            worker.group.keep_within_room()

    def set_free(self, group: Group) -> None:
        """Lets a group grow that was kept to one worker. It begins by measuring that one."""
        with self._lock:
            group.fixed = None
            group.limit = Limit.MEASURING
            group.is_measured = False
            for worker in group.workers:
                worker.has_driven = False

    def _wanted(self, group: Group, planning_cores: float) -> int:
        """Returns how many workers the group should have.

        Workers that only plan routes may fill half the room, since a server takes more in a large town than when idle.
        """
        if group.fixed or not planning_cores:
            return group.target
        return max(group.target, min(group.room()[0] // 2, int(planning_cores / len(self.groups))))

    def _lower(self, group: Group, count: int, limit: Limit) -> None:
        """Keeps a group to that many workers, until enough routes are done to try more again."""
        if group.ceiling is None or count < group.ceiling[0]:
            group.ceiling = count, limit
        group.keep_within_room()
        self._next_try_at = self.results + self._patience
