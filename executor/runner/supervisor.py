"""Drives every route of a run that is not done yet."""

import contextlib
import errno
import threading
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from executor.capacity.group import Worker
from executor.config import MOST_WORKERS
from executor.errors import Interrupted, ServerError
from executor.options import readable
from executor.runner.listener import Listener
from executor.runner.live_files import LiveFiles
from executor.runner.pool import WorkerPool
from executor.runner.preparation import Preparation
from executor.runner.progress import RunProgress
from executor.runner.queue import Queue, RouteJob
from executor.runner.run_folder import RunFolder
from executor.runner.settling import Settler
from executor.servers.source import ServerSource
from recorder import InputError
from recorder.live import REFRESH_S

_POLL_S = 0.2
"""The listener is polled this often while the workers drive, and further workers are started as often."""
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
    pool = WorkerPool(folder.config, sources, stop, listener.warn)
    preparation = Preparation(folder, progress, listener, stop)
    try:
        with contextlib.ExitStack() as stack:
            live_files = stack.enter_context(LiveFiles(folder.path))
            (leader,) = pool.hire(1)
            handle = stack.enter_context(pool.handles[leader])
            threads = stack.enter_context(_WorkerThreads(folder, pool, preparation, progress, listener, stop))
            stack.callback(stop.set)
            stack.callback(listener.stopping)
            staffing = threads.start(len(waiting))
            run = preparation.lead(handle, waiting)
            queue = Queue(_announce(folder, waiting, progress, listener))
            threads.begin(leader, queue, Settler(folder, run, queue, pool, progress, live_files, listener))
            is_over = False
            while not is_over:
                is_over = bool(wait([staffing], _POLL_S).done)
                listener.poll()
            staffing.result()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"{readable(folder.path)}: the disk is full; with more space, {_RESUME}") from None
    threads.report()


def _announce(folder: RunFolder, waiting: list[RouteJob], progress: RunProgress, listener: Listener) -> list[RouteJob]:
    """Tells the listener how much is done, and returns those of `waiting` that have not turned out unsupported."""
    everything = folder.jobs()
    names = {job.name for job in waiting}
    listener.starting(progress, sum(job.name not in names for job in everything), len(everything))
    return [job for job in everything if job.name in names]


class _WorkerThreads:
    """A thread for each worker, and one that starts those as the pool hires workers."""

    def __init__(
        self,
        folder: RunFolder,
        pool: WorkerPool,
        preparation: Preparation,
        progress: RunProgress,
        listener: Listener,
        stop: threading.Event,
    ) -> None:
        self._folder = folder
        self._pool = pool
        self._preparation = preparation
        self._progress = progress
        self._listener = listener
        self._stop = stop
        self._threads = ThreadPoolExecutor(MOST_WORKERS + 1)
        self._failures: list[ServerError] = []

    def __enter__(self) -> "_WorkerThreads":
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown()
        if self._preparation.is_over.is_set():
            self._pool.write(self._folder.path, bool(self._queue))

    def start(self, jobs: int) -> Future[None]:
        """Begins to start workers, no more than there are jobs. The future ends with the last, or with an error."""
        return self._threads.submit(self._staff, jobs)

    def begin(self, leader: Worker, queue: Queue, settler: Settler) -> None:
        """Lets the workers begin to drive, among them the one that has led the preparation."""
        self._leader = leader
        self._queue = queue
        self._settler = settler
        self._preparation.is_over.set()

    def report(self) -> None:
        """Raises the last worker's `ServerError` if routes are left because the workers gave up."""
        if self._queue and self._failures and not self._progress.decision:
            raise ServerError(f"{self._failures[-1]}; {_RESUME}")

    def _staff(self, jobs: int) -> None:
        """Starts a thread for each worker that the pool hires, until none is at work. It raises what they raise."""
        pool = self._pool
        running = self._staff_the_preparation(jobs)
        if self._stop.is_set():
            return
        running.add(self._threads.submit(self._work, self._leader))
        written_at = 0.0
        while running and not self._stop.is_set():
            finished, running = wait(running, _POLL_S, FIRST_COMPLETED)
            for work in finished:
                work.result()
            pool.measure()
            if self._has_routes_to_give():
                idle = sum(not worker.has_attempt for worker in pool.handles.copy() if not worker.is_leaving)
                hired = pool.hire(min(len(self._queue) - idle, MOST_WORKERS - len(running)))
                running |= {self._threads.submit(self._work, worker) for worker in hired}
            if time.monotonic() > written_at + REFRESH_S:
                written_at = time.monotonic()
                pool.write(self._folder.path, bool(self._queue))

    def _staff_the_preparation(self, jobs: int) -> set[Future[None]]:
        """Starts the workers that boot and plan beside the leader, and returns their threads once driving can begin."""
        running: set[Future[None]] = set()
        while not self._stop.is_set():
            hired = self._pool.hire(jobs - 1 - len(running))
            hired += self._pool.hire(self._preparation.towns_to_share - len(running) - len(hired), is_planning=True)
            running |= {self._threads.submit(self._work, worker) for worker in hired}
            if self._preparation.is_over.wait(_POLL_S):
                break
            self._pool.measure()
        return running

    def _has_routes_to_give(self) -> bool:
        """Returns whether a worker of this command may still get a route."""
        if not self._queue or self._stop.is_set() or self._progress.decision:
            return False
        return not (self._folder.config.slurm and self._queue.is_left_to_others())

    def _work(self, worker: Worker) -> None:
        """Drives jobs on that worker until none is left, or it is one too many.

        One that cannot get a server leaves the routes to the others.
        """
        handle = self._pool.handles[worker]
        controller = self._pool.controller
        try:
            if not self._preparation.is_over.is_set():
                self._preparation.assist(handle)
            while self._has_routes_to_give() and not controller.dismisses(worker):
                self._pool.notice_a_freed_gpu(worker)
                if not self._settler.settle_next(worker) and self._has_routes_to_give():
                    handle.close()
                    self._stop.wait(_OTHERS_POLL_S)
        except ServerError as error:
            self._failures.append(error)
            controller.gives_up(worker)
            if len(self._pool.handles) > 1 or len(self._failures) > 1:
                self._listener.warn(f"A worker gives up: {error}")
        except Interrupted:
            return
        finally:
            self._pool.release(worker)
