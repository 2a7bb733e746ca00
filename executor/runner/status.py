"""How far a run has got, from its folder alone. No tick is read, so it is quick from any host."""

import statistics
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from executor.runner.standing import Standing, standing_of
from recorder import EndReason, InputError
from recorder.attempt import Gap
from recorder.files import read_model
from recorder.history import History, glance_at_history
from recorder.live import read_live
from recorder.run import RUN_FILE, Run, route_folder, route_name
from scoring.estimate import Estimate, estimate, fair_sample


@dataclass(frozen=True)
class Driving:
    name: str
    host: str
    gpu: str | None
    tick: int
    """0 while the server boots and the town loads."""
    completion: float
    seconds: float


@dataclass
class Status:
    """Its counts are of drives: each repetition of each route is one."""

    agent: str
    rules: str
    engine: str
    total: int = 0
    done: int = 0
    waiting: int = 0
    driving: list[Driving] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    without_result: dict[str, list[str]] = field(default_factory=dict)
    """By reason, the others that were begun and are not being driven now."""
    crashed: dict[str, list[str]] = field(default_factory=dict)
    """By error, those on which the agent crashed. They count as done."""
    driving_score: float | None = None
    """Over the routes that are done, like `success_rate`."""
    success_rate: float | None = None
    estimate: Estimate | None = None
    """Of the full run. Unlike the two above, it is not swayed by short routes finishing first."""
    wall_seconds: dict[str, float] = field(default_factory=dict)
    """Of all workers together, on the routes that are done, by what they went to."""
    seconds_left: float | None = None
    """With as many workers as are driving now, or with one if none is."""


def read_status(folder: Path) -> Status:
    if not (folder / RUN_FILE).exists() and (folder / "run" / RUN_FILE).exists():  # the data set of a collection
        folder /= "run"
    if not (folder / RUN_FILE).exists():
        raise InputError(f"{folder}: holds no {RUN_FILE}, so it is no run, or one that has not passed its checks yet")
    run = read_model(folder / RUN_FILE, Run)
    status = Status(run.setup.agent, run.setup.stop_on or run.setup.benchmark, run.setup.server.engine)
    counting: dict[str, list[Standing]] = defaultdict(list)
    seconds, errors = [], dict[object, str]()
    results, gaps = {}, {}
    for route, repetition in run.drives(folder):
        name, place = route_name(route, repetition), route_folder(folder, route, repetition)
        status.total, history = status.total + 1, glance_at_history(place)
        if (counted := history.counted) is None or counted.end is None:
            _add_open(status, name, place, history)
            gaps[route, repetition] = history.gap
            continue
        try:
            standing = standing_of(counted.folder, status.rules)
        except InputError:
            status.without_result.setdefault(Gap.DAMAGED.value, []).append(name)
            gaps[route, repetition] = Gap.DAMAGED
            continue
        status.done += 1
        results[route, repetition] = standing.score, standing.success
        for phase, spent in standing.phases.items():
            status.wall_seconds[phase] = status.wall_seconds.get(phase, 0.0) + spent
        seconds.append(standing.wall_s)
        if repetition < run.repetitions:
            counting[route].append(standing)
        if counted.end.reason is EndReason.AGENT_CRASHED:
            error = errors.setdefault(
                counted.end.error_kind, " at ".join(filter(None, (counted.end.cause, counted.end.place)))
            )
            status.crashed.setdefault(error, []).append(name)
    if counting:
        status.driving_score = statistics.fmean(statistics.fmean(s.score for s in each) for each in counting.values())
        status.success_rate = 100 * statistics.fmean(
            statistics.fmean(s.success for s in each) for each in counting.values()
        )
    if not run.setup.collection:
        status.estimate = estimate(fair_sample(order := run.order(), results, gaps).values(), len(order))
    if seconds:
        status.seconds_left = _seconds_left(status, statistics.fmean(seconds))
    return status


def _add_open(status: Status, name: str, place: Path, history: History) -> None:
    if live := read_live(place):
        status.driving.append(
            Driving(name, live.host, live.gpu, live.tick, live.completion, max(time.time() - live.began, 0.0))
        )
    elif history.gap is Gap.LOST:
        status.lost.append(name)
    elif history.gap:
        cause = end.cause if (end := history.attempts[-1].end) else None
        status.without_result.setdefault(": ".join(filter(None, (history.gap.value, cause))), []).append(name)
    else:
        status.waiting += 1


def _seconds_left(status: Status, each_s: float) -> float:
    begun = [each_s * (1 - drive.completion / 100) for drive in status.driving]
    others = status.total - status.done - len(status.lost) - len(begun)
    return max([(others * each_s + sum(begun)) / max(len(begun), 1), *begun])
