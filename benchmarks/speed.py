"""Times the official evaluator, our executor and a bare loop on the embedded server: `make speed`.

TACHOGRAPH_BENCH2DRIVE names a checkout, TACHOGRAPH_BENCH2DRIVE_PYTHON an interpreter for it whose client is of our
release, and CARLA_ROOT a folder with CARLA's `agents` package. See docs/measurements.md.
"""

import argparse
import contextlib
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import carla

from executor.episode.session import Session
from executor.processes.output_log import OutputLog
from executor.servers.source import Boot
from recorder import read_attempt, read_records
from recorder.episode_spec import STEP_S
from recorder.history import read_history
from recorder.reader import read_actors
from scenarios.stage.models import EGO, Models
from scoring.reading.sources import find_sources
from tachograph.launch.servers import Embedded

AGENT = Path(__file__).with_name("ghost_agent.py").absolute()
GHOST = "--agent", AGENT, "--track", "DATA"
"""It switches its collisions off, which only that track allows."""
ROUTES = "24211,24816,25378,26950,28087,1711,2144,2554,3378,3905"
LARGE_TOWNS = "Town11", "Town12", "Town13"
OFFICIAL_SLEEP_S = 30


def attempts_of(run):
    return [read_history(route).counted.folder for route in find_sources([run]).routes]


def timed(command, **options):
    began = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=3000, **options)
    if done.returncode:
        sys.exit(done.stdout[-2000:] + done.stderr[-2000:])
    return time.perf_counter() - began


def official(given, checkout, scratch):
    """Each of these three returns its wall time, and each route's town, ticks and seconds of driving."""
    evaluator = checkout / "leaderboard/leaderboard/leaderboard_evaluator.py"
    if "kill -9" in evaluator.read_text():
        sys.exit(f"{evaluator} kills processes by name when it crashes; remove that from your copy")
    serve = shlex.join([sys.executable, "-m", "tachograph", "serve", f"--maps={given.maps}"])
    (script := scratch / "CarlaUE4.sh").write_text(f'#!/bin/sh\nexec {serve} "--port=${{3#*=}}"\n')
    script.chmod(0o755)
    path = checkout / "leaderboard", checkout / "scenario_runner", Path(os.environ["CARLA_ROOT"], "PythonAPI/carla")
    env = {"CARLA_ROOT": scratch, "SCENARIO_RUNNER_ROOT": path[1], "PYTHONPATH": os.pathsep.join(map(str, path))}
    options = {"routes": given.routes, "routes-subset": given.subset, "agent": AGENT, "agent-config": "none"}
    options |= {"checkpoint": scratch / "official.json", "debug-checkpoint": scratch / "live.txt", "debug": 0}
    command = [os.environ["TACHOGRAPH_BENCH2DRIVE_PYTHON"], evaluator, *(f"--{k}={v}" for k, v in options.items())]
    wall_s = timed(command, env=os.environ | {name: str(value) for name, value in env.items()}, cwd=checkout)
    records = json.loads(options["checkpoint"].read_text())["_checkpoint"]["records"]
    return wall_s, [
        (r["town_name"], r["meta"]["duration_game"] / STEP_S, r["meta"]["duration_system"]) for r in records
    ]


def run_arguments(given, out, *options):
    """Returns the command line that drives the given routes on the embedded server."""
    command = [sys.executable, "-m", "tachograph", "run", given.routes, "--routes-subset", given.subset, "--out", out]
    return [*command, "--embedded", "--maps", given.maps, "--workers=1", *options]


def ours(given, out, *options):
    wall_s = timed(run_arguments(given, out, *options), env=os.environ | {"TACHOGRAPH_CACHE": f"{out}-cache"})
    drives = []
    for log in map(read_attempt, attempts_of(out)):
        clock = log.ticks["timestamp"]
        drives.append((log.meta.route.town, len(clock) - 1, clock[-1] - clock[0]))
    return wall_s, drives


def floor(given, run):
    """As many ticks as in that run, each with a batch of as many controls to as many moving cars."""
    drives, began = [], time.perf_counter()
    with contextlib.ExitStack() as held:
        server = Embedded(given.maps).start(Boot(held, 60, OutputLog()))
        session = held.enter_context(Session(server.host, server.port))
        for attempt in sorted(attempts_of(run), key=lambda each: read_attempt(each).meta.route.town):
            log = read_attempt(attempt)
            road_map = session.load(log.meta.route.town).road_map
            cars = spawn_cars(session, road_map, carla.Location(*log.meta.plan.points[0].location), cars_in(attempt))
            ticking = time.perf_counter()
            for _ in range(len(log.ticks)):
                controls = [carla.command.ApplyVehicleControl(car, carla.VehicleControl(0.4, 0.6)) for car in cars]
                session.client.apply_batch(controls)
                session.world.tick()
            drives.append((log.meta.route.town, len(log.ticks), time.perf_counter() - ticking))
    return time.perf_counter() - began, drives


def cars_in(attempt):
    background = statistics.fmean(tick.detail.background_count for tick in read_records(attempt / "ticks.jsonl"))
    driven = (sum(a.role == "scenario" and a.speed > 0 for a in record.actors) for record in read_actors(attempt))
    return round(1 + background + statistics.fmean(driven))


def spawn_cars(session, road_map, near, count):
    """Far enough apart to drive in circles."""
    (blueprint,) = Models(session.world, session.engine).matching(EGO)
    places = (near + carla.Location(25 * (n % 6), 25 * (n // 6)) for n in range(count))
    poses = [carla.Location(p.x, p.y, road_map.get_waypoint(p).transform.location.z + 0.2) for p in places]
    return [session.world.spawn_actor(blueprint, carla.Transform(place)).id for place in poses]


def rate(drives, large):
    chosen = [(ticks, seconds) for town, ticks, seconds in drives if (town in LARGE_TOWNS) == large]
    return sum(ticks for ticks, _ in chosen) / sum(seconds for _, seconds in chosen) if chosen else float("nan")


def phases(run):
    spent = Counter()
    for attempt in attempts_of(run):
        for tick in read_records(attempt / "ticks.jsonl"):
            spent.update(dict(tick.detail.timings_us))
    return ", ".join(f"{phase} {us / spent.total():.0%}" for phase, us in spent.items())


def add_route_arguments(parser):
    parser.add_argument("routes", type=lambda text: Path(text).absolute(), help="bench2drive220.xml")
    parser.add_argument("maps", type=lambda text: Path(text).absolute())
    parser.add_argument("--subset", default=ROUTES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_route_arguments(parser)
    given, checkout = parser.parse_args(), os.environ.get("TACHOGRAPH_BENCH2DRIVE")
    with tempfile.TemporaryDirectory() as folder:
        scratch, found = Path(folder), {}
        if checkout:
            found["official"] = official(given, Path(checkout).absolute(), scratch)
            found["ours, --bench2drive"] = ours(given, scratch / "b2d", *GHOST, "--bench2drive", checkout)
        found["ours"] = ours(given, scratch / "own", *GHOST)
        found["floor"] = floor(given, scratch / "own")
        print(f"{'':22}{'ticks':>8}{'small, /s':>11}{'large, /s':>11}{'wall, s':>9}")
        for name, (wall_s, drives) in found.items():
            ticks = sum(ticks for _, ticks, _ in drives)
            print(f"{name:22}{ticks:8.0f}{rate(drives, False):11.0f}{rate(drives, True):11.0f}{wall_s:9.1f}")
        print(f"The official wall time includes its sleep of {OFFICIAL_SLEEP_S} s. Our tick: {phases(scratch / 'own')}")


if __name__ == "__main__":
    main()
