"""The routes that are left. The run folder is the queue, so any number of workers, runs and hosts can share it."""

import contextlib
import math
import statistics
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from executor.processes.lock import Lock
from recorder.attempt import CROWDED_OUT_FILE, NoResultReason
from recorder.base import encodable
from recorder.episode_spec import Route
from recorder.files import write_atomically
from recorder.history import History
from recorder.run import ATTEMPTS_FILE, route_name
from scenarios.town_sizes import size_rank
from scoring.reading.attempts import judge_route
from scoring.rules.rule_sets import CORE, RuleSet

_LAST_JOBS_PER_WORKER = 5
"""Once no more than this many jobs are left for each worker, the longest are driven first."""


@dataclass(frozen=True)
class RouteJob:
    """One repetition of a route."""

    route: Route
    repetition: int
    folder: Path
    retries: int
    rule_sets: tuple[RuleSet, ...] = (CORE,)
    """The rule sets under which `score` will judge the drive, so that its result is worked out only once."""

    @property
    def name(self) -> str:
        return route_name(self.route.id, self.repetition)

    def history(self) -> History:
        """Returns what became of its attempts. The one that counts is judged, so that a damaged log is found."""
        return judge_route(self.folder, self.rule_sets)[0]

    def is_open(self) -> bool:
        """Returns whether the job has no result, and retries left. Only a loss to the server or the host spends one."""
        history = self.history()
        return history.final is None and history.losses <= self.retries

    def list_attempts(self) -> None:
        """Writes a list of the job's attempts into its folder. The list is for people, and no code reads it."""
        history = self.history()
        lines = []
        for attempt in history.attempts:
            end = attempt.end
            cause = f": {end.cause[:200]}" if end and end.cause else ""
            outcome = attempt.damage or (f"{end.reason.value} after {end.ticks} ticks{cause}" if end else "cut off")
            if attempt is history.counted:
                mark = "COUNTS"
            elif attempt.no_result_reason is NoResultReason.SET_ASIDE:
                mark = "ASIDE"
            elif (attempt.folder / CROWDED_OUT_FILE).exists():
                mark = "CROWD"
            else:
                mark = ""
            lines.append(f"{attempt.folder.name}  {mark:6}  {outcome}\n")
        write_atomically(self.folder / ATTEMPTS_FILE, encodable("".join(lines)).encode(), durable=False)


class Queue:
    """Hands the waiting jobs to this command's workers. A lock keeps other commands off a job that is taken."""

    def __init__(self, waiting: list[RouteJob]) -> None:
        self._seconds: dict[object, list[float]] = defaultdict(list)
        self._waiting = deque(waiting)
        self._locks: dict[Path, Lock] = {}
        self._mutex = threading.Lock()

    def __len__(self) -> int:
        """Returns how many jobs are waiting, including those that other commands are driving."""
        return len(self._waiting)

    def note(self, job: RouteJob, seconds: float, workers: int) -> None:
        """Learns how long a job took. The last jobs then go longest first, so that the workers finish together."""
        last_jobs = _LAST_JOBS_PER_WORKER * workers if workers > 1 else 0
        with self._mutex:
            for trait in _traits(job):
                self._seconds[trait].append(seconds)
            if len(self._waiting) <= last_jobs < len(self._seconds[None]):
                self._waiting = deque(sorted(self._waiting, key=self._expected_length, reverse=True))

    def _expected_length(self, job: RouteJob) -> float:
        """Returns a figure that ranks jobs by how long those of their town and scenario type have taken."""
        overall, *others = (self._seconds[trait] for trait in _traits(job))
        mean = statistics.fmean(overall)
        return math.prod(statistics.fmean([mean, *seconds]) for seconds in others)

    def put_first(self, job: RouteJob) -> None:
        with self._mutex:
            self._waiting.appendleft(job)

    @contextlib.contextmanager
    def take(self, largest_town_first: bool = False) -> Iterator[RouteJob | None]:
        """Holds a job that nobody else is driving for a `with` block, or yields None. It goes back if the block fails.

        `largest_town_first` chooses the job that takes the most memory, so that room can be left for all the others.
        """
        with contextlib.ExitStack() as held:
            job = self._claim(held, largest_town_first)
            try:
                yield job
            except BaseException:
                if job:
                    held.close()
                    self.put_first(job)
                raise

    def lock_of(self, job: RouteJob) -> Lock:
        """Returns the job's lock, which is held while the job is taken."""
        return self._locks.get(job.folder) or self._locks.setdefault(job.folder, Lock(job.folder))

    def is_left_to_others(self) -> bool:
        """Returns whether every waiting job is held by a command that has just been seen to be active."""
        with self._mutex:
            return all(self.lock_of(job).has_active_holder() for job in self._waiting)

    def _claim(self, held: contextlib.ExitStack, largest_town_first: bool) -> RouteJob | None:
        """Locks and returns the first job that is not locked.

        The locked ones keep their place, so that one whose holder has died is noticed, and is driven next.
        """
        with self._mutex:
            candidates = list(enumerate(self._waiting))
            if largest_town_first:
                candidates.sort(key=lambda candidate: -size_rank(candidate[1].route.town))
            for place, job in candidates:
                job.folder.mkdir(exist_ok=True)
                lock = self.lock_of(job)
                if lock.try_acquire():
                    held.callback(lock.release)
                    del self._waiting[place]
                    return job
        return None


def _traits(job: RouteJob) -> tuple[object, ...]:
    """Returns the keys under which a job's length is noted: None for all jobs, its town, and its scenario type."""
    return None, job.route.town.casefold(), tuple(scenario.type for scenario in job.route.scenarios[:1])
