"""Replays results in many orders, to judge the estimate and `--against`.

python benchmarks/screening.py bench2drive220.xml RESULTS [--run RUN]...

RESULTS holds a folder of result files for each of the names below. Each RUN is a complete run, such as one on
generated routes.
"""

import argparse
import itertools
import random
import statistics
from dataclasses import replace
from pathlib import Path

import numpy as np

from recorder.attempt import NoResultReason
from scenarios.route_file import read_route_file
from scoring.comparison.baseline import Baseline
from scoring.reading.load import evaluate
from scoring.statistics.estimate import estimate_of
from scoring.statistics.order import driving_order
from scoring.statistics.summary import summarise

AGENTS = "pdm-lite", "tfpp", "tcp-traj", "uniad-base", "vad"
RERUN = "pdm-lite-rerun"
RULES = "bench2drive"
TOWNS = "Town12", "Town13"
"""The other towns have fewer than 13 routes."""
LOST_SHARE = 0.3


def published(folder):
    merged = folder / "merged.json"
    return evaluate([merged if merged.exists() else folder])


def results_in(folder):
    return {each.route: each for each in published(folder).results[RULES]}


def as_run(evaluation, routes, lost=()):
    """The results as a complete run of those routes. One that they lack was lost, as in the published scores."""
    listed = {route.id: route for route in routes}
    results = [each for each in evaluation.results[RULES] if each.route in listed and each.route not in lost]
    no_result_reasons = dict.fromkeys(
        {(route, 0) for route in listed} - {each.drive for each in results}, NoResultReason.LOST
    )
    planned = {(route, 0) for route in listed}
    rule_sets = [evaluation.main_rules]
    return replace(
        evaluation,
        rule_sets=rule_sets,
        results={RULES: results},
        routes=listed,
        no_result_reasons=no_result_reasons,
        planned=planned,
    )


def after(run, seed, count):
    """The run as it stood after so many drives in the order of that seed."""
    order = driving_order(list(run.routes.values()), seed)
    done = set(order[:count])
    results = [each for each in run.results[RULES] if each.drive in done]
    no_result_reasons = {drive: reason for drive, reason in run.no_result_reasons.items() if drive in done}
    return replace(run, results={RULES: results}, no_result_reasons=no_result_reasons, order=order)


def lost_where_it_fails(run):
    """The agent runs out of memory on its worst routes."""
    worst = sorted(run.results[RULES], key=lambda each: each.score.score_composed)
    return as_run(run, run.routes.values(), {each.route for each in worst[: round(LOST_SHARE * len(worst))]})


def estimates(name, run, counts, seeds):
    truth = summarise(run, run.main_rules)
    for count in counts:
        found = [estimate_of(after(run, seed, count), RULES) for seed in seeds]
        error = np.sqrt(np.mean([(each.driving_score - truth.driving_score) ** 2 for each in found]))
        scores = np.array([each.driving_score_interval for each in found])
        successes = np.array([each.success_rate_interval for each in found])
        print(
            f"{name:26} after {count} of {len(run.routes)}: RMS error {error:.2f}, "
            f"interval {np.ptp(scores, axis=1).mean():.1f} wide, covers the score in "
            f"{coverage(scores, truth.driving_score):.1%} and the success rate in "
            f"{coverage(successes, truth.success_rate):.1%}"
        )


def coverage(intervals, truth):
    return np.mean((intervals[:, 0] - 1e-9 <= truth) & (truth <= intervals[:, 1] + 1e-9))


def decisions(run, baseline, seeds):
    against = Baseline.of(Path("baseline"), baseline, RULES)
    return [against.decision(after(run, seed, len(run.routes)), set(run.routes), RULES) for seed in seeds]


def compare(name, run, baseline, seeds):
    found = decisions(run, baseline, seeds)
    truth = summarise(run, run.main_rules).driving_score - summarise(baseline, baseline.main_rules).driving_score
    routes = statistics.median(each.routes if each else len(run.routes) for each in found)
    wrong = np.mean([bool(each) and each.difference * truth < 0 for each in found])
    decided = np.mean([bool(each) for each in found])
    print(f"{name} = {truth:+.1f}: decided in {decided:.1%}, median {routes:.0f} routes, wrong side in {wrong:.1%}")


def false_alarms(first, second, routes, seeds):
    """Two runs of one agent are swapped at random, route by route."""
    both = [{each.route: each for each in side.results[RULES]} for side in (first, second)]
    shared = [route for route in routes if route.id in both[0] and route.id in both[1]]
    alarms = 0
    for seed in seeds:
        draw = random.Random(seed)
        sides = zip(*(draw.sample([side[route.id] for side in both], 2) for route in shared), strict=True)
        run, baseline = (as_run(replace(first, results={RULES: list(side)}), shared) for side in sides)
        alarms += bool(decisions(run, baseline, [seed])[0])
    print(f"Two sides that drive alike, on {len(shared)} routes, are called different in {alarms / len(seeds):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--run", type=Path, action="append", default=[])
    parser.add_argument("--orders", type=int, default=1000)
    given = parser.parse_args()
    routes, seeds = [route.info() for route in read_route_file(given.routes).routes], range(given.orders)
    runs = {name: as_run(published(given.results / name), routes) for name in AGENTS}
    for name, run in runs.items():
        estimates(name, run, (22, 44, 66), seeds)
        for town in TOWNS:
            estimates(f"{name} in {town}", as_run(run, [each for each in routes if each.town == town]), (10, 20), seeds)
        estimates(f"{name}, worst lost", lost_where_it_fails(run), (22, 44), seeds)
    for path in given.run:
        whole = evaluate([path])
        estimates(path.name, as_run(whole, whole.routes.values()), (10, 20, 40), seeds)
    for a, b in itertools.combinations(AGENTS, 2):
        compare(f"{a} - {b}", runs[a], runs[b], seeds)
    for name in AGENTS[1:]:
        compare(f"{name}, worst lost - {name}", lost_where_it_fails(runs[name]), runs[name], seeds)
    false_alarms(runs["pdm-lite"], published(given.results / RERUN), routes, seeds)
