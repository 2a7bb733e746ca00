"""Driving from Python."""

import functools
import logging
import os
import queue
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from executor.config import RunConfig
from executor.runner.listener import Listener
from executor.runner.queue import RouteJob
from executor.runner.run_folder import RunFolder
from recorder import End
from recorder.files import AnyPath
from scoring.estimate import Decision
from tachograph.api.scores import Scores, score
from tachograph.driving import drive, gaps_of

_LOG = logging.getLogger("tachograph")


@dataclass(frozen=True)
class RouteDone:
    """What became of one repetition of a route."""

    route: str
    repetition: int
    folder: Path
    ending: str | None
    """The `reason` in its `end.json`. It is None if another command drove it."""
    score: float | None
    """Under the run's benchmark, or the rules of `stop_on`. It is None without a result."""
    success: bool
    done: int
    total: int


@dataclass(frozen=True)
class RunResult:
    """It stands for its folder wherever a path is wanted."""

    folder: Path
    without_result: dict[str, str]
    """By name, why a drive that was asked for has no result. The command exits with 3 if there is any."""
    slurm_job: str | None = None
    """With `slurm=True`, the job that now drives them."""
    decision: Decision | None = None
    """With `against`, by how much this run is better or worse, if that became clear."""

    def __fspath__(self) -> str:
        return str(self.folder)

    @functools.cached_property
    def scores(self) -> Scores:
        """Of the whole run, as it stands when they are first asked for."""
        return score(self.folder)

    def flat(self) -> dict[str, float]:
        return self.scores.flat()

    def rows(self) -> list[dict[str, Any]]:
        return self.scores.rows()


def run(
    routes: AnyPath,
    *,
    agent: AnyPath,
    out: AnyPath,
    on_route: Callable[[RouteDone], object] | None = None,
    **options: Any,
) -> RunResult:
    """Drives and records routes, as `tachograph run` does. The same call again resumes.

    The keyword arguments are that command's options, such as `embedded=True` or `routes_subset="1711"`. `on_route`
    is called on the calling thread after each route, and warnings go to the logger `tachograph`.

    It may be called from any thread, changes no signal handler, and never forks the caller's interpreter. Whatever
    it raises, the processes that it started are gone by then. A wrong option raises `ConfigError`, bad input
    `InputError`, and a server that cannot be had `ServerError`.
    """
    options = {"bench2drive" if name == "checkout" else name: value for name, value in options.items()}
    config = RunConfig(routes=Path(routes), agent=os.fspath(agent), out=Path(out), **options)
    folder, job = RunFolder(config), None
    if config.redrive:
        folder.set_crashes_aside()
    if config.slurm:
        from tachograph.commands.slurm import submit_folder

        job = submit_folder(folder)
    else:
        drive(folder, _Reporter(config.stop_on or config.benchmark, on_route))
    gaps = {name: gap.value if gap else "not begun" for name, gap in gaps_of(folder).items()}
    return RunResult(folder.path.absolute(), gaps, job, folder.outlook.decision)


class _Reporter(Listener):
    """Carries what the workers' threads report over to the caller's."""

    def __init__(self, rules: str, on_route: Callable[[RouteDone], object] | None) -> None:
        self._rules, self._on_route = rules, on_route
        self._settled: queue.SimpleQueue[tuple[RouteJob, End | None]] = queue.SimpleQueue()
        self._done = self._total = 0

    def warn(self, message: str) -> None:
        _LOG.warning("%s", message)

    def starting(self, settled: list[RouteJob], total: int) -> None:
        self._done, self._total = len(settled), total

    def settled(self, job: RouteJob, end: End | None) -> None:
        self._settled.put((job, end))

    def poll(self) -> None:
        while self._on_route and not self._settled.empty():
            job, end = self._settled.get()
            self._done, standing = self._done + 1, job.standing(self._rules)
            outcome = (
                end.reason.value if end else None,
                standing.score if standing else None,
                bool(standing and standing.success),
            )
            self._on_route(RouteDone(job.route.id, job.repetition, job.folder, *outcome, self._done, self._total))
