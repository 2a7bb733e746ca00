"""A run that stops once the better side is clear."""

import csv
import json

import pytest

from executor.config import RunConfig
from executor.identity.version import tachograph_version
from executor.runner.queue import Queue, RouteJob
from executor.runner.run_folder import RunFolder
from recorder import EndReason
from recorder.episode_spec import Route
from recorder.files import read_model
from recorder.run import RUN_FILE, Run
from scenarios.planner import Planner
from scenarios.route_file import read_route_file
from scoring.statistics.order import order_of
from simulator.maps import BUNDLED_TOWN, MapLibrary
from simulator.world.town import load_town
from tests.support.commands import refusal, scores, succeeds, tachograph
from tests.support.engine import VERSION
from tests.support.logs import SETUP, make_meta, straight_drive, write_run
from tests.support.runs import route_file, run

TINY = '<position x="40" y="5.25" z="0"/><position x="48" y="5.25" z="0"/>'


def baseline_run(folder, routes, ticks, **changes):
    """A run of those routes that was driven under today's conditions, and scores about 25."""
    server = SETUP.server.model_copy(update={"server_version": VERSION})
    setup = SETUP.model_copy(update={"server": server} | changes)
    common = {"setup": setup, "tachograph_version": tachograph_version(), "length": 8, "map_sha256": town_hash()}
    metas = [make_meta(route=route.info(), **common) for route in read_route_file(routes).routes]
    drives = [straight_drive([5.0] * (ticks + n % 5)) for n in range(len(metas))]
    crashes = [{"meta": m, "ticks": d, "reason": EndReason.AGENT_CRASHED} for m, d in zip(metas, drives, strict=True)]
    return write_run(folder, crashes)


def town_hash():
    return Planner(load_town(MapLibrary().find(BUNDLED_TOWN)).opendrive).map_sha256


def test_it_stops_at_a_clear_difference_and_without_the_option_goes_on(tmp_path):
    routes, out = route_file(tmp_path, *((n, TINY) for n in range(1, 51))), tmp_path / "run"
    baseline = baseline_run(tmp_path / "baseline", routes, 8)
    listed = [route["id"] for route in json.loads(succeeds("routes", "list", routes, "--seed", 4, "--json"))]
    for _ in range(2):
        done = tachograph(*run(routes, out, "--seed", 4, "--against", baseline))
        assert (done.returncode, "This run is better than" in done.stderr) == (0, True)
        assert "Estimate of the full run" in done.stderr
        assert {path.parent.name.split("_")[1] for path in out.glob("*/attempt_*")} == set(listed[:10])
    assert "10 of 50 done" in succeeds("status", out, "--watch")
    stopped, _ = csv.DictReader(succeeds("table", out, baseline, "--format", "csv").splitlines())
    assert (stopped["rank"], stopped["notes"].split("; ")[:2]) == ("", ["unfinished", "routes missing: 40"])
    spent = json.loads(succeeds("status", out, "--json"))["wall_seconds"]
    assert spent["driving"] > 0 and spent["loading and closing"] > 0 and spent["lost attempts"] == 0
    succeeds(*run(routes, out, "--seed", 4, "--workers", 2))
    summary = scores(out)["bench2drive"]["summary"]
    assert (summary["routes_scored"], summary["estimate"]) == (50, None)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"tick_cap": 2000}, "differ in their tick cap (4000 against 2000)"),
        ({"scenario_source": "bench2drive 0123"}, "differ in their scenario source"),
        ({"server": SETUP.server.model_copy(update={"engine": "ue4"})}, "differ in their server (embedded"),
    ],
)
def test_a_baseline_under_other_conditions_is_refused_before_any_driving(tmp_path, change, problem):
    routes = route_file(tmp_path, *((n, TINY) for n in range(10)))
    baseline = baseline_run(tmp_path / "baseline", routes, 8, **change)
    assert problem in refusal(*run(routes, tmp_path / "run", "--against", baseline))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("option", ["--against", "--failed-in"])
def test_a_run_of_other_routes_with_the_same_ids_is_refused(tmp_path, option):
    baseline = baseline_run(tmp_path / "baseline", route_file(tmp_path, *((n, TINY) for n in range(10))), 8)
    others = route_file(tmp_path, *((n, TINY.replace("5.25", "1.75")) for n in range(10)), name="others.xml")
    assert "route 0 is not the same" in refusal(*run(others, tmp_path / "run", option, baseline))


def test_a_baseline_that_cannot_decide_fairly_is_refused(tmp_path):
    routes = route_file(tmp_path, *((n, TINY) for n in range(10)))
    command = run(routes, tmp_path / "run", "--against", baseline := baseline_run(tmp_path / "baseline", routes, 8))
    assert "has results on only 1 of this run's routes" in refusal(*command, "--routes-subset", 1)
    assert "chosen because one side failed" in refusal(*command, "--failed-in", baseline)


def test_a_grown_run_is_driven_in_the_order_that_its_estimate_follows(tmp_path):
    routes = route_file(tmp_path, *((n, TINY) for n in range(30)))
    whole = order_of(read_model(baseline_run(tmp_path / "run", routes, 8) / RUN_FILE, Run))
    config = RunConfig(routes=routes, agent="blind", out=tmp_path / "run", embedded=True, routes_subset="5-20")
    jobs = [(job.route.id, job.repetition) for job in RunFolder(config).jobs()]
    assert jobs == [drive for drive in whole if 5 <= int(drive[0]) <= 20]


def test_with_several_workers_the_last_jobs_go_longest_first(tmp_path):
    towns = ["Small", "Large"] * 15
    jobs = [RouteJob(Route(str(n), town, (), (), (), None), 0, tmp_path / str(n), 0) for n, town in enumerate(towns)]
    queue, taken = Queue(jobs), []
    while queue:
        with queue.take() as job:
            taken.append(job.route.town)
            queue.note(job, 10 if job.route.town == "Large" else 1, workers=2)
    assert taken == towns[:20] + ["Large"] * 5 + ["Small"] * 5
