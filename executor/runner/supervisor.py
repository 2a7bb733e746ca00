"""Drives every route of a run that is not done yet."""

import contextlib
import errno
import functools
import threading
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

from executor.config import readable
from executor.errors import Interrupted, ServerError
from executor.processes.lock import LockLost
from executor.runner.listener import Listener
from executor.runner.live_files import LiveFiles
from executor.runner.preparation import Preparation
from executor.runner.progress import RunProgress
from executor.runner.queue import Queue, RouteJob
from executor.runner.repeated_failures import RepeatedFailures
from executor.runner.run_folder import RunFolder
from executor.runner.worker_handle import WorkerHandle
from executor.servers.launched import with_gpus
from executor.servers.source import ServerSource
from recorder import InputError
from recorder.attempt import END_FILE
from recorder.files import require_space
from recorder.run import Run, next_attempt
from recorder.wall_time import write_wall_time

_POLL_S = 0.2
"""The listener is polled this often while the workers drive."""
_OTHERS_POLL_S = 1.0
"""A worker looks this often for a free route, while other commands hold all that are left."""
_RESUME = "the same command resumes the run"


def run_routes(
    folder: RunFolder,
    waiting: list[RouteJob],
    sources: Sequence[ServerSource],
    progress: RunProgress,
    listener: Listener,
) -> None:
    """Drives the waiting jobs, and returns when every route is done or lost, or the better side is clear.

    A Slurm task does not wait for the routes that other tasks are driving, once it has seen that those are active.
    """
    if not waiting or progress.decision:
        _announce(folder, waiting, progress, listener)
        return
    stop = threading.Event()
    config = folder.config
    places = with_gpus(sources, config.gpus)[: len(waiting)]
    try:
        with contextlib.ExitStack() as stack:
            live_files = stack.enter_context(LiveFiles(folder.path))
            workers = [stack.enter_context(WorkerHandle(*place, config, stop, listener.warn)) for place in places]
            preparation = Preparation(folder, progress, listener, stop)
            pool = _WorkerThreads(folder, preparation, progress, live_files, listener, stop, len(workers) > 1)
            threads = stack.enter_context(ThreadPoolExecutor(len(workers)))
            stack.callback(stop.set)
            stack.callback(listener.stopping)
            running = {threads.submit(pool.work, worker) for worker in workers[1:]}
            run = preparation.lead(workers[0], waiting)
            supported = _announce(folder, waiting, progress, listener)
            pool.begin(run, Queue(supported, len(workers)))
            running.add(threads.submit(pool.work, workers[0]))
            while running:
                finished, running = wait(running, _POLL_S, FIRST_EXCEPTION)
                listener.poll()
                for work in finished:
                    work.result()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"{readable(folder.path)}: the disk is full; with more space, {_RESUME}") from None
    pool.report()


def _announce(folder: RunFolder, waiting: list[RouteJob], progress: RunProgress, listener: Listener) -> list[RouteJob]:
    """Tells the listener how much is done, and returns those of `waiting` that have not turned out unsupported."""
    everything = folder.jobs()
    names = {job.name for job in waiting}
    listener.starting(progress, sum(job.name not in names for job in everything), len(everything))
    return [job for job in everything if job.name in names]


class _WorkerThreads:
    """The loop that each worker's thread runs, and the state that those threads share."""

    def __init__(
        self,
        folder: RunFolder,
        preparation: Preparation,
        progress: RunProgress,
        live_files: LiveFiles,
        listener: Listener,
        stop: threading.Event,
        several: bool,
    ) -> None:
        self._folder = folder
        self._preparation = preparation
        self._progress = progress
        self._listener = listener
        self._stop = stop
        self._several = several
        self._repeated_failures = RepeatedFailures()
        self._live_files = live_files
        self._failures: list[ServerError] = []

    def begin(self, run: Run, queue: Queue) -> None:
        """Lets the workers begin to drive."""
        self._run = run
        self._queue = queue
        self._preparation.is_over.set()

    def work(self, worker: WorkerHandle) -> None:
        """Drives jobs on that worker until none is left.

        One that cannot get a server leaves the routes to the others.
        """
        try:
            with worker:
                if not self._preparation.is_over.is_set():
                    self._preparation.assist(worker)
                while self._queue and not self._stop.is_set() and not self._progress.decision:
                    if self._drive_next(worker):
                        continue
                    if self._folder.config.slurm and self._queue.is_left_to_others():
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
        """Raises the last worker's `ServerError` if routes are left because the workers gave up."""
        if self._queue and self._failures and not self._progress.decision:
            raise ServerError(f"{self._failures[-1]}; {_RESUME}")

    def _drive_next(self, worker: WorkerHandle) -> bool:
        """Settles the first job that nobody else holds, and returns whether there was one.

        A job that another command takes over meanwhile goes back into the queue, as one of that command's.
        """
        try:
            with self._queue.take() as job:
                if job is None:
                    return False
                with self._live_files.driving(job.folder, worker.gpu), self._queue.lock_of(job).explaining_errors():
                    self._settle(worker, job)
        except LockLost as loss:
            assert job is not None
            self._listener.warn(f"{job.name}: {loss}")
        return True

    def _advance(self, job: RouteJob, attempt: Path, tick: int, completion: float) -> None:
        """Passes an attempt's progress on to its live file and to the listener. It ends one whose route was lost."""
        self._queue.lock_of(job).check()
        self._live_files.advance(attempt, tick, completion)
        self._listener.driving(job, completion)

    def _settle(self, worker: WorkerHandle, job: RouteJob) -> None:
        """Drives until there is a result, the retries are spent, or something fails that would fail again."""
        end = None
        setup = self._run.setup
        taken = time.monotonic()
        lost_s = 0.0
        lock = self._queue.lock_of(job)
        self._folder.tidy(job)
        while not (end and end.no_result_reason and end.no_result_reason.would_recur) and job.is_open():
            require_space(job.folder)
            lock.check()
            task = self._folder.task(job, setup, next_attempt(job.folder))
            self._live_files.begin(task.folder)
            began = time.monotonic()
            with worker.readying(task) as server:
                if (server.engine, server.server_version) != (setup.server.engine, setup.server.server_version):
                    raise ServerError(f"the server is now {server.engine} {server.server_version}, unlike the run's")
                self._folder.check_unchanged(self._run)
                lock.check()
            booted = time.monotonic()
            self._listener.driving(job, 0.0)
            try:
                end = worker.drive(task, functools.partial(self._advance, job, task.folder))
            finally:
                with contextlib.suppress(OSError):
                    job.list_attempts()
            lock.check()
            self._folder.tidy(job)
            if end.no_result_reason is None:
                phases = {
                    "booting": booted - began,
                    "loading and closing": max(time.monotonic() - booted - end.wall_time, 0.0),
                    "driving": end.wall_time,
                    "lost attempts": lost_s,
                }
                write_wall_time(task.folder, phases)
            lost_s += time.monotonic() - began
            if end.cause or end.no_result_reason:
                cause = end.cause or "the worker was stopped"
                self._listener.warn(f"{job.name}: {cause} (see {readable(task.folder / END_FILE)})")
        if another := self._folder.follow_up(job):
            self._queue.put_first(another)
            self._listener.one_more()
        self._progress.update()
        self._listener.settled(job, end)
        if end:
            self._queue.note(job, time.monotonic() - taken)
            self._repeated_failures.add(end, task.folder)
