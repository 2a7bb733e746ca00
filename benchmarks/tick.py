"""Measures our own tick on the embedded server, without the official evaluator: its rate, and each process's CPU time.

It drives the routes of `speed.py` once. A built-in agent's drives are then repeated with a bare `Episode`, which has
no agent and no log, and its `reset` is timed too. See docs/measurements.md.
"""

import argparse
import contextlib
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from growth import PROCESSES, processes_by_kind
from speed import GHOST, LARGE_TOWNS, add_route_arguments, attempts_of, run_arguments

from executor.episode.episode import Episode
from executor.episode.session import Session
from executor.processes.output_log import OutputLog
from executor.servers.source import Boot
from recorder import read_attempt, read_records
from tachograph.launch.servers import Embedded

TICK_CAP = 800
"""A drive ends after this many ticks, so that one in which the agent is stuck does not outweigh the others."""
SAMPLE_S = 0.025
"""The processes' CPU times are read this often."""
SAMPLES_PER_SEARCH = 10
"""New processes are looked for only once in this many samples, since that takes milliseconds."""


class Span(NamedTuple):
    """A span is a stretch of one drive in which the same thing was done `count` times, such as a tick."""

    town: str
    count: int
    wall_s: float
    cpu_s: Counter
    """Each kind of process used this much CPU time, in all its threads."""


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system


def sample_until_ended(run):
    """Returns, by kind and process, the readings of its CPU time, each with the time at which it was taken."""
    readings = defaultdict(list)
    while run.poll() is None:
        known = processes_by_kind(run)
        for _ in range(SAMPLES_PER_SEARCH):
            for kind, process in known:
                with contextlib.suppress(psutil.NoSuchProcess):
                    reading = time.time(), cpu_seconds(process)
                    readings[kind, process].append(reading)
            time.sleep(SAMPLE_S)
    return readings


def recorded_ticks(given, out):
    """Drives the routes with `tachograph run`, and returns the span from each drive's first tick to its last."""
    agent = GHOST if given.agent == "ghost" else ("--agent", given.agent)
    with (out.parent / "output.txt").open("w+") as output:
        run = psutil.Popen(run_arguments(given, out, *agent, f"--tick-cap={TICK_CAP}"), stdout=output, stderr=output)
        readings = sample_until_ended(run)
        if run.returncode:
            sys.exit(Path(output.name).read_text())
    spans = []
    for log in map(read_attempt, attempts_of(out)):
        clock = log.ticks["timestamp"]
        cpu_s = Counter()
        for (kind, _), samples in readings.items():
            before, after = np.interp([clock[0], clock[-1]], *zip(*samples, strict=True))
            cpu_s[kind] += after - before
        spans.append(Span(log.meta.route.town, len(clock) - 1, clock[-1] - clock[0], cpu_s))
    return spans


def cpu_so_far():
    """Returns the CPU seconds of this process, which stands for the worker, and of the server that it has started."""
    servers = [process for kind, process in processes_by_kind(psutil.Process()) if kind == "server"]
    return Counter(server=sum(map(cpu_seconds, servers)), worker=time.process_time())


@contextlib.contextmanager
def measuring(spans, town, count):
    """Appends the block's span to that list."""
    cpu_before = cpu_so_far()
    began = time.perf_counter()
    yield
    wall_s = time.perf_counter() - began
    spans.append(Span(town, count, wall_s, cpu_so_far() - cpu_before))


def bare_episodes(given, run):
    """Repeats a run's drives with a bare `Episode`, and returns the spans of their ticks and of their resets."""
    ticks = []
    resets = []
    with contextlib.ExitStack() as held:
        server = Embedded(given.maps).start(Boot(held, 60, OutputLog()))
        session = held.enter_context(Session(server.host, server.port))
        for attempt in sorted(attempts_of(run), key=lambda each: read_attempt(each).meta.route.town):
            log = read_attempt(attempt)
            town = log.meta.route.town
            controls = [tick.detail.requested_control for tick in read_records(log.tick_file)]
            with Episode(session, log.meta.episode) as episode:
                episode.reset()
                with measuring(ticks, town, len(controls)):
                    for control in controls:
                        episode.step(control)
                # This reset closes the drive, and finds the town parsed and the route planned.
                with measuring(resets, town, 1):
                    episode.reset()
    return ticks, resets


def print_rows(name, spans):
    """Prints the means of those spans in the small towns, and on the large maps."""
    for size in "small", "large":
        chosen = [span for span in spans if (span.town in LARGE_TOWNS) == (size == "large")]
        if not chosen:
            continue
        count = sum(span.count for span in chosen)
        wall_s = sum(span.wall_s for span in chosen)
        cpu_s = sum((span.cpu_s for span in chosen), Counter())
        seconds = wall_s, cpu_s.total(), *(cpu_s[kind] for kind in PROCESSES)
        milliseconds = "".join(f"{1000 * each / count:11.2f}" for each in seconds)
        print(f"{f'{name}, {size}':26}{count:7}{count / wall_s:9.1f}{milliseconds}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_route_arguments(parser)
    parser.add_argument("--agent", choices=("ghost", "blind", "expert"), default="ghost")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        found = {"Recorded tick": recorded_ticks(given, run)}
        if given.agent != "ghost":  # no bare episode repeats its switching off of collisions
            found["Bare step"], found["Bare reset"] = bare_episodes(given, run)
    headings = "wall, ms", "CPU, ms", *PROCESSES
    print(f"{'':26}{'count':>7}{'a second':>9}" + "".join(f"{heading:>11}" for heading in headings))
    for name, spans in found.items():
        print_rows(name, spans)


if __name__ == "__main__":
    main()
