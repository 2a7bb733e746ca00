"""Holds our stand-ins against the official modules: their public names, and the answers that they give.

These need TACHOGRAPH_BENCH2DRIVE, TACHOGRAPH_CARLA_GARAGE, and CARLA's agents package under CARLA_ROOT.
"""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from executor.agents.host import imports
from tests.reference.data import need
from tests.reference.official_evaluator import PYTHON
from tests.support.commands import succeeds
from tests.support.runs import run

BENCH2DRIVE, GARAGE = (os.environ.get(f"TACHOGRAPH_{name}") for name in ("BENCH2DRIVE", "CARLA_GARAGE"))
pytestmark = [
    pytest.mark.checkout,
    pytest.mark.skipif(not (BENCH2DRIVE and GARAGE), reason="the variables of test_stand_ins.py are not set"),
]

FOLDERS = {"leaderboard": "leaderboard", "srunner": "scenario_runner"}
NOT_FOR_AGENTS = {
    # The evaluator reads the sensors with these.
    "threaded",
    "BaseReader",
    "CallBack",
    "GenericMeasurement",
    "OpenDriveMapReader",
    "SpeedometerReader",
    "SensorConfigurationInvalid",
    "SensorReceivedNoData",
    # These are nodes of a scenario's behaviour tree.
    "RouteTimeoutBehavior",
    "SimulationTimeCondition",
    "TimeOut",
}
# Prints the parameters of each named function of our stand-in, or what the executor is told if it is missing.
LOOK_UP = """
import functools, importlib, inspect, json, sys
import executor
sys.modules["_tachograph_executor"] = executor
from _tachograph_executor.agents.host import imports, not_supplied
from _tachograph_executor.error_chain import messages_of
sys.meta_path.append(imports._StandIns())
module, found = importlib.import_module(sys.argv[1]), {}
for name in sys.argv[2:]:
    try:
        value = functools.reduce(getattr, name.split("."), module)
        found[name] = list(inspect.signature(value).parameters) if inspect.isroutine(value) else []
    except AttributeError as error:
        found[name] = not_supplied.lack_among(messages_of(error))
left_out = getattr(getattr(module, "CarlaDataProvider", None), "_LEFT_OUT", ())
print(json.dumps([found, [f"CarlaDataProvider.{name}" for name in left_out]]))
"""


def public_names(body, prefix=""):
    """Maps each public name that the statements define to its parameters, if it is a function."""
    names = {}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            names[prefix + node.name] = [each.arg for each in node.args.args]
        elif isinstance(node, ast.Assign):
            names[prefix + node.targets[0].id] = []
        elif isinstance(node, ast.ClassDef):
            names[prefix + node.name] = []
            names |= public_names(node.body, f"{node.name}.")
    return {name: parameters for name, parameters in names.items() if not name.split(".")[-1].startswith("_")}


@pytest.mark.parametrize("module", imports._STAND_INS)
def test_each_official_name_is_supplied_or_is_left_out_on_purpose_and_reported_as_our_lack(module):
    path = Path(FOLDERS[module.split(".")[0]], *module.split(".")).with_suffix(".py")
    official = {}
    for file in Path(GARAGE, path), Path(BENCH2DRIVE, path):
        if file.exists():
            official |= public_names(ast.parse(file.read_text()).body)
    assert official
    ours, left_out = json.loads(subprocess.check_output([sys.executable, "-c", LOOK_UP, module, *official]))
    for name, parameters in official.items():
        if name in left_out or name.split(".")[0] in NOT_FOR_AGENTS:
            assert "--agent-path" in ours[name], name
        else:
            assert isinstance(ours[name], list), f"{name} is missing"
            assert ours[name][: len(parameters)] == parameters, f"{name} has other parameters"


def answers(out, *options):
    options = *options, "--maps", need("maps"), "--routes-subset", 24211, "--tick-cap", 1, "--agent-python", PYTHON
    succeeds(*run(need("routes/bench2drive220.xml"), out, *options, agent=Path(__file__).with_name("asking_agent.py")))
    return json.loads(next(out.glob("*/*/agent/answers.json")).read_text())


def test_our_stand_ins_answer_as_the_official_modules_do(tmp_path):
    ours = answers(tmp_path / "ours")
    folders = (f"--agent-path={Path(BENCH2DRIVE, folder)}" for folder in FOLDERS.values())
    official = answers(tmp_path / "official", *folders)
    assert (ours.pop("is ours"), official.pop("is ours")) == (True, False)
    assert None in ours["next lights"] and any(ours["next lights"])
    assert len(ours["pool"]) > 1
    assert ours == official
