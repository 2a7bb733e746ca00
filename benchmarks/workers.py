"""Times default settings against a fixed number of workers, with real processes on the embedded server.

python -m benchmarks.workers CASE... [--routes N]

The cases whose names begin with `gpu` need PyTorch, torchvision and a GPU of 80 GB.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tachograph
from recorder.attempt import CROWDED_OUT_FILE
from scoring.statistics.status import read_status

CASES = {
    "sleeps": ({"sleep_s": 0.1}, 1),
    "burns": ({"additions": 2_000_000}, 2),
    "gpu-memory": ({"images": 1, "gib": 14, "sleep_s": 0.05}, None),
    "gpu-memory-late": ({"images": 1, "gib": 2, "later_gib": 20, "sleep_s": 0.05}, None),
    "gpu-inference": ({"images": 48}, None),
    "gpu-shared": ({"images": 1, "gib": 2}, None),
}
"""Each case has the costs of `costly_agent.py`, and the number of workers with which it is compared."""
SURPRISE_S = 55
"""In `gpu-memory-late`, the agents begin to take more after this long, when there are too many workers for that."""
OTHER_PROGRAM = "import torch; held = torch.ones(1, device='cuda'); print(flush=True); input()"
ROUTE = """<route id="{id}" town="Tachoville">
<waypoints><position x="{start}" y="5.25" z="0"/><position x="30" y="5.25" z="0"/></waypoints></route>"""


def timed(folder, costs, workers):
    """Drives the routes without retries, prints what came of it, and returns the seconds and each route's scores."""
    out = folder / f"workers-{workers}"
    options = {"agent": Path(__file__).with_name("costly_agent.py"), "agent_config": json.dumps(costs), "retries": 0}
    began = time.monotonic()
    result = tachograph.run(folder / "routes.xml", out=out, embedded=True, workers=workers, tick_cap=400, **options)
    seconds = time.monotonic() - began
    status = read_status(out)
    print(
        f"  --workers {workers or 'left free'}: {seconds:.1f} s, by limit {status.throughput.workers_by_limit}, "
        f"{len(list(out.glob(f'*/*/{CROWDED_OUT_FILE}')))} attempts crowded out, "
        f"{len(result.without_result)} routes without a result, driving score {status.driving_score:.6f}"
    )
    return seconds, [(route["scores"], route["meta"]["duration_game"]) for route in routes_of(out)]


def routes_of(run):
    output = subprocess.check_output([sys.executable, "-m", "tachograph", "score", run, "--json"])
    return json.loads(output)["bench2drive"]["routes"]


def try_case(name, routes):
    costs, fixed = CASES[name]
    print(f"{name}, {routes} routes:")
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as held:
        folder = Path(scratch)
        listed = "".join(ROUTE.format(id=n, start=-20 - 7 * n % 40) for n in range(routes))
        (folder / "routes.xml").write_text(f"<routes>{listed}</routes>")
        if name == "gpu-shared":
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            held.enter_context(subprocess.Popen([sys.executable, "-c", OTHER_PROGRAM], **pipes)).stdout.readline()
        if name == "gpu-memory-late":
            costs = costs | {"not_before": time.time() + SURPRISE_S}
        free_s, free_scores = timed(folder, costs, None)
        if fixed:
            fixed_s, fixed_scores = timed(folder, costs, fixed)
            print(f"  {fixed_s / free_s:.2f} times as fast; the same scores: {free_scores == fixed_scores}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--routes", type=int, default=16)
    given = parser.parse_args()
    for case in given.cases:
        try_case(case, given.routes)
