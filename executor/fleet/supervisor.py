"""Drives every route of a run that is not done yet."""

import contextlib
import functools
import itertools
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from executor.agents import agent_class_path
from executor.errors import ServerError
from executor.fleet import run_folder
from executor.fleet.slot import Slot, open_slot
from executor.servers import Server
from executor.task import Task
from recorder import End, EndReason, InputError
from recorder.attempt import Setup
from recorder.run import Run, next_attempt, route_folder
from scenarios.route_file import Route, RouteFile
from scoring.bench2drive.endings import TICK_CAP


@dataclass(frozen=True)
class Request:
    route_file: RouteFile
    agent: str
    out: Path
    server: Server
    subset: str | None = None
    repetitions: int = 1
    seed: int = 0
    timeout_s: float = 300.0
    tick_cap: int | None = TICK_CAP
    workers: int = 1


class Listener(Protocol):
    """The last three are called from one thread per worker."""

    def planning(self, town: str) -> None: ...
    def starting(self, done: int, total: int) -> None: ...
    def driving(self, task: Task, completion: float) -> None: ...
    def ended(self, task: Task, end: End) -> None: ...
    def refused(self, task: Task, error: InputError) -> None: ...


def run_routes(request: Request, listener: Listener) -> int:
    """Returns the number of routes that could not be started. Raises if the server fails."""
    agent_class_path(request.agent)
    routes, out = request.route_file.subset(request.subset), request.out
    with contextlib.ExitStack() as stack:
        # Entered first, so that on the way out the workers are stopped before their threads are waited for.
        threads = stack.enter_context(ThreadPoolExecutor(request.workers))
        # A new folder is not made until the input has passed its checks.
        if existed := out.exists():
            stack.enter_context(run_folder.claimed(out))
        slot = stack.enter_context(open_slot(request.server, request.timeout_s))
        run = _describe(request, routes, slot)
        run_folder.check_resumable(out, run)
        everything = [(route, n) for route in sorted(routes, key=_town) for n in range(request.repetitions)]
        pending = [(route, n) for route, n in everything if not run_folder.is_done(out, route.id, n)]
        _check(slot, [route for route, _ in pending], request.route_file.path, listener)
        if not existed:
            stack.enter_context(run_folder.claimed(out))
        run_folder.begin(out, run)

        listener.starting(len(everything) - len(pending), len(everything))
        tasks = deque(Task(route, n, run.setup, next_attempt(route_folder(out, route.id, n))) for route, n in pending)
        more = range(1, min(request.workers, len(tasks)))
        slots = [slot, *(stack.enter_context(open_slot(request.server, request.timeout_s)) for _ in more)]
        stack.callback(tasks.clear)
        return sum(done.result() for done in as_completed([threads.submit(_work, s, tasks, listener) for s in slots]))


def _work(slot: Slot, tasks: deque[Task], listener: Listener) -> int:
    """Takes routes from the shared queue until it is empty. Returns how many could not be started."""
    refused = 0
    while True:
        try:
            task = tasks.popleft()
        except IndexError:
            return refused
        refused += not _drive(slot, task, listener)


def _describe(request: Request, routes: Sequence[Route], slot: Slot) -> Run:
    file = request.route_file
    setup = Setup(
        route_file=file.path.name,
        route_set=file.fingerprint(),
        agent=request.agent,
        seed=request.seed,
        tick_cap=request.tick_cap,
        server=slot.info,
    )
    return Run(setup=setup, repetitions=request.repetitions, routes=tuple(route.info() for route in routes))


def _check(slot: Slot, routes: Sequence[Route], path: Path, listener: Listener) -> None:
    """Plans every route before any is driven. The town that is driven first comes last, and stays loaded."""
    try:
        slot.call("check", routes)
        for _, group in itertools.groupby(reversed(routes), key=_town):
            in_town = list(group)
            listener.planning(in_town[0].town)
            slot.call("plan", in_town)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _drive(slot: Slot, task: Task, listener: Listener) -> bool:
    try:
        listener.driving(task, 0.0)
        end: End = slot.call("drive", task, on_progress=functools.partial(listener.driving, task))
        listener.ended(task, end)
        if not end.reason.is_final:
            raise ServerError(end.message if end.reason is EndReason.SIMULATION_CRASHED else "the worker was stopped")
    except InputError as error:
        listener.refused(task, error)
        return False
    except ServerError as error:
        raise ServerError(f"route {task.route.id}: {error}; the same command resumes the run") from None
    return True


def _town(route: Route) -> str:
    return route.town.casefold()
