"""Drives every route of a run that is not done yet."""

import contextlib
import errno
import functools
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

from executor.errors import Interrupted, ServerError
from executor.messages import CheckCode, FindProblems, PlanRoutes, Task
from executor.runner.live_board import LiveBoard
from executor.runner.queue import Queue, RouteJob
from executor.runner.run_folder import RunFolder
from executor.runner.standing import note_standing
from executor.runner.streak import Streak
from executor.runner.worker_handle import WorkerHandle
from executor.servers.launched import with_gpus
from executor.servers.source import ServerSource
from recorder import End, InputError
from recorder.attempt import END_FILE, Gap
from recorder.files import require_space
from recorder.run import Run, next_attempt
from scenarios.engines import Unsupported, caveat
from scenarios.official.checkout import fills_active_scenarios

_POLL_S = 0.2
_OTHERS_POLL_S = 1.0
_RESUME = "the same command resumes the run"


class Listener:
    """Is told of a run's progress, from one thread per worker, except where a method says otherwise."""

    def warn(self, message: str) -> None:
        """Something went wrong, and the run goes on."""

    def planning(self, town: str) -> None:
        """The town's routes are being planned, before any is driven."""

    def starting(self, settled: list[RouteJob], total: int) -> None:
        """Driving begins, with those jobs done already."""

    def one_more(self) -> None:
        """A result has called for a further job."""

    def driving(self, job: RouteJob, completion: float) -> None:
        """Called several times a second."""

    def settled(self, job: RouteJob, end: End | None) -> None:
        """Without `end`, it was another run's doing."""

    def poll(self) -> None:
        """Called several times a second, on the thread that began the run."""

    def stopping(self) -> None:
        """Called on the thread that began the run, before the workers are ended."""


def run_routes(folder: RunFolder, waiting: list[RouteJob], sources: Sequence[ServerSource], listener: Listener) -> None:
    """Returns when every route is done or lost, or the better side is clear.

    A Slurm task does not wait for the routes that other tasks are driving.
    """
    if not waiting or folder.outlook.decision:
        _announce(folder, waiting, listener)
        return
    stop, config = threading.Event(), folder.config
    places = with_gpus(sources, config.gpus)[: len(waiting)]
    try:
        with contextlib.ExitStack() as stack:
            workers = [stack.enter_context(WorkerHandle(*place, config, stop, listener.warn)) for place in places]
            run = _prepare(folder, waiting, workers[0], listener)
            queue = Queue(_announce(folder, waiting, listener), len(workers))
            pool = _WorkerThreads(folder, run, queue, listener, stop, len(workers) > 1)
            threads = stack.enter_context(ThreadPoolExecutor(len(workers)))
            stack.callback(stop.set)
            stack.callback(listener.stopping)
            running = {threads.submit(pool.work, worker) for worker in workers}
            while running:
                finished, running = wait(running, _POLL_S, FIRST_EXCEPTION)
                pool.board.refresh()
                listener.poll()
                for work in finished:
                    work.result()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"{folder.path}: the disk is full; with more space, {_RESUME}") from None
    pool.report()


def _announce(folder: RunFolder, waiting: list[RouteJob], listener: Listener) -> list[RouteJob]:
    """Returns those of `waiting` that have not turned out to be unsupported."""
    everything, names = folder.jobs(), {job.name for job in waiting}
    listener.starting([job for job in everything if job.name not in names], len(everything))
    return [job for job in everything if job.name in names]


def _prepare(folder: RunFolder, waiting: list[RouteJob], worker: WorkerHandle, listener: Listener) -> Run:
    """A new folder is not made until the input has passed its checks."""
    config, run = folder.config, folder.describe(worker.ready())
    folder.check_resumable(run)
    if warning := caveat(run.setup.server.server_version, config.carla_release):
        listener.warn(f"Warning: {warning}")
    routes = list({job.route.id: job.route for job in waiting}.values())
    problems = worker.ask(FindProblems(routes, config.bench2drive))
    routes, recorded = [route for route in routes if route.id not in problems], folder.recorded()
    known = {route.id for route in recorded.routes if route.id not in recorded.unsupported} if recorded else set()
    for name, problem in problems.items():
        if not (isinstance(problem, Unsupported) and routes and name not in known):
            raise InputError(f"{config.routes}: route {name}: {problem}")
    unsupported = (recorded.unsupported if recorded else {}) | {name: str(why) for name, why in problems.items()}
    for reason, count in Counter(map(str, problems.values())).items():
        listener.warn(f"Unsupported, and so neither driven nor scored ({count} of the routes): {reason}")
    facts = worker.ask(CheckCode(Task(config, routes[0], 0, run.setup, folder.path)))
    if facts.reads_active_scenarios and config.bench2drive and not fills_active_scenarios(config.bench2drive):
        listener.warn(
            f"Warning: the agent reads active_scenarios, which {config.bench2drive} never fills, so it will not "
            "learn of hazards that way. Give its own fork as --bench2drive, or leave that option out."
        )
    run = folder.describe(run.setup.server, facts.plan_spacing_m)
    if new := [route for route in routes if route.id not in known]:
        # The town that is driven first comes last, so that its lanes stay in memory.
        for town in reversed(dict.fromkeys(route.town.casefold() for route in new)):
            in_town = [route for route in new if route.town.casefold() == town]
            listener.planning(in_town[0].town)
            try:
                worker.ask(PlanRoutes(in_town))
            except InputError as error:
                raise InputError(f"{config.routes}: {error}") from None
        worker.refresh()
    return folder.begin(run.model_copy(update={"unsupported": unsupported}))


class _WorkerThreads:
    """What the workers' threads share."""

    def __init__(
        self, folder: RunFolder, run: Run, queue: Queue, listener: Listener, stop: threading.Event, several: bool
    ) -> None:
        self._folder, self._run, self._queue, self._outlook = folder, run, queue, folder.outlook
        self._listener, self._stop, self._several = listener, stop, several
        self._streak, self.board = Streak(), LiveBoard()
        self._failures: list[ServerError] = []

    def work(self, worker: WorkerHandle) -> None:
        """A worker that cannot get a server retires, and leaves the routes to the others."""
        try:
            with worker:
                while self._queue and not self._stop.is_set() and not self._outlook.decision:
                    with self._queue.take() as job:
                        if job:
                            with self.board.driving(job.folder, worker.gpu):
                                self._settle(worker, job)
                            continue
                    if self._folder.config.slurm:
                        return
                    worker.close()
                    self._stop.wait(_OTHERS_POLL_S)
        except ServerError as error:
            self._failures.append(error)
            if self._several:
                self._listener.warn(f"A worker gives up: {error}")
        except Interrupted:
            return

    def report(self) -> None:
        if self._queue and self._failures and not self._outlook.decision:
            raise ServerError(f"{self._failures[-1]}; {_RESUME}")

    def _advance(self, job: RouteJob, attempt: Path, tick: int, completion: float) -> None:
        self.board.advance(attempt, tick, completion)
        self._listener.driving(job, completion)

    def _settle(self, worker: WorkerHandle, job: RouteJob) -> None:
        """Drives until there is a result, the retries are spent, or something fails that would fail again."""
        end, setup, taken, lost_s = None, self._run.setup, time.monotonic(), 0.0
        self._folder.tidy(job)
        while (end is None or end.gap not in (Gap.NOT_SET_UP, Gap.FAULT)) and job.is_open():
            began, server, booted = time.monotonic(), worker.ready(), time.monotonic()
            if (server.engine, server.server_version) != (setup.server.engine, setup.server.server_version):
                raise ServerError(f"the server is now {server.engine} {server.server_version}, unlike the run's")
            require_space(job.folder)
            self._folder.check_unchanged(self._run)
            task = Task(self._folder.config, job.route, job.repetition, setup, next_attempt(job.folder))
            self._listener.driving(job, 0.0)
            self.board.begin(task.folder)
            try:
                end = worker.drive(task, functools.partial(self._advance, job, task.folder))
            finally:
                with contextlib.suppress(OSError):
                    job.list_attempts()
            self._folder.tidy(job)
            if end.gap is None:
                phases = {
                    "booting": booted - began,
                    "loading and closing": max(time.monotonic() - booted - end.wall_time, 0.0),
                    "driving": end.wall_time,
                    "lost attempts": lost_s,
                }
                note_standing(task.folder, setup.stop_on or setup.benchmark, phases)
            lost_s += time.monotonic() - began
            if end.cause or end.gap:
                cause = end.cause or "the worker was stopped"
                self._listener.warn(f"{job.name}: {cause} (see {task.folder / END_FILE})")
        if another := self._folder.follow_up(job):
            self._queue.put_first(another)
            self._listener.one_more()
        self._outlook.update()
        self._queue.note(job, time.monotonic() - taken)
        self._listener.settled(job, end)
        if end:
            self._streak.add(end, task.folder)
