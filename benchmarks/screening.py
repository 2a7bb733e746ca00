"""Replays published results in many orders, to judge the estimate and `--against`.

python benchmarks/screening.py bench2drive220.xml RESULTS

RESULTS holds a folder of result files for each of the names below.
"""

import argparse
import itertools
import random
import statistics
from pathlib import Path

import numpy as np

from recorder.order import driving_order
from scenarios.route_file import read_route_file
from scoring.estimate import decide, estimate
from scoring.evaluate import evaluate

AGENTS, RERUN = ("pdm-lite", "tfpp", "tcp-traj", "uniad-base", "vad"), "pdm-lite-rerun"


def results_in(folder):
    merged = folder / "merged.json"
    return {each.route: each for each in evaluate([merged if merged.exists() else folder]).results["bench2drive"]}


def outcomes(results, ids):
    """A route that a set lacks counts as 0, as in its published score."""
    return {i: (results[i].score.score_composed, results[i].success) if i in results else (0.0, False) for i in ids}


def estimates(name, truth, orders):
    score, success = (statistics.fmean(column) for column in zip(*truth.values(), strict=True))
    for count in 22, 44, 66:
        found = [estimate([truth[route] for route in order[:count]], len(truth)) for order in orders]
        error = np.sqrt(np.mean([(each.driving_score - score) ** 2 for each in found]))
        scores, successes = np.array([(e.driving_score_interval, e.success_rate_interval) for e in found]).swapaxes(
            0, 1
        )
        covered = [
            np.mean((low <= t) & (t <= high)) for (low, high), t in ((scores.T, score), (successes.T, 100 * success))
        ]
        print(
            f"{name:11} after {count}: RMS error {error:.2f}, interval {np.ptp(scores, axis=1).mean():.1f} wide, "
            f"covers the score in {covered[0]:.1%} and the success rate in {covered[1]:.1%}"
        )


def decisions(sets, orders):
    for a, b in itertools.combinations(AGENTS, 2):
        differences = {route: sets[a][route][0] - sets[b][route][0] for route in sets[a]}
        found = [decide([differences[route] for route in order], len(order)) for order in orders]
        truth, routes = statistics.fmean(differences.values()), [e.routes if e else len(differences) for e in found]
        wrong = np.mean([bool(each) and each.difference * truth < 0 for each in found])
        print(f"{a} - {b} = {truth:+.1f}: median {statistics.median(routes):.0f} routes, wrong side in {wrong:.1%}")


def false_alarms(first, second, orders):
    shared, draw, alarms = first.keys() & second.keys(), random.Random(0), 0
    gap = {route: first[route].score.score_composed - second[route].score.score_composed for route in shared}
    for order in orders:
        alarms += bool(decide([draw.choice((-1, 1)) * gap[r] for r in order if r in shared], len(shared)))
    print(f"Two sides that drive alike, on {len(shared)} routes, are called different in {alarms / len(orders):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--orders", type=int, default=1000)
    given = parser.parse_args()
    routes = {route.id: route for route in read_route_file(given.routes).routes}
    listed = [route.info() for route in routes.values()]
    orders = [[route for route, _ in driving_order(listed, seed)] for seed in range(given.orders)]
    published = {name: results_in(given.results / name) for name in AGENTS}
    sets = {name: outcomes(results, routes) for name, results in published.items()}
    for name in AGENTS:
        estimates(name, sets[name], orders)
    decisions(sets, orders)
    false_alarms(published["pdm-lite"], results_in(given.results / RERUN), orders)
