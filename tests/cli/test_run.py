import json
import re
import shlex
import signal
import socket
from pathlib import Path

import carla
import pytest

from recorder import read_attempt, read_records
from tests.support.clients import client_of
from tests.support.commands import embedded_server, refusal, scores, started, succeeds, tachograph, wait_until
from tests.support.engine import ENGINE
from tests.support.runs import LONG, SHORT, contents, route_file, run, wait_for_ticks


def test_the_demo_drives_and_scores(tmp_path):
    table = succeeds("demo", "--out", tmp_path / "demo run")
    assert all(text in table for text in ("core", "bench2drive", "Driving score", "not Unreal"))
    output = scores(tmp_path / "demo run")["bench2drive"]
    hazards = {(each["type"], each["outcome"]) for route in output["routes"] for each in route["scenarios"]}
    assert (len(hazards), {outcome for _, outcome in hazards}) == (6, {"finished"})
    assert [route["scores"]["score_composed"] for route in output["routes"]] == [100] * 6 + [70]
    *_, report, advice = table.splitlines()
    assert report == f"Report: {tmp_path / 'demo run/report.html'}"
    program, *branch = shlex.split(advice.partition(": ")[2])
    assert program == "tachograph"
    assert succeeds(*branch).endswith("Branches (7): 7 confirmed\n")


def test_several_workers_record_what_one_would(tmp_path):
    routes = route_file(tmp_path, *((n, SHORT.replace('"70"', f'"{70 + n}"')) for n in range(5)))
    drives = []
    for workers in 1, 3:
        succeeds(*run(routes, tmp_path / str(workers), "--workers", workers))
        logs = sorted((tmp_path / str(workers)).glob("*/*/ticks.jsonl"))
        drives.append([[(t.detail.ego, t.detail.background_speed) for t in read_records(log)] for log in logs])
    assert len(drives[0]) == 5
    assert drives[0] == drives[1]


@pytest.mark.parametrize(
    ("kind", "child", "problem"),
    [
        ("Acident", "", "there is no scenario type Acident"),
        ("Accident", '<distance value="far"/>', "scenario S: distance: Input should be a valid number"),
        ("Accident", '<direction value="up"/>', "scenario S: direction: expected left or right"),
        ("HighwayCutIn", "", "scenario S: other_actor_location: Field required"),
        ("DynamicObjectCrossing", '<blocker_model value="static.prop.ufo"/>', "has no blueprint static.prop.ufo"),
        ("PedestrianCrossing", '<walker value="walker.animal.1013"/>', "has no blueprint walker.animal.1013"),
    ],
)
def test_a_scenario_that_cannot_be_played_is_refused_before_driving(tmp_path, port, kind, child, problem):
    routes = route_file(tmp_path, (1, SHORT))
    scenario = f'<scenario name="S" type="{kind}"><trigger_point x="45" y="5" z="0" yaw="0"/>{child}</scenario>'
    routes.write_text(routes.read_text().replace("</route>", f"<scenarios>{scenario}</scenarios></route>"))
    line = refusal(*run(routes, tmp_path / "run", port=port))
    assert "routes.xml: route 1: " in line
    assert problem in line
    assert not (tmp_path / "run").exists()


def test_a_finished_run_is_left_alone_and_a_different_one_is_refused(tmp_path):
    routes, out = route_file(tmp_path, (1, SHORT), ("../[b]:smile:", SHORT)), tmp_path / "run"
    succeeds(*run(routes, out, "--repetitions", 2))
    assert "../[b]:smile: rep1" in succeeds("score", out)
    before = contents(out)
    assert len([path for path in before if path.name == "end.json"]) == 4
    assert "4 of 4 routes are done" in tachograph(*run(routes, out, "--repetitions", 2)).stderr
    assert "different seed (0, not 1)" in refusal(*run(routes, out, "--repetitions", 2, "--seed", 1))
    assert "different tick cap (4000, not none)" in refusal(*run(routes, out, "--repetitions", 2, "--tick-cap", 0))
    assert "1 of 1 routes are done" in tachograph(*run(routes, out, "--routes-subset", 1)).stderr
    assert "different route file" in refusal(*run(route_file(tmp_path, (1, LONG)), out, "--repetitions", 2))
    assert contents(out) == before


def test_after_kill_9_all_but_two_ticks_are_on_disk_and_the_run_resumes(tmp_path):
    routes, out = route_file(tmp_path, (1, LONG), (2, SHORT)), tmp_path / "run"
    with embedded_server() as server:
        with started(*run(routes, out, port=server.port)) as process:
            attempt = wait_for_ticks(out)
            process.kill_all()
        last_frame = client_of(server.port).get_world().tick() - 1
        lines = (attempt / "ticks.jsonl").read_text().splitlines()
        lost = last_frame - json.loads(lines[-1])["detail"]["frame"]
        # The third is a frame that the server had made, but that had not yet reached the client.
        assert 0 <= lost <= 3
        assert len((attempt / "actors.jsonl").read_text().splitlines()) - len(lines) <= 2
        summary = scores(out)["core"]["summary"]
        assert (summary["driving_score"], summary["routes_unfinished"]) == (0, ["RouteScenario_1_rep0"])
        assert "bench2drive: cut off, at" in succeeds("explain", attempt.parent)

        before = contents(attempt)
        succeeds(*run(routes, out, port=server.port))
    assert contents(attempt) == before
    assert [Path(route["source"]).name for route in scores(out)["core"]["routes"]] == ["attempt_002", "attempt_001"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_borrowed_server_is_restored_when_the_supervisor_is_stopped(tmp_path, how):
    with embedded_server() as server:
        client = client_of(server.port)
        client.get_world().apply_settings(carla.WorldSettings(fixed_delta_seconds=0.1))
        found = client.get_world().get_settings(), client.get_world().get_weather()
        with started(*run(route_file(tmp_path, (1, LONG)), tmp_path / "run", port=server.port)) as process:
            attempt = wait_for_ticks(tmp_path / "run")
            assert ENGINE.fixed_weather or client.get_world().get_weather().cloudiness == 40
            process.send_signal(how)
            wait_until(lambda: not process.family())
            told = process.stderr.read()
            assert "Traceback" not in told
            assert ("the same command goes on" in told) is (how is not signal.SIGKILL)
        world = client.get_world()
        world.wait_for_tick()
        assert (world.get_settings(), world.get_weather()) == found
        assert not [actor for actor in world.get_actors() if actor.type_id.startswith(("vehicle", "sensor"))]
    assert read_attempt(attempt).end.reason == "interrupted"


def test_the_embedded_server_does_not_outlive_a_killed_run(tmp_path):
    with started(*run(route_file(tmp_path, (1, LONG)), tmp_path / "run")) as process:
        attempt = wait_for_ticks(tmp_path / "run")
        process.kill()
        wait_until(lambda: not process.family())
    assert len(read_attempt(attempt).ticks) > 50


def test_a_borrowed_server_that_dies_and_stays_away_ends_the_run_with_a_whole_log(tmp_path):
    routes, out = route_file(tmp_path, (1, LONG)), tmp_path / "run"
    with embedded_server() as server, started(*run(routes, out, "--boot-timeout", 8, port=server.port)) as process:
        wait_for_ticks(out)
        server.process.kill()
        assert process.wait(60) == 1
        assert "the same command resumes" in process.stderr.read().splitlines()[-1]
    assert scores(out)["core"]["summary"]["routes_lost"] == ["RouteScenario_1_rep0"]


def test_two_runs_on_one_folder_drive_each_route_once(tmp_path):
    routes, out = route_file(tmp_path, *((n, SHORT) for n in range(8))), tmp_path / "run"
    with started(*run(routes, out)) as first, started(*run(routes, out)) as second:
        assert (first.wait(120), second.wait(120)) == (0, 0)
    assert [attempt.name for attempt in out.glob("*/attempt_*")] == ["attempt_001"] * 8
    assert scores(out)["core"]["summary"]["success_rate"] == 100


def test_a_server_of_another_version_is_refused_before_it_can_crash_the_client(tmp_path):
    ours = ENGINE.release
    other = "0.9.15" if ours == "0.9.16" else "0.9.16"
    with embedded_server("--carla-version", other) as server:
        line = refusal(*run(route_file(tmp_path, (1, SHORT)), tmp_path / "run", port=server.port))
    assert f"is CARLA {other}, but the installed client is {ours}" in line


def test_bad_input_gets_one_line_before_any_driving(tmp_path):
    good, out = route_file(tmp_path, (1, SHORT)), tmp_path / "run"
    (tmp_path / "torn.xml").write_text("<routes><route")
    nowhere = route_file(tmp_path, (1, SHORT), town="Atlantis", name="nowhere.xml")
    impossible = route_file(tmp_path, (1, SHORT), (2, SHORT.replace('"70" y="', '"70" y="-')), name="wrong.xml")
    assert "torn.xml: not well-formed" in refusal(*run(tmp_path / "torn.xml", out))
    assert "absent.xml: No such file" in refusal(*run(tmp_path / "absent.xml", out))
    assert re.search(r"nowhere.xml: route 1: .* has no town Atlantis", refusal(*run(nowhere, out)))
    assert "wrong.xml: route 2 in Tachoville: no lanes lead" in refusal(*run(impossible, out))
    assert "no route with the id '7'" in refusal(*run(good, out, "--routes-subset", 7))
    assert "holds no .xodr" in refusal(*run(good, out, "--maps", tmp_path))
    assert "nobody: not an agent" in refusal("run", good, "--agent", "nobody", "--out", out, "--embedded")
    assert "--image NAME, --server HOST:PORT or --embedded" in refusal("run", good, "--agent", "blind", "--out", out)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        port = ours.getsockname()[1]
        assert f"cannot reach a server at 127.0.0.1:{port}" in refusal(*run(good, out, port=port))
        ours.listen()
        assert "no CARLA server answers" in refusal(*run(good, out, "--timeout", 1, port=port))
    assert not out.exists()
