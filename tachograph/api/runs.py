"""Every run starts here. The command line and Python both come through `start`."""

import dataclasses
import functools
import logging
import os
import queue
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from executor.config import BranchConfig, CollectConfig, RunConfig
from executor.options import ConfigError
from executor.runner.branch_folder import BranchFolder, BranchJob
from executor.runner.collection_folder import Clip, CollectionFolder
from executor.runner.listener import Listener
from executor.runner.progress import RunProgress
from executor.runner.queue import RouteJob
from executor.runner.run_folder import RunFolder
from recorder import End
from recorder.files import AnyPath
from scoring.reading.branches import NOT_BEGUN, Branch
from scoring.statistics.estimate import Decision, Estimate
from tachograph.api.errors import CallbackFailed, with_promised_errors
from tachograph.api.scores import Scores, score
from tachograph.launch.local import drive_here

C = TypeVar("C", bound=RunConfig)

_LOG = logging.getLogger("tachograph")


@dataclass(frozen=True)
class RouteDone:
    """The `on_route` callback gets this after each drive, to say what became of one repetition of a route."""

    route: str
    repetition: int
    folder: Path
    ending: str | None
    """The ending is the `reason` in the attempt's `end.json`. It is None if another command drove the route."""
    score: float | None
    """The score is under the run's benchmark, or under the rules of `stop_on`. It is None without a result.

    A branch has none, and is a success if it has mended its source's failure.
    """
    success: bool
    done: int
    total: int


@dataclass(frozen=True)
class RunResult:
    """`run`, `collect` and `branch` return this. It stands for the run's folder wherever a path is wanted."""

    folder: Path
    without_result: dict[str, str]
    """This says, by name, why a drive that was asked for has no result. The command exits with 3 if any has none."""
    slurm_job: str | None = None
    """This is the id of the job that now drives the routes, if `slurm=True` was given."""
    decision: Decision | None = None
    """This says by how much the run is better or worse than `against`, if that became clear."""
    estimate: Estimate | None = None
    """The estimate of the full run, if it is unfinished."""
    clips: list[Clip] = field(default_factory=list)
    """`collect` lists here what each route has given."""
    branches: list[Branch] = field(default_factory=list)
    """`branch` lists here what has come of each branch that was asked for."""

    def __fspath__(self) -> str:
        return str(self.folder)

    @functools.cached_property
    def scores(self) -> Scores:
        """The scores of the whole run, as it stands when they are first asked for."""
        return score(self.folder)

    def flat(self) -> dict[str, float]:
        """Returns every figure of the run under a name such as `bench2drive/driving_score`, as `Scores.flat` does."""
        return self.scores.flat()

    def rows(self, rules: str | None = None) -> list[dict[str, Any]]:
        """Returns a row for each drive, for a data frame, as `Scores.rows` does."""
        return self.scores.rows(rules)


@with_promised_errors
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
    return start(_config(RunConfig, options | {"routes": routes, "agent": agent, "out": out}), _Reporter(on_route))


@with_promised_errors
def collect(
    routes: AnyPath, *, out: AnyPath, on_route: Callable[[RouteDone], object] | None = None, **options: Any
) -> RunResult:
    """Drives routes and writes training data into `out`, as `tachograph collect` does. It is called like `run`."""
    return start(_config(CollectConfig, options | {"routes": routes, "out": out}), _Reporter(on_route))


@with_promised_errors
def branch(
    source: AnyPath,
    *,
    agent: AnyPath,
    out: AnyPath,
    on_route: Callable[[RouteDone], object] | None = None,
    **options: Any,
) -> RunResult:
    """Drives the beginning of recorded drives again and hands over, as `tachograph branch` does.

    It is called like `run`, with a run, a route's folder or an attempt in place of the route file.
    """
    given = options | {"source": os.fspath(source) if isinstance(source, os.PathLike) else source}
    return start(_config(BranchConfig, given | {"agent": agent, "out": out}), _Reporter(on_route))


def start(config: RunConfig, listener: Listener) -> RunResult:
    """Drives what the configuration asks for, or submits it to Slurm. What can be refused at once changes nothing."""
    if config.slurm:
        from tachograph.launch import slurm  # submitit is slow to import

        slurm.check(config)
    folder = _folder_for(config)
    progress = RunProgress(folder)
    if config.redrive:
        set_aside = folder.set_crashes_aside()
        listener.inform(f"Routes on which the agent crashed, to be driven again: {set_aside}")
    if isinstance(folder, CollectionFolder):
        folder.tell_of_disk_space(listener)
    if isinstance(folder, BranchFolder):
        folder.tell_of_the_source(listener)
    job = None
    if config.slurm:
        job = slurm.submit(folder, progress, listener.warn)
    else:
        drive_here(folder, progress, listener)
    progress.update()
    clips = folder.clips() if isinstance(folder, CollectionFolder) else []
    branches = [each.branch() for each in folder.jobs() if isinstance(each, BranchJob)]
    without_result = _without_result(folder, has_stopped_early=progress.decision is not None)
    return RunResult(folder.path.absolute(), without_result, job, progress.decision, progress.estimate, clips, branches)


def _folder_for(config: RunConfig) -> RunFolder:
    if isinstance(config, CollectConfig):
        return CollectionFolder(config)
    return BranchFolder(config) if isinstance(config, BranchConfig) else RunFolder(config)


def _config(kind: type[C], given: Mapping[str, Any]) -> C:
    """Returns the configuration that those keyword arguments describe, and refuses an unknown one."""
    options = {"bench2drive" if name == "checkout" else name: value for name, value in given.items()}
    known = {each.name for each in dataclasses.fields(kind) if each.init}
    if unknown := sorted(options.keys() - known):
        raise ConfigError(f"{unknown[0]}: no such option; the options are {', '.join(sorted(known))}")
    if isinstance(options.get("agent"), os.PathLike):
        options["agent"] = os.fspath(options["agent"])
    return kind(**options)


def _without_result(folder: RunFolder, has_stopped_early: bool) -> dict[str, str]:
    """Returns why each drive without a result has none. After an early stop, those never begun are left out."""
    reasons = {}
    for job in folder.jobs():
        history = job.history()
        if history.no_result_reason:
            reasons[job.name] = history.no_result_reason.value
        elif not history.final and not has_stopped_early:
            reasons[job.name] = NOT_BEGUN
    return reasons


class _Reporter(Listener):
    """Carries what the workers' threads report over to the caller's."""

    def __init__(self, on_route: Callable[[RouteDone], object] | None) -> None:
        if not (on_route is None or callable(on_route)):
            raise ConfigError(f"on_route {on_route!r}: expected a function")
        self._on_route = on_route
        self._settled: queue.SimpleQueue[tuple[RouteJob, End | None]] = queue.SimpleQueue()
        self._done = 0
        self._total = 0

    def inform(self, message: str) -> None:
        _LOG.info("%s", message)

    def warn(self, message: str) -> None:
        _LOG.warning("%s", message)

    def starting(self, progress: RunProgress, done: int, total: int) -> None:
        self._progress = progress
        self._done = done
        self._total = total

    def one_more(self) -> None:
        self._total += 1

    def settled(self, job: RouteJob, end: End | None) -> None:
        self._settled.put((job, end))

    def poll(self) -> None:
        """Calls `on_route` for each drive that has ended since the last call."""
        while self._on_route and not self._settled.empty():
            job, end = self._settled.get()
            self._done += 1
            result = self._progress.result_of(job)
            done = RouteDone(
                job.route.id,
                job.repetition,
                job.folder,
                ending=end.reason.value if end else None,
                score=result.score.score_composed if result else None,
                success=bool(result and result.success),
                done=self._done,
                total=self._total,
            )
            if isinstance(job, BranchJob):
                done = dataclasses.replace(done, score=None, success=job.branch().outcome == "mended")
            try:
                self._on_route(done)
            except Exception as error:
                raise CallbackFailed(error) from None
