"""What goes wrong around a run costs as little as it can."""

import os
import pty
import signal
import subprocess

import pytest

from tests.support.agents import SAMPLES
from tests.support.commands import TACHOGRAPH, Marked, refusal, scores, succeeds, tachograph, wait_until
from tests.support.runs import LONG, SHORT, ends, reasons, route_file, run, wait_for_ticks

PLUG_IN = """
from scenarios.script.types import ScenarioType
def script(play):
    yield from play.trigger()
    {}
TYPE = ScenarioType(script)
"""


def test_a_bug_in_a_scenario_is_named_and_driven_once_and_a_plug_in_is_part_of_the_runs_identity(tmp_path, port):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tachograph.scenarios]\nMine = mine:TYPE\n")
    routes, out = route_file(tmp_path, (1, SHORT), (2, SHORT)), tmp_path / "run"
    scenario = '<scenario name="S" type="Mine"><trigger_point x="45" y="5.25" z="0" yaw="0"/></scenario>'
    routes.write_text(routes.read_text().replace("</route>", f"<scenarios>{scenario}</scenarios></route>", 1))

    def drive(line):
        (tmp_path / "mine.py").write_text(PLUG_IN.format(line))
        return tachograph(*run(routes, out, port=port), env=os.environ | {"PYTHONPATH": str(tmp_path)})

    result = drive("raise RuntimeError('a slip')")
    assert (result.returncode, reasons(out, 1), reasons(out, 2)) == (3, ["scenario_failed"], ["goal"])
    assert "RouteScenario_1_rep0: RuntimeError: a slip" in result.stderr
    assert ends(out)[0].place == f"{tmp_path / 'mine.py'}, line 5"
    assert scores(out)["core"]["summary"]["routes_lost"] == []
    assert drive("pass").returncode == 0
    assert "holds a run with a different scenario module mine" in drive("yield from play.wait(1)").stderr


@pytest.mark.parametrize("name", ["end.json", "meta.json", "ticks.jsonl"])
def test_a_damaged_file_costs_its_route_until_the_run_is_resumed(tmp_path, port, name):
    out = tmp_path / "run"
    succeeds(*(command := run(route_file(tmp_path, (1, SHORT), (2, SHORT)), out, port=port)))
    os.truncate(damaged := out / "RouteScenario_1_rep0/attempt_001" / name, 20)
    assert str(damaged) in tachograph("score", out).stderr
    assert scores(out)["core"]["summary"]["driving_score"] == 50
    succeeds("report", out, "--out", tmp_path / "report.html")
    succeeds(*command)
    assert scores(out)["core"]["summary"]["driving_score"] == 100
    assert damaged.stat().st_size == 20


def test_a_closed_pipe_does_not_end_a_run(tmp_path, port):
    command = run(route_file(tmp_path, (1, SHORT), (2, SHORT)), tmp_path / "run", port=port)
    with Marked([*TACHOGRAPH, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
        assert process.wait(60) == 0
    assert reasons(tmp_path / "run", 2) == ["goal"]


def test_a_closed_terminal_stops_a_run_with_its_log_closed(tmp_path):
    terminal, its_end = pty.openpty()
    command = run(route_file(tmp_path, (1, LONG)), tmp_path / "run")
    with Marked([*TACHOGRAPH, *command], stdout=its_end, stderr=its_end) as process:
        os.close(its_end)
        wait_for_ticks(tmp_path / "run")
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 130
        wait_until(lambda: not process.family())
    assert reasons(tmp_path / "run") == ["interrupted"]


def test_a_symlink_loop_gets_one_line(tmp_path):
    (loop := tmp_path / "loop").symlink_to("loop")
    for command in ("score", loop), ("score", tmp_path), run(route_file(tmp_path, (1, SHORT)), loop):
        assert str(tmp_path) in refusal(*command)


@pytest.mark.parametrize("through", ["the working directory", "PYTHONPATH"])
def test_the_user_may_have_modules_with_the_names_of_our_packages(tmp_path, through):
    for name in "scoring.py", "recorder.py", "executor.py", "simulator.py", "scenarios/__init__.py":
        (tmp_path / "mine" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "mine" / name).write_text("OWNER = 'user'")
    added = "\nimport scoring, recorder, scenarios\nprint(scoring.OWNER, recorder.OWNER, scenarios.OWNER)"
    (tmp_path / "agent.py").write_text((SAMPLES / "gps_agent.py").read_text() + added)
    where = {"env": os.environ | {through: str(tmp_path / "mine")}} if through.isupper() else {"cwd": tmp_path / "mine"}
    out = tmp_path / "run"
    succeeds(*run(route_file(tmp_path, (1, SHORT)), out, "--tick-cap", 5, agent=tmp_path / "agent.py"), **where)
    assert "TickRuntime" in succeeds("score", out, **where)
    assert next(out.glob("*/*/agent.log")).read_text().startswith("user user user")
