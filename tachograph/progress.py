"""A run's progress: a line for each route, and below them on a terminal a bar for each worker."""

import datetime
import signal
import statistics
import threading
import time

from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from executor.runner.listener import Listener
from executor.runner.outlook import Outlook
from executor.runner.queue import RouteJob
from recorder import End
from tachograph.terminal import errors, plain, tell

_PLAIN_EVERY_S = 120.0
_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


class Display(Listener):
    def __init__(self, rules: str, outlook: Outlook) -> None:
        self._rules, self._outlook = rules, outlook
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        self._progress = Progress(
            *columns, console=errors, transient=True, disable=not errors.is_terminal, redirect_stderr=False
        )
        self._overall = self._progress.add_task("Starting", total=None)
        self._bars: dict[str, TaskID] = {}
        self._told_at: dict[str, float] = {}
        self._scores: list[float | None] = []
        self._total = self._resumed = 0
        self._lock = threading.Lock()

    def __enter__(self) -> "Display":
        self._handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:
            self._progress.stop()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def stopping(self) -> None:
        """A second signal must not cut this short. Slurm sends one after its warning, and impatient people do too."""
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: None)

    def warn(self, message: str) -> None:
        tell(message)

    def planning(self, town: str) -> None:
        self._progress.update(self._overall, description=str(plain(f"Planning in {town}")))

    def starting(self, settled: list[RouteJob], total: int) -> None:
        self._scores = [self._score(job) for job in settled]
        self._total, self._resumed, self._began = total, len(settled), time.monotonic()
        self._progress.update(self._overall, description="All routes", completed=len(settled), total=total)
        if settled:
            tell(f"Resuming: {len(settled)} of {total} routes are done")

    def one_more(self) -> None:
        with self._lock:
            self._total += 1
            self._progress.update(self._overall, total=self._total)

    def driving(self, job: RouteJob, completion: float) -> None:
        if job.name not in self._bars:
            self._bars[job.name] = self._progress.add_task(str(plain(job.name)))
        self._progress.update(self._bars[job.name], completed=completion)
        now = time.monotonic()
        if not errors.is_terminal and now > self._told_at.setdefault(job.name, now) + _PLAIN_EVERY_S:
            self._told_at[job.name] = now
            tell(f"{job.name} is at {completion:.0f} %")

    def settled(self, job: RouteJob, end: End | None) -> None:
        score = self._score(job)
        outcome = f"{end.reason.value} after {end.ticks} ticks, {end.wall_time:.1f} s" if end else "not driven here"
        earned = "no result" if score is None else f"{score:.1f}"
        with self._lock:
            self._scores.append(score)
            done, standing = len(self._scores), self._standing()
            if job.name in self._bars:
                self._progress.remove_task(self._bars.pop(job.name))
            self._progress.update(self._overall, description=standing, completed=done)
            tell(f"[{done}/{self._total}] {job.name} in {job.route.town}: {outcome}; {earned}. {standing}")

    def _standing(self) -> str:
        done = len(self._scores)
        left_s = (time.monotonic() - self._began) / (done - self._resumed) * (self._total - done)
        score = f"{self._rules} score so far {statistics.fmean(score or 0.0 for score in self._scores):.1f}"
        if found := self._outlook.estimate:
            low, high = found.driving_score_interval
            score = f"{self._rules} estimate {found.driving_score:.1f} ({low:.1f} to {high:.1f})"
        return f"{score}, about {datetime.timedelta(seconds=round(left_s))} left" if done < self._total else score

    def _score(self, job: RouteJob) -> float | None:
        standing = job.standing(self._rules)
        return standing.score if standing else None
