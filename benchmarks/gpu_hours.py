"""Gives the modelled routes per GPU hour of default settings, of the best `--workers N`, and of the official evaluator.

python -m benchmarks.gpu_hours bench2drive220.xml RESULTS [--agent light] [--agent-gb GB] [--seed N]

The light agent's routes have the published lengths of TransFuser++, and the heavy one's those of UniAD-Base.
"""

import argparse
import itertools
from dataclasses import replace
from pathlib import Path

from benchmarks.modelled_host import HEAVY, LIGHT, PUBLISHED_TICKS_PER_S, OfficialRun, OurRun, ticks_per_second
from benchmarks.screening import results_in
from recorder.episode_spec import STEP_S
from scenarios.route_file import read_route_file

AGENTS = {"light": (LIGHT, "tfpp"), "heavy": (HEAVY, "uniad-base")}
GPU_GB, CORES = (24, 48, 80), (8, 16, 32)
OFFICIAL_SHARDS = 2


def best_fixed(*host):
    """Tries more and more workers, until a run loses routes. Such a run does not count."""
    runs = (OurRun(*host).run(workers) for workers in itertools.count(1))
    return max(itertools.takewhile(lambda run: not run.lost, runs), key=lambda run: run.routes_per_hour)


def row(name, host):
    ours, fixed, official = OurRun(*host).run(), best_fixed(*host), OfficialRun(*host).run(OFFICIAL_SHARDS)
    rate = ours.routes_per_hour
    theirs = f"{official.routes_per_hour:.3g} | {rate / official.routes_per_hour:.2f}"
    return (
        f"| {name} | {host[0]} | {host[1]} | {ours.group.target} | {ours.group.limit.value} | {rate:.3g} | {ours.lost} "
        f"| {fixed.group.target} | {rate / fixed.routes_per_hour:.1%} | {'no room |' if official.lost else theirs} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--agent", choices=AGENTS)
    parser.add_argument("--agent-gb", type=float, help="Another amount of GPU memory for the agent.")
    given = parser.parse_args()
    for servers, published in PUBLISHED_TICKS_PER_S.items():
        modelled = ticks_per_second(servers)
        print(f"{servers} servers: {modelled:.1f} ticks/s, {modelled / published - 1:+.1%} from the published figure")
    print("| Agent | GB | Cores | Workers | Limited by | Routes/h | Lost | Best N | Of its rate | Official | Times |")
    listed = read_route_file(given.routes).routes
    for name in [given.agent] if given.agent else AGENTS:
        agent, results_name = AGENTS[name]
        agent = replace(agent, gpu_gb=given.agent_gb or agent.gpu_gb)
        results = results_in(given.results / results_name)
        routes = [route for route in listed if route.id in results]
        ticks = {route.id: max(round(results[route.id].simulated_s / STEP_S), 1) for route in routes}
        for gpu_gb, cores in itertools.product(GPU_GB, CORES):
            print(row(name, (gpu_gb, cores, agent, routes, ticks, given.seed)), flush=True)
