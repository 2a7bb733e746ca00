"""Measures how busy eight workers stay on the published route durations, beside the official evaluator's fixed shards.

python -m benchmarks.waiting bench2drive220.xml RESULTS [--real NAME]

It simulates the clock for each result set, with the real queue. With `--real`, it then runs that set for real and
ten times as fast: a server that sleeps to boot and to load, and an agent that sleeps to import and to drive.
"""

import argparse
import heapq
import json
import math
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.screening import AGENTS, results_in
from executor.runner.queue import Queue, RouteJob
from scenarios.generator.writing import route_xml
from scenarios.route_file import read_route_file
from scoring.statistics.order import driving_order
from scoring.statistics.status import read_status
from simulator.maps import BUNDLED_TOWN, MapLibrary

WORKERS, BOOT_S, LOAD_S, IMPORT_S = 8, 30, 20, 15
SCALE, ORDERS = 10, 50

SUPERVISOR = f"""
from executor.capacity import places
from tachograph.cli import main

places.STAGGER_S /= {SCALE}
main()
"""
"""This is `tachograph`, with the pause between two boots cut like the other times."""
SERVER = f"""
import pathlib, sys, time
began = time.monotonic()
from simulator import server
from simulator.world.faults import Fault

class Slow(Fault):
    def on_load(self):
        time.sleep({LOAD_S / SCALE} if self._loads else max(began + {BOOT_S / SCALE} - time.monotonic(), 0))
        self._loads += 1

port = int(sys.argv[3].partition("=")[2])
server.serve(server.Options(port, maps=pathlib.Path("maps"), fault=Slow("exit@1000000")), print)
"""
AGENT = f"""
import json, os, pathlib, time
import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent

time.sleep({IMPORT_S / SCALE})

def get_entry_point():
    return "Sleeper"

class Sleeper(AutonomousAgent):
    def run_step(self, input_data, timestamp):
        durations = json.loads(pathlib.Path(__file__).with_name("durations.json").read_text())
        time.sleep(durations[os.environ["BENCHMARK_ROUTE_ID"]] / {SCALE})
        return carla.VehicleControl()
"""


def queued(jobs, seconds):
    """When the last worker finishes."""
    queue, busy, now = Queue(jobs), [], 0.0
    while queue or busy:
        while queue and len(busy) < WORKERS:
            with queue.take() as job:
                heapq.heappush(busy, (now + seconds[job.route.id], job.route.id, job))
        now, route, job = heapq.heappop(busy)
        queue.note(job, seconds[route], WORKERS)
    return now


def simulate(name, routes, driving):
    """We check every town first, boot a server for each route, and import meanwhile. A shard boots and imports once."""
    ours = {route: max(BOOT_S + LOAD_S, IMPORT_S) + spent for route, spent in driving.items()}
    checks = BOOT_S + LOAD_S * math.ceil(len({route.town for route in routes}) / WORKERS)
    with tempfile.TemporaryDirectory() as folder:
        jobs = {route.id: RouteJob(route, 0, Path(folder, route.id), 0) for route in routes}
        orders = (driving_order([route.info() for route in routes], seed) for seed in range(ORDERS))
        length = checks + statistics.median(queued([jobs[route] for route, _ in order], ours) for order in orders)
    shards = [BOOT_S + IMPORT_S + sum(part + LOAD_S) for part in np.array_split([*driving.values()], WORKERS)]
    print(
        f"{name:11} queue: {length / 3600:.2f} h, {sum(ours.values()) / WORKERS / length:.1%} busy; "
        f"fixed shards: {max(shards) / 3600:.2f} h, {np.mean(shards) / max(shards):.1%} busy"
    )


def run_for_real(routes, driving):
    """Every town is a copy of the bundled one, and every route lasts one tick."""
    with tempfile.TemporaryDirectory() as scratch:
        (maps := Path(scratch, "maps")).mkdir()
        for town in {route.town for route in routes}:
            shutil.copy(MapLibrary().find(BUNDLED_TOWN), maps / f"{town}.xodr")
        short = [replace(route, keypoints=((40, 5.25, 0), (70, 5.25, 0))) for route in routes]
        Path(scratch, "routes.xml").write_bytes(route_xml(short, ""))
        script = f'exec {shlex.quote(sys.executable)} server.py "$@"'
        files = {"CarlaUE4.sh": script, "server.py": SERVER, "agent.py": AGENT, "durations.json": json.dumps(driving)}
        for name, text in files.items():
            Path(scratch, name).write_text(text)
        command = f"run routes.xml --agent agent.py --carla-root . --workers {WORKERS} --tick-cap 1 --out run"
        began = time.monotonic()
        subprocess.run([sys.executable, "-c", SUPERVISOR, *command.split()], cwd=scratch, check=True)
        length, phases = time.monotonic() - began, read_status(Path(scratch, "run")).wall_seconds
    print(f"For real: {length:.0f} s, which stand for {SCALE * length / 3600:.2f} h; ", end="")
    print(f"{sum(phases.values()) / WORKERS / length:.1%} busy")
    print(
        f"Besides driving, a route takes {(sum(phases.values()) - sum(driving.values()) / SCALE) / len(routes):.1f} s."
    )
    print(f"Its three delays add up to {(BOOT_S + LOAD_S + IMPORT_S) / SCALE:.1f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--real", choices=AGENTS)
    given = parser.parse_args()
    listed = read_route_file(given.routes).routes
    for name in [given.real] if given.real else AGENTS:
        results = results_in(given.results / name)
        routes = [route for route in listed if route.id in results]
        driving = {route.id: results[route.id].wall_s for route in routes}
        simulate(name, routes, driving)
        if given.real:
            run_for_real(routes, driving)
