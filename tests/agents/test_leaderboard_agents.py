import itertools
import json
import math
import re
import resource

import pytest

from recorder import read_records
from tests.support.agents import PYTHON, SAMPLES
from tests.support.commands import embedded_server, refusal, scores, started, succeeds, wait_until
from tests.support.runs import LONG, SHORT, ends, reasons, route_file, run, wait_for_ticks

TURN = '<position x="-40" y="5.25" z="0"/><position x="-1.75" y="50" z="0"/>'
ATTEMPT = "RouteScenario_1_rep0/attempt_001"


def notes(tmp_path):
    return json.loads((tmp_path / "run" / ATTEMPT / "agent/notes.json").read_text())


def test_an_agent_finds_its_way_by_gnss_and_is_given_what_the_official_evaluator_gives(tmp_path, drive):
    succeeds(*drive("--agent-config", "a+b", "--agent-dir", tmp_path, routes=[(1, TURN)]))
    (record,) = scores(tmp_path / "run")["bench2drive"]["routes"]
    seen, ticks = notes(tmp_path), list(read_records(tmp_path / "run" / ATTEMPT / "ticks.jsonl"))
    assert record["scores"]["score_route"] == 100
    assert seen["config"] == f"a+b+{record['save_name']}"
    assert (seen["directory"], seen["bench2drive"]) == (str(tmp_path), "True")
    assert set(seen["options"]) == {"LANEFOLLOW", "RIGHT"}
    assert seen["steps"] == [[tick.sim_time, tick.detail.frame, list(tick.detail.ego.location)] for tick in ticks]
    assert (tmp_path / "run" / ATTEMPT / "agent.log").read_text() == "set up\n"


def test_the_benchmark_decides_the_plan_the_configuration_and_the_limits_and_binds_the_run(tmp_path, drive):
    succeeds(*drive("--benchmark", "leaderboard-2.0", "--agent-config", "a"))
    setup = json.loads((tmp_path / "run/run.json").read_text())["setup"]
    assert (setup["tick_cap"], setup["agent_file"]["plan_spacing_m"]) == (None, 200)
    assert (notes(tmp_path)["config"], notes(tmp_path)["bench2drive"]) == ("a", None)
    assert list(scores(tmp_path / "run")) == ["core", "leaderboard-2.0"]
    assert "different benchmark" in refusal(*drive("--benchmark", "leaderboard-2.1", "--agent-config", "a"))


def test_its_modules_may_have_our_names_and_its_own_leaderboard_wins(tmp_path, drive):
    code = tmp_path / "team code"
    for name in "config.py", "recorder.py", "scenarios/mine.py", "leaderboard/utils/route_manipulation.py":
        (code / name).parent.mkdir(parents=True, exist_ok=True)
        (code / name).write_text("OWNER = 'user'\ndef downsample_route(route, spacing): return [0]")
    imports = "\nimport config, recorder, scenarios.mine\nprint(config.OWNER, recorder.OWNER, scenarios.mine.OWNER)"
    succeeds(*drive(added=imports))
    assert (tmp_path / "run" / ATTEMPT / "agent.log").read_text().startswith("user user user")
    assert notes(tmp_path)["options"] == ["LANEFOLLOW"]


def test_our_scenarios_fill_active_scenarios(tmp_path, drive):
    command = drive("--tick-cap", 5, routes=[(1, LONG)])
    scenario = '<scenario name="S" type="Accident"><trigger_point x="-300" y="5.25" z="0" yaw="0"/></scenario>'
    routes = tmp_path / "routes.xml"
    routes.write_text(routes.read_text().replace("</route>", f"<scenarios>{scenario}</scenarios></route>"))
    succeeds(*command)
    ((kind, first),) = notes(tmp_path)["hazards"]
    assert (kind, "charger" in first) == ("Accident", True)


@pytest.mark.parametrize(
    ("mishap", "status", "message"),
    [
        ("raise@step", "Agent crashed", r"(?s)in run_step.*ZeroDivisionError"),
        ("hang@step", "Agent crashed", r"(?s)did not answer within 8 s.*in run_step"),
        ("exit@step", "Agent crashed", "exited with status 3"),
        ("abort@step", "Agent crashed", r"(?s)died of SIGABRT.*in run_step"),
        ("nan@step", "Agent crashed", "steer: Input should be a finite number"),
    ],
)
def test_an_agent_that_fails_ends_its_route_for_good_and_the_run_goes_on(tmp_path, drive, mishap, status, message):
    succeeds(*drive("--agent-config", mishap, "--agent-timeout", 8, routes=[(1, SHORT), (2, SHORT)]))
    statuses = [route["status"] for route in scores(tmp_path / "run")["bench2drive"]["routes"]]
    assert statuses == [f"Failed - {status}", "Completed"]
    (end,) = ends(tmp_path / "run")
    assert re.search(message, end.message)


def test_an_agent_that_cannot_be_loaded_is_refused_before_driving(tmp_path, drive):
    assert "it is PythonAPI/carla/agents in the server's folder" in refusal(*drive(added="\nimport agents.navigation"))
    assert "cannot be loaded: ModuleNotFoundError: No module named 'mmcv'" in refusal(*drive(added="\nimport mmcv"))
    assert "not a program that can be run" in refusal(*drive("--agent-python", "python0"))
    assert not (tmp_path / "run").exists()


def test_an_agent_and_its_children_do_not_outlive_a_killed_run(tmp_path, drive):
    spawner = "\nimport subprocess\nsubprocess.Popen(['sleep', '1000'], start_new_session=True)"
    with started(*drive(routes=[(1, LONG)], added=spawner)) as process:
        wait_for_ticks(tmp_path / "run")
        assert process.family("sleep 1000")
        process.kill()
        wait_until(lambda: not process.family())
    assert reasons(tmp_path / "run") == ["interrupted"]


def test_stop_on_core_ends_a_stuck_route_at_half_the_time_and_marks_its_official_score(tmp_path, drive):
    succeeds(*drive("--stop-on", "core", added="\nGpsAgent.run_step = lambda *_: carla.VehicleControl(brake=1)"))
    found = scores(tmp_path / "run")
    assert ends(tmp_path / "run")[0].sim_time == pytest.approx(30.05)
    assert found["core"]["routes"][0]["status"] == "Failed - Agent got blocked"
    assert found["bench2drive"]["summary"]["routes_cut_short"] == ["RouteScenario_1_rep0"]


def test_a_full_rig_gets_its_own_frame_on_each_of_1000_ticks_from_a_server_that_reorders_them(tmp_path):
    command = run(route_file(tmp_path, (1, LONG)), tmp_path / "run", *PYTHON, agent=SAMPLES / "rig_agent.py", server=())
    with embedded_server("--sensor-delay", 10) as server:
        command = *command, "--server", f"127.0.0.1:{server.port}", "--tick-cap", 1000
        succeeds(*command, "--track", "MAP")
    ticks, shapes = notes(tmp_path).values()
    assert [tick["fresh"] for tick in ticks] == [12] + [11] * 999
    assert max(abs(tick["compass_error"]) for tick in ticks) < 1e-5
    assert all(first["lidar_side"] != second["lidar_side"] for first, second in itertools.pairwise(ticks))
    early, late = (max(tick["pages"] for tick in part) * resource.getpagesize() for part in (ticks[:500], ticks[500:]))
    print(f"peak memory of the agent's process: {early / 2**20:.0f} MiB, then {late / 2**20:.0f} MiB")
    assert late - early < 2 * 6 * math.prod((1600, 900, 4))
    assert (shapes["camera 5"], shapes["gps"], shapes["imu"]) == ([1600, 4, "uint8"], [3, "float64"], [7, "float64"])
    assert shapes["lidar"][1:] == shapes["radar"][1:] == [4, "float32"]
    assert (shapes["speed"], shapes["map"]) == (["speed"], ["opendrive"])
