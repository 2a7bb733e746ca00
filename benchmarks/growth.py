"""Shows whether time per tick or memory grows during a run, by fifths of it.

python benchmarks/growth.py MAPS                one route of over 40,000 ticks in Town10HD
python benchmarks/growth.py ROUTES.xml OPTIONS  any other run; give no --out
"""

import contextlib
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import carla
import numpy as np
import psutil
from speed import attempts_of

from recorder import read_attempt
from recorder.episode_spec import Route
from scenarios.generator.writing import route_xml
from scenarios.lane_graph import position
from scenarios.stage.lanes import follow
from simulator.maps import MapLibrary, read_map

TOWN, LONG_M = "Town10HD", 16_500
PROCESSES = {
    "worker": "executor.worker",
    "server": "launch.embedded_server",
    "agent": "host/__main__",
    "supervisor": "-m tachograph",
}


def long_route(folder, maps):
    """Straight on at every junction, which in this town leads round its ring road."""
    road_map = carla.Map(TOWN, read_map(MapLibrary(maps).find(TOWN)))
    lane = follow(road_map.get_waypoint(carla.Location(-110, 30)), LONG_M)
    keypoints = tuple(position(waypoint) for waypoint in lane[::10] if not waypoint.is_junction)
    (path := folder / "laps.xml").write_bytes(route_xml([Route("1", TOWN, keypoints, (), (), None)], "growth.py"))
    ghost = "--agent", Path(__file__).with_name("ghost_agent.py"), "--track", "DATA"
    return [path, "--embedded", "--maps", maps, "--tick-cap=0", *ghost]


def processes_by_kind(root):
    """Returns that process and its descendants, each after its key in `PROCESSES`. Those of no kind are left out."""
    found = []
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in root, *root.children(recursive=True):
            command = " ".join(process.cmdline())
            found += itertools.islice(((kind, process) for kind, text in PROCESSES.items() if text in command), 1)
    return found


def memory_mib(root):
    """Returns the memory of the largest process of each kind."""
    found = dict.fromkeys(PROCESSES, 0.0)
    with contextlib.suppress(psutil.NoSuchProcess):
        for kind, process in processes_by_kind(root):
            found[kind] = max(found[kind], process.memory_info().rss / 2**20)
    return list(found.values())


def main():
    with tempfile.TemporaryDirectory() as folder:
        out, samples = Path(folder, "run"), []
        options = sys.argv[1:] if sys.argv[2:] else long_route(Path(folder), Path(sys.argv[1]))
        run = psutil.Popen(
            [sys.executable, "-m", "tachograph", "run", *options, "--workers=1", "--out", out],
            stderr=subprocess.DEVNULL,
        )
        while run.poll() is None:
            samples.append((time.time(), *memory_mib(run)))
            time.sleep(0.5)
        clocks = [read_attempt(attempt).ticks["timestamp"].copy() for attempt in attempts_of(out)]
    ticks = np.concatenate([np.stack([clock[1:], np.diff(clock)], axis=1) for clock in clocks])
    ticks, samples = ticks[ticks[:, 0].argsort()], np.array(samples)
    print(f"{len(clocks)} routes, {len(ticks)} ticks. Median ms per tick, and peak MiB of: {', '.join(PROCESSES)}")
    for part in np.array_split(ticks, 5):
        during = samples[(part[0, 0] <= samples[:, 0]) & (samples[:, 0] <= part[-1, 0]), 1:]
        print(f"{1000 * np.median(part[:, 1]):6.2f}", *(f"{mib:6.0f}" for mib in during.max(axis=0, initial=0)))


if __name__ == "__main__":
    main()
