"""Says how many workers have driven a run, what limited them, and how many routes an hour of a GPU has given."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from recorder.commands import read_commands


@dataclass(frozen=True)
class Throughput:
    """The workers are those of the latest command and of any that were at work when it began, as a job array's are."""

    workers: int
    gpus: int
    workers_by_limit: dict[str, int]
    """This says, by what limits them, how many of the workers that concerns. The commonest comes first."""
    routes_per_gpu_hour: float | None
    """This is over all of the run's commands, booting and planning included. It is None unless each had a GPU."""
    routes_per_host_hour: float | None
    """This counts the hours of each command once, whatever its GPUs. Both rates are None before the first result."""


def read_throughput(run: Path) -> Throughput | None:
    """Returns the throughput of the run in that folder, or None if no command has noted any."""
    commands = [command for command in read_commands(run) if command.seconds]
    if not commands:
        return None
    last_began = max(command.began for command in commands)
    latest = [command for command in commands if command.began + command.seconds >= last_began]
    by_limit = Counter[str]()
    for command in latest:
        for count in command.counts:
            by_limit[count.limit] += count.workers
    results = sum(command.results for command in commands)
    host_hours = sum(command.seconds for command in commands) / 3600
    gpu_hours = sum(command.seconds * command.gpus for command in commands) / 3600
    return Throughput(
        workers=by_limit.total(),
        gpus=sum(command.gpus for command in latest),
        workers_by_limit=dict(by_limit.most_common()),
        routes_per_gpu_hour=results / gpu_hours if results and all(command.gpus for command in commands) else None,
        routes_per_host_hour=results / host_hours if results else None,
    )
