import json
import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from recorder import EndReason
from tachograph.report.privacy import without_folders
from tests.support.commands import refusal, scores, succeeds
from tests.support.logs import (
    core_ticks,
    hit,
    make_meta,
    record,
    reseal,
    straight_drive,
    write_bare,
    write_results,
    write_run,
)


@pytest.fixture
def run(tmp_path):
    skipped = straight_drive(
        changes={1: {"scenario_events": [{"scenario": 0, "event": "skipped", "reason": "no room"}]}}
    )
    triggered = {"scenario_events": [{"scenario": 0, "event": "triggered"}]}
    crash = straight_drive(changes={10: {"collisions": [hit(10)]}, 20: triggered})
    attempts = [(make_meta("1", "Accident"), skipped), (make_meta("2", "T_Junction"), crash)]
    return write_run(tmp_path / "run", [{"meta": meta, "ticks": ticks} for meta, ticks in attempts])


def test_json_is_keyed_by_rule_set(run):
    output = scores(run)
    assert list(output) == ["core", "bench2drive"]
    assert [(each["summary"]["driving_score"], each["summary"]["success_rate"]) for each in output.values()] == [
        (80, 100),
        (80, 50),
    ]
    first, second = output["bench2drive"]["routes"]
    assert first["scenarios"] == [{"type": "Accident", "outcome": "skipped"}]
    assert second["scenarios"] == [{"type": "T_Junction", "outcome": "triggered"}]
    assert (second["route_id"], second["status"]) == ("RouteScenario_2_rep0", "Completed")
    assert second["scores"] == {"score_route": 100, "score_penalty": 0.6, "score_composed": 60}
    assert second["meta"] == {"route_length": 100, "duration_game": 20.1, "duration_system": 1}
    assert list(scores(run, "--rules", "core")) == ["core"]


def test_the_table_labels_its_rule_sets_and_its_server(run):
    lines = [" ".join(line.split()) for line in succeeds("score", run).splitlines()]
    assert "Over the 2 routes (2 scored) core bench2drive" in lines
    assert "Success rate, % 100.00 50.00" in lines
    assert "1 Accident (skipped) 100.00 Perfect 100.00 Completed" in lines
    assert "A hazard never ran on 1 of the routes: 1 (Accident skipped)" in lines
    assert "not Unreal" in lines[-1]
    assert "Scenario Accident_1: skipped at tick 1 (no room)" in succeeds("explain", run / "RouteScenario_1_rep0")


def test_a_bare_file_is_scored_under_core_alone(tmp_path):
    path = write_bare(tmp_path / "mine.jsonl", core_ticks((5, {}), (1, {"collision_impulse": 0})))
    (name, output), *others = scores(path).items()
    assert (name, others, output["summary"]["driving_score"]) == ("core", [], 65)
    assert "Over the 1 route present" in succeeds("score", path)
    assert "supports only the core rules" in refusal("score", path, "--rules", "bench2drive")


def test_names_stay_text_in_the_table(tmp_path):
    table = succeeds("score", write_results(tmp_path / "a.json", record("[red]x[/red]\x1b[2J")))
    assert "[red]x[/red]\\x1b[2J" in table


def test_scoring_works_without_carla(run, tmp_path):
    blocked = "import sys; sys.modules['carla'] = None; from tachograph.cli import main; main()"
    for command in ["score", run], ["explain", run / "RouteScenario_1_rep0"]:
        result = subprocess.run([sys.executable, "-c", blocked, *command], capture_output=True, text=True)
        assert (result.returncode, "bench2drive" in result.stdout) == (0, True)
    for command in ["compare", run, run], ["report", run, "--out", tmp_path / "report.html"]:
        assert subprocess.run([sys.executable, "-c", blocked, *command], capture_output=True).returncode == 0
    result = subprocess.run([sys.executable, "-c", blocked, "demo"], capture_output=True, text=True, cwd=tmp_path)
    assert "driving needs the carla package" in result.stderr


def test_what_cannot_be_scored_gets_one_line(run, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "absent: no such file" in refusal("score", tmp_path / "absent")
    assert refusal("explain", run / "1").endswith(f"that route is in {run}/RouteScenario_1_rep0")
    assert "give the route file first" in refusal("run", "--routes", "routes.xml")
    assert "empty: holds no run" in refusal("score", tmp_path / "empty")
    assert "strict: not a rule set" in refusal("score", run, "--rules", "strict")
    ((attempt := run / "RouteScenario_1_rep0/attempt_001") / "ticks.jsonl").write_text("{}\n")
    assert "attempt_001/ticks.jsonl, line 1: tick: Field required" in refusal("score", attempt)


def test_explain_gives_the_arithmetic_and_the_line(run):
    both = "--rules", "core", "--rules", "bench2drive"
    text = " ".join(succeeds("explain", run / "RouteScenario_2_rep0/attempt_001", *both).split())
    assert text.count("The route ended at tick 402 (20.10 s): the ego reached the goal.") == 2
    assert text.count("Score = 100 (route completion) x 0.6 (collisions_vehicle) = 60") == 2
    assert text.count("10 ticks.jsonl:10 collisions_vehicle 0.6") == 2
    assert "Ego's speed before: 5.00 m/s (0.1 or more counts); Impulse: 100 N·s]" in text


def test_a_leaderboard_export_scores_as_the_run_does(run, tmp_path):
    out = tmp_path / "export"
    succeeds("export", run, "--format", "leaderboard", "--out", out)
    ours, exported = scores(run)["bench2drive"]["summary"], scores(out)["bench2drive"]["summary"]
    for key in "driving_score", "success_rate", "efficiency", "comfort", "infractions_per_km", "engine":
        assert exported[key] == ours[key] is not None
    file = json.loads((out / "results.json").read_text())
    assert (file["entry_status"], file["_checkpoint"]["progress"], file["values"][0]) == ("Finished", [2, 2], "80.0")
    samples = json.loads((out / file["_checkpoint"]["records"][0]["save_name"] / "metric_info.json").read_text())
    assert (len(samples), samples["1"]["location"]) == (402, [0.5, 0, 0])
    assert "already exists" in refusal("export", run, "--format", "leaderboard", "--out", out)


@pytest.mark.parametrize("reason", [EndReason.SIMULATION_CRASHED, EndReason.INTERRUPTED, None])
def test_a_run_with_an_unfinished_attempt_is_not_exported_as_finished(tmp_path, reason):
    attempts = [{"meta": make_meta()}, {"meta": make_meta(repetition=1), "reason": reason}]
    run, out = write_run(tmp_path / "run", attempts, repetitions=2), tmp_path / "out"
    succeeds("export", run, "--format", "leaderboard", "--out", out)
    files = [json.loads((out / f"rep{n}/results.json").read_text()) for n in (0, 1)]
    assert [(f["entry_status"], f["eligible"], f["_checkpoint"]["progress"]) for f in files] == [
        ("Started", False, [1, 1]),
        ("Started", False, [0, 1]),
    ]
    assert scores(out)["bench2drive"]["summary"]["repetitions_missing"] == ["RouteScenario_1_rep1"]
    assert "is no result, and earns nothing" in succeeds("explain", run / "RouteScenario_1_rep1")


@pytest.mark.parametrize("name", ["lanes.json", "actors.jsonl"])
def test_a_report_does_without_a_damaged_file_that_no_score_needs(run, tmp_path, name):
    (run / "RouteScenario_1_rep0/attempt_001" / name).write_text("" if name == "lanes.json" else "{")
    succeeds("report", run, "--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count('id="replay-') == 2


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("no file '/home/a b/team code/x.pth' or /data/me/y.pth, at 3 m/s", "no file '…/x.pth' or …/y.pth, at 3 m/s"),
        ("cannot open /home/me/My Models/x.pth: a / b", "cannot open …/x.pth: a / b"),
        ("~/vad.py+/ckpts/me/vad.pth", "…/vad.pth"),
        ("{'X': 'dir=/home/me/run'} in ckpts/x.pth", "{'X': 'dir=…/run'} in ckpts/x.pth"),
    ],
)
def test_folders_are_left_out_of_a_report(text, shown):
    assert without_folders(text) == shown


def test_each_repetition_is_exported_to_a_folder_of_its_own(tmp_path):
    run = write_run(tmp_path / "run", [{"meta": make_meta(repetition=n)} for n in (0, 1)], repetitions=2)
    succeeds("export", run, "--format", "leaderboard", "--out", tmp_path / "out")
    assert sorted(path.parent.name for path in (tmp_path / "out").glob("*/results.json")) == ["rep0", "rep1"]


def test_a_parquet_export_has_tick_and_route_tables(run, tmp_path):
    succeeds("export", run, "--format", "parquet", "--out", tmp_path / "out")
    routes = pq.read_table(tmp_path / "out/routes.parquet").to_pylist()
    assert [(r["rule_set"], r["route_id"], r["score_composed"], r["collisions_vehicle"]) for r in routes] == [
        ("core", "1", 100, 0),
        ("core", "2", 60, 1),
        ("bench2drive", "1", 100, 0),
        ("bench2drive", "2", 60, 1),
    ]
    ticks = pq.read_table(tmp_path / "out/ticks.parquet").to_pylist()
    assert (len(ticks), ticks[403]["route_id"], ticks[403]["tick"], ticks[403]["location_x"]) == (804, "2", 2, 0.5)
    infractions = pq.read_table(tmp_path / "out/infractions.parquet").to_pylist()
    assert [(row["route_id"], row["kind"], row["factor"]) for row in infractions] == [
        ("2", "collisions_vehicle", 0.6)
    ] * 2
    assert {(row["run"], row["agent"], row["seed"]) for row in (*routes, *ticks, *infractions)} == {
        (str(run), "blind", 0)
    }


def test_the_parquet_export_has_the_nearby_actors(run, tmp_path):
    actor = {
        "id": 7,
        "type_id": "walker.x",
        "role": "",
        "location": [1, 2, 3],
        "yaw": 0,
        "speed": 1,
        "extent": [1, 1, 1],
    }
    (run / "RouteScenario_2_rep0/attempt_001/actors.jsonl").write_text(json.dumps({"tick": 1, "actors": [actor]}))
    reseal(run / "RouteScenario_2_rep0/attempt_001")
    succeeds("export", run, "--format", "parquet", "--out", tmp_path / "out")
    (row,) = pq.read_table(tmp_path / "out/actors.parquet").to_pylist()
    assert (row["route_id"], row["tick"], row["id"], row["location_y"], row["engine"]) == ("2", 1, 7, 2, "embedded")


def test_only_the_parquet_export_needs_pyarrow(run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pyarrow'] = None\n")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    assert "pip install pyarrow" in refusal("export", run, "--format", "parquet", "--out", tmp_path / "out", env=env)
    assert not (tmp_path / "out").exists()
    succeeds("export", run, "--format", "leaderboard", "--out", tmp_path / "out", env=env)


def test_help_imports_nothing_slow():
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "tachograph", "--help"], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert imported & {"click", "carla", "numpy", "pydantic", "rich", "scipy"} == {"click"}
