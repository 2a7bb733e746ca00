"""Times rescoring under both rule sets against `json.loads` on the same lines: `make benchmark`.

The ticks come from a real drive on the embedded server, slow enough to last the full 4000 ticks and to
pass a red light on the way. Each route gets a copy with other timestamps, so no two share a cache entry.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from executor.agents.blind import Blind
from executor.agents.interface import AgentStarter
from executor.attempt.drive import drive_attempt
from executor.config import RunConfig
from executor.episode.episode import Episode
from executor.episode.session import Session
from executor.messages import Task
from executor.processes.output_log import OutputLog
from executor.servers.source import Boot
from recorder import Meta
from recorder.attempt import END_FILE, META_FILE, TICKS_FILE, Setup
from recorder.cache import SETTLED_S
from recorder.files import read_model
from recorder.run import RUN_FILE, Run, next_attempt, route_folder
from scenarios.route_file import read_route_file
from tachograph.launch.servers import Embedded

ROUTE = """<routes><route id="0" town="Tachoville"><waypoints>
<position x="1.75" y="60" z="0"/><position x="-70" y="-1.75" z="0"/>
</waypoints></route></routes>"""
CRAWL_MPS = 0.55


class Crawler(Blind):
    def step(self, observation):
        slow = observation.tick.ego_speed < CRAWL_MPS
        return super().step(observation).model_copy(update={"throttle": 0.3 if slow else 0.2})


def record_one(folder: Path) -> Path:
    (folder / "route.xml").write_text(ROUTE)
    (route,) = read_route_file(folder / "route.xml").routes
    with contextlib.ExitStack() as held:
        server = Embedded().start(Boot(held, 60, OutputLog()))
        session = held.enter_context(Session(server.host, server.port))
        setup = Setup(
            route_file="route.xml", route_set="benchmark", agent="crawler", seed=0, tick_cap=4000, server=session.info
        )
        config = RunConfig(routes=folder / "route.xml", agent="blind", out=folder, embedded=True)
        task = Task(config, route, 0, setup, folder / "original")
        spec = task.episode_spec().model_copy(update={"background_traffic": False})
        end = drive_attempt(partial(Episode, session, spec, None), task, AgentStarter(Crawler), lambda *_: None)
    assert end.ticks == 4000, end
    return folder / "original"


def multiply(original: Path, run: Path, count: int) -> None:
    meta, ticks = read_model(original / META_FILE, Meta), (original / TICKS_FILE).read_bytes()
    routes = tuple(meta.route.model_copy(update={"id": str(number)}) for number in range(count))
    for number, route in enumerate(routes):
        attempt = next_attempt(route_folder(run, route.id, 0))
        attempt.mkdir(parents=True)
        (attempt / META_FILE).write_text(meta.model_copy(update={"route": route}).model_dump_json())
        (attempt / END_FILE).write_bytes((original / END_FILE).read_bytes())
        (attempt / TICKS_FILE).write_bytes(ticks.replace(b'"timestamp":', b'"timestamp":%d' % (number + 1), 1))
    (run / RUN_FILE).write_text(Run(setup=meta.setup, repetitions=1, routes=routes).model_dump_json())


def parse_only(run: Path) -> float:
    started = time.perf_counter()
    for path in run.rglob(TICKS_FILE):
        with path.open() as lines:
            for line in lines:
                json.loads(line)
    return time.perf_counter() - started


def score(run: Path, cache: Path) -> tuple[float, float, float, bytes]:
    """Seconds, processor seconds and peak megabytes of the whole command, start-up included, and what it printed."""
    command = [sys.executable, "-m", "tachograph", "score", str(run), "--json"]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"TACHOGRAPH_CACHE": str(cache)})
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def measure(count: int, with_baseline: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run, cache = Path(scratch, "run"), Path(scratch, "cache")
        multiply(record_one(Path(scratch)), run, count)
        os.sync()
        time.sleep(SETTLED_S)
        print(f"{count} routes of 4000 ticks")
        if with_baseline:
            print(f"  json.loads alone {parse_only(run):6.1f} s", flush=True)
        outputs = set()
        for name in "no cache", "cached", "cached":
            seconds, busy, megabytes, output = score(run, cache)
            outputs.add(output)
            print(f"  {name:16} {seconds:6.1f} s {busy:6.1f} s of CPU {megabytes:5.0f} MB", flush=True)
            os.sync()
        assert len(outputs) == 1, "the cache changed the result"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--routes", type=int, nargs="+", default=[220, 2200], help="each takes 8 MB of disk")
    for index, count in enumerate(parser.parse_args().routes):
        measure(count, with_baseline=index == 0)
