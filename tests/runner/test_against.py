"""A run that stops once the better side is clear."""

import json

from executor.runner.queue import Queue, RouteJob
from scenarios.route_file import Route
from tests.support.commands import refusal, scores, succeeds, tachograph
from tests.support.logs import record, write_results
from tests.support.runs import route_file, run

TINY = '<position x="40" y="5.25" z="0"/><position x="48" y="5.25" z="0"/>'


def test_it_stops_at_a_clear_difference_and_without_the_option_goes_on(tmp_path):
    routes, out = route_file(tmp_path, *((n, TINY) for n in range(1, 51))), tmp_path / "run"
    baseline = write_results(tmp_path / "merged.json", *(record(n, 20 + n % 7) for n in range(1, 51)))
    listed = [route["id"] for route in json.loads(succeeds("routes", "list", routes, "--seed", 4, "--json"))]
    for _ in range(2):
        done = tachograph(*run(routes, out, "--seed", 4, "--against", baseline))
        assert (done.returncode, "This run is better than" in done.stderr) == (0, True)
        assert "had other scenarios or another server" in done.stderr and "Estimate of the full run" in done.stderr
        assert {path.parent.name.split("_")[1] for path in out.glob("*/attempt_*")} == set(listed[:10])
    spent = json.loads(succeeds("status", out, "--json"))["wall_seconds"]
    assert spent["driving"] > 0 and spent["loading and closing"] > 0 and spent["lost attempts"] == 0
    succeeds(*run(routes, out, "--seed", 4, "--workers", 2))
    summary = scores(out)["bench2drive"]["summary"]
    assert (summary["routes_scored"], summary["estimate"]) == (50, None)


def test_a_baseline_of_other_routes_is_refused_before_any_driving(tmp_path):
    routes, baseline = route_file(tmp_path, (1, TINY)), write_results(tmp_path / "merged.json", record(1))
    assert "has results on 1 of these routes" in refusal(*run(routes, tmp_path / "run", "--against", baseline))
    assert not (tmp_path / "run").exists()


def test_with_several_workers_the_last_jobs_go_longest_first(tmp_path):
    towns = ["Small", "Large"] * 15
    jobs = [RouteJob(Route(str(n), town, (), (), (), None), 0, tmp_path / str(n), 0) for n, town in enumerate(towns)]
    queue, taken = Queue(jobs, workers=2), []
    while queue:
        with queue.take() as job:
            taken.append(job.route.town)
            queue.note(job, 10 if job.route.town == "Large" else 1)
    assert taken == towns[:20] + ["Large"] * 5 + ["Small"] * 5
