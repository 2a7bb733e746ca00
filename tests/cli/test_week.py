"""A researcher's week: screen five checkpoints, top the best up, make the table, and mend a crash."""

import csv
import json
import signal
import sys
import threading
from pathlib import Path

import pytest

import tachograph
from tests.support.agents import SAMPLES, slow_agent
from tests.support.commands import Marked, scores, started, succeeds, wait_until
from tests.support.logs import record, write_results
from tests.support.runs import LONG, contents, route_file, run, wait_for_ticks

AGENT = SAMPLES / "checkpoint_agent.py"
SPEEDS = {"epoch1": 1, "epoch2": 2, "epoch3": 3, "epoch4": 9, "epoch5": 8.9}
TICK_CAP = 70


@pytest.fixture
def routes(tmp_path, monkeypatch):
    """Twelve routes, of which the first ten serve for screening."""
    monkeypatch.chdir(tmp_path)
    for name, speed in SPEEDS.items():
        Path(f"{name}.json").write_text(json.dumps({"speed": speed, "sight": 0}))
    write_results(Path("published/merged.json"), *(record(n, 50) for n in range(1, 13)))
    ends = '<position x="40" y="5.25" z="0"/><position x="{}" y="5.25" z="0"/>'
    return route_file(tmp_path, *((n, ends.format(50 + n)) for n in range(1, 13)))


def test_the_week_on_the_command_line(routes):
    def drive(name, *options):
        common = "--agent-config", f"{name}.json", "--tick-cap", TICK_CAP, "--routes-subset", "1-10", "--workers", 2
        succeeds(*run(routes, f"runs/{name}", *common, *options, agent=AGENT))

    def table(*paths):
        return {row["name"]: row for row in csv.DictReader(succeeds("table", *paths, "--format", "csv").splitlines())}

    Path("broken-3").touch()
    for name in SPEEDS:
        drive(name)
    rows = table(*(f"runs/{name}" for name in SPEEDS))
    assert [row["rank"] for row in rows.values()][:3] == ["worse"] * 3
    assert {rows["epoch4"]["rank"], rows["epoch5"]["rank"]} == {"best", "tied"}

    status = json.loads(succeeds("status", "runs/epoch4", "--json"))
    assert (status["done"], status["driving_score"]) == (10, pytest.approx(float(rows["epoch4"]["driving_score"])))
    ((error, crashed),) = status["crashed"].items()
    assert error.startswith("ValueError: the planner returned no path") and crashed == ["RouteScenario_3_rep0"]
    assert "not completed: Agent crashed" in succeeds("explain", "runs/epoch4")

    Path("broken-3").unlink()
    recorded = contents(Path("runs/epoch4/RouteScenario_1_rep0/attempt_001"))
    drive("epoch4", "--redrive", "crashed", "--repetitions", 3)
    assert contents(Path("runs/epoch4/RouteScenario_1_rep0/attempt_001")) == recorded
    best, published = table("runs/epoch4", "published/merged.json").values()
    assert (best["routes"], best["repetitions"], published["name"], published["rank"]) == ("10", "3", "published", "")
    assert float(best["driving_score"]) > float(rows["epoch4"]["driving_score"]) and best["driving_score_spread"]
    assert published["notes"] == "other scenarios; other server; other tick cap; other routes; over the routes present"


def test_the_week_from_python(routes):
    def drive(name, **options):
        common = {"agent_config": Path(f"{name}.json"), "tick_cap": TICK_CAP, "routes_subset": "1-10", "workers": 2}
        return tachograph.run(str(routes), agent=AGENT, out=f"runs/{name}", embedded=True, **common | options)

    Path("broken-3").touch()
    seen = []
    runs = {name: drive(name, on_route=lambda done: seen.append((threading.current_thread(), done))) for name in SPEEDS}
    assert {thread for thread, _ in seen} == {threading.current_thread()}
    assert [done.done for _, done in seen] == [*range(1, 11)] * 5
    assert {done.route for _, done in seen if done.ending == "agent_crashed"} == {"3"}
    best = max(runs, key=lambda name: runs[name].flat()["bench2drive/driving_score"])
    assert best in ("epoch4", "epoch5")
    assert tachograph.compare(runs["epoch1"], runs[best])["bench2drive"].interval[0] > 0

    Path("broken-3").unlink()
    topped_up = drive(best, redrive="crashed", repetitions=3)
    summary = tachograph.score(topped_up)["bench2drive"].summary
    assert summary.as_dict() == scores(f"runs/{best}")["bench2drive"]["summary"]
    assert (summary.repetitions, summary.routes_redriven, topped_up.without_result) == (3, ["RouteScenario_3_rep0"], {})
    assert {(row["rule_set"], row["agent_config"]) for row in topped_up.rows()} == {("bench2drive", f"{best}.json")}
    assert tachograph.score("published/merged.json").flat()["bench2drive/driving_score"] == 50


def test_driving_the_failed_routes_again_cannot_raise_a_runs_score(routes):
    drive = {"agent": "blind", "out": "run", "embedded": True, "tick_cap": TICK_CAP}
    before = tachograph.run(routes, **drive, routes_subset="1,12").scores["bench2drive"].summary
    assert 0 < before.success_rate < 100
    listed = json.loads(succeeds("routes", "list", routes, "--failed-in", "run", "--json"))
    assert listed == [{"id": "12", "town": "Tachoville", "scenario_types": []}]
    again = tachograph.run(routes, **drive, failed_in="run", repetitions=2).scores
    assert Path("run/RouteScenario_12_rep1/attempt_001/end.json").exists()
    assert again["bench2drive"].summary == before and "RouteScenario_12_rep1" in again.notices[0]
    whole = tachograph.run(routes, **drive, routes_subset="1,2,12", repetitions=2).scores
    assert (len(whole["bench2drive"].routes), whole.notices) == (6, [])
    tachograph.run(routes, **drive | {"out": "retry"}, failed_in="run")
    with pytest.raises(tachograph.InputError, match="no repetition of the other"):
        tachograph.score("run", "retry", as_repetitions=True)


def test_a_route_that_is_being_driven_is_told_from_one_that_was_cut_off(tmp_path):
    def status():
        return json.loads(succeeds("status", out, "--json"))

    out = tmp_path / "run"
    with started(*run(route_file(tmp_path, (1, LONG)), out, agent=slow_agent(tmp_path))):
        wait_for_ticks(out)
        wait_until(lambda: json.loads(next(out.glob("*/live.json")).read_text())["tick"])
        (driving,) = status()["driving"]
        assert driving["name"] == "RouteScenario_1_rep0" and driving["tick"] > 0
        assert scores(out)["core"]["summary"]["routes_being_driven"] == ["RouteScenario_1_rep0"]
        assert "bench2drive: being driven, at" in (story := succeeds("explain", out)) and "Failed" not in story
    assert (status()["driving"], status()["without_result"]) == ([], {"cut off": ["RouteScenario_1_rep0"]})
    assert "bench2drive: cut off, at" in succeeds("explain", out)


TRAINING_SCRIPT = """
import signal, sys, threading, psutil, tachograph

def stop(done):
    raise KeyError("from the callback")

def evaluate():
    try:
        tachograph.run(sys.argv[1], agent="blind", out=sys.argv[2], embedded=True, on_route=stop)
    except (KeyError, KeyboardInterrupt) as error:
        children = psutil.Process().children(recursive=True)
        print(type(error).__name__, children, signal.getsignal(signal.SIGTERM) is print)

signal.signal(signal.SIGTERM, print)
if sys.argv[3] == "KeyError":
    (thread := threading.Thread(target=evaluate)).start()
    thread.join()
else:
    evaluate()
"""


@pytest.mark.parametrize("ending", ["KeyError", "KeyboardInterrupt"])
def test_a_training_script_keeps_its_handlers_and_is_left_no_process(tmp_path, ending):
    first = LONG if ending == "KeyboardInterrupt" else LONG.replace("450", "-290")
    command = (
        sys.executable,
        "-c",
        TRAINING_SCRIPT,
        route_file(tmp_path, (1, first), (2, LONG)),
        tmp_path / "run",
        ending,
    )
    with Marked(command, stdout=-1, text=True) as script:
        if ending == "KeyboardInterrupt":
            wait_for_ticks(tmp_path / "run")
            script.send_signal(signal.SIGINT)
        assert script.communicate(timeout=120)[0] == f"{ending} [] True\n"
        assert not script.family()
