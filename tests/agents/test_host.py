"""The agent's process. TACHOGRAPH_AGENT_PYTHON may name another interpreter for it, with only carla and numpy."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import executor
from executor.agents.host import signatures
from tests.support.commands import succeeds, wait_until
from tests.support.runs import LONG, reasons, route_file, run
from tests.support.suspending import suspend

PYTHON = os.environ.get("TACHOGRAPH_AGENT_PYTHON", sys.executable)
SAMPLES = Path(__file__).parent / "samples"
# Loads the package as the agent's process does.
IMPORT_HOST = f"""
import importlib.util, json, sys
spec = importlib.util.spec_from_file_location("_tachograph_executor", {executor.__file__!r})
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
"""
AGENT = """
from leaderboard.autoagents.{module} import AutonomousAgent
def get_entry_point(): return "Agent"
class Agent(AutonomousAgent):
    def __init__(self, *_): raise SystemExit("the agent's own code ran")
    set_global_plan = __init__
"""
FORK = """
from leaderboard.utils.route_manipulation import downsample_route
class AutonomousAgent:
    def set_global_plan(self, gps, world):
        self._global_plan_world_coord = [world[index] for index in {kept}]
"""


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def fork(folder, kept="downsample_route(world, 200)"):
    for package in "leaderboard", "leaderboard/autoagents", "leaderboard/utils":
        write(folder / package / "__init__.py", "")
    write(folder / "leaderboard/autoagents/autonomous_agent.py", FORK.format(kept=kept))
    write(folder / "leaderboard/utils/extra.py", "")
    return folder


def spacing(tmp_path, module="autonomous_agent", added="", first=(), last=(), python_path=""):
    agent = write(tmp_path / "code/agent.py", AGENT.format(module=module) + added)
    load = "from _tachograph_executor.agents.host.life_cycle import Host\n"
    load += "print(json.dumps(Host().load(*json.loads(sys.argv[1]))))"
    command = [PYTHON, "-c", IMPORT_HOST + load, json.dumps([agent, first, last], default=str)]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(python_path)})
    return json.loads(output)["plan_spacing_m"]


@pytest.mark.parametrize(("module", "metres"), [("autonomous_agent", 50), ("autonomous_agent_local", 200)])
def test_the_plan_spacing_of_our_base_classes(tmp_path, module, metres):
    assert spacing(tmp_path, module) == metres


@pytest.mark.parametrize(
    ("kept", "metres"),
    [
        *((f"downsample_route(world, {metres})", metres) for metres in (1, 2, 7.5, 200)),
        ("range(len(world))", 0),
        ("(0, -1)", None),
        ("self.set_by_the_constructor", None),
    ],
)
def test_a_fork_under_the_agent_path_is_used_and_measured(tmp_path, kept, metres):
    other = fork(tmp_path / "other", "downsample_route(world, 30)")
    assert spacing(tmp_path, first=[fork(tmp_path / "fork", kept)], python_path=other) == metres


def test_a_fork_beside_the_agent_is_used(tmp_path):
    fork(tmp_path / "code")
    assert spacing(tmp_path) == 200


def test_a_fork_that_is_not_named_supplies_only_the_modules_that_we_lack(tmp_path):
    folder, added = fork(tmp_path / "fork"), "import leaderboard.utils.extra"
    assert spacing(tmp_path, added=added, python_path=folder) == 50
    assert spacing(tmp_path, added=added, last=[folder]) == 50


def test_naming_a_checkout_does_not_name_the_fork_one_level_down(tmp_path):
    folder = fork(tmp_path / "checkout/leaderboard")
    assert spacing(tmp_path, first=[folder.parent], python_path=folder) == 50


def test_an_agent_without_a_leaderboard_base_class_has_no_plan_spacing(tmp_path):
    assert spacing(tmp_path, added="class Agent: pass") is None


def test_srunner_may_come_from_anywhere(tmp_path):
    write(tmp_path / "elsewhere/srunner/scenariomanager/timer.py", "class GameTime: theirs = True")
    added = "from srunner.scenariomanager.timer import GameTime; GameTime.theirs"
    assert spacing(tmp_path, added=added, python_path=tmp_path / "elsewhere") == 50


class Bench2DriveStyle:
    def __init__(self, carla_host, carla_port, debug=False):
        self.calls = [(carla_host, carla_port, debug)]

    def setup(self, path, verbose=False):
        self.calls.append((path, verbose))

    def destroy(self):
        self.calls.append(())


class LikeSimLingo(Bench2DriveStyle):
    def setup(self, path, route_index=None):
        self.calls.append((path, route_index))


class LikeTransFuser(Bench2DriveStyle):
    def setup(self, path, route_index=None, traffic_manager=None):
        self.calls.append((path, route_index, traffic_manager))


class GarageStyle:
    def __init__(self, path, route_index=None):
        self.calls = [(path, route_index)]

    def setup(self, path, route_index, traffic_manager):
        self.calls.append((path, route_index, traffic_manager))

    def destroy(self, results):
        self.calls.append((results,))


class Forwarding(GarageStyle):
    def __init__(self, *arguments):
        super().__init__(*arguments)

    def setup(self, path, route_index=None):
        self.calls.append((path, route_index))


@pytest.mark.parametrize(
    ("style", "calls"),
    [
        (Bench2DriveStyle, [("host", 2000, 0), ("a+b+name", False), ()]),
        (LikeSimLingo, [("host", 2000, 0), ("a+b+name", None), ()]),
        (LikeTransFuser, [("host", 2000, 0), ("a+b+name", "name", None), ()]),
        (GarageStyle, [("a+b+name", "name"), ("a+b+name", "name", None), (None,)]),
        (Forwarding, [("a+b+name", "name"), ("a+b+name", "name"), (None,)]),
    ],
)
def test_an_agent_gets_the_arguments_that_it_accepts(style, calls):
    agent = signatures.construct(style, ("host", 2000), "a+b+name", "name")
    signatures.set_up(agent, "a+b+name", "name")
    signatures.destroy(agent)
    assert agent.calls == calls


def test_a_wait_goes_on_after_a_suspension_longer_than_its_limit():
    waiter = """
import os, signal, threading
from _tachograph_executor.sensors.waiting import wait_for
answers = iter([False] * 4 + [True])
class StopsInItsFirstWait(threading.Condition):
    has_stopped = False
    def wait(self, timeout):
        if not self.has_stopped:
            self.has_stopped = True
            os.kill(os.getpid(), signal.SIGSTOP)
        return super().wait(timeout)
condition = StopsInItsFirstWait()
with condition:
    print(wait_for(condition, lambda: next(answers), 1), wait_for(condition, lambda: False, 0.2))
"""
    with subprocess.Popen([PYTHON, "-c", IMPORT_HOST + waiter], stdout=subprocess.PIPE, text=True) as process:
        waiting = psutil.Process(process.pid)
        wait_until(lambda: waiting.status() == psutil.STATUS_STOPPED)
        suspend([waiting], 1.5)
        assert process.stdout.read().split() == ["True", "False"]


def test_a_garage_style_agent_drives_with_numpy_speeds_and_the_official_helpers(tmp_path, port):
    options = "--agent-python", PYTHON, "--tick-cap", 30
    succeeds(
        *run(route_file(tmp_path, (1, LONG)), tmp_path / "run", *options, agent=SAMPLES / "garage_agent.py", port=port)
    )
    assert reasons(tmp_path / "run") == ["tick_cap"]
    (file,) = (tmp_path / "run").glob("*/*/agent/notes.json")
    notes = json.loads(file.read_text())
    assert notes["route_name"].startswith("RouteScenario_1_rep0_Tachoville_")
    assert notes["speed_type"] == "float64"
    assert notes["speed"] == pytest.approx(notes["true_speed"], rel=1e-3) and notes["speed"] > 1
    assert notes["projected_goal"] == pytest.approx(notes["goal"], abs=1e-12)
