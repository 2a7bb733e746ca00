"""Runs the evaluator of a Bench2Drive checkout on the embedded server.

TACHOGRAPH_BENCH2DRIVE_PYTHON may name another interpreter for it, whose client is of our release. It needs what
the evaluator imports: the bench2drive extra, pexpect, simple-watchdog-timer, transforms3d and `pkg_resources`.
"""

import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.commands import TACHOGRAPH
from tests.support.hosts import on_loopback_only

PYTHON = os.environ.get("TACHOGRAPH_BENCH2DRIVE_PYTHON", sys.executable)
# The evaluator calls `Element.getchildren`, which Python 3.9 removed. Only the pure Python class can be given it back.
_LAUNCHER = """
import runpy, sys
sys.modules["_elementtree"] = None
from xml.etree.ElementTree import Element
Element.getchildren = lambda element: list(element)
Element.items = lambda element: list(element.attrib.items())  # a list, as the compiled class gives
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def evaluate(checkout, maps, scratch, variables, options):
    evaluator = checkout / "leaderboard/leaderboard/leaderboard_evaluator.py"
    if "kill -9" in evaluator.read_text():
        pytest.fail(f"{evaluator} kills processes by name when it crashes; remove that from your copy")
    # The evaluator starts this script, whose third argument is -carla-rpc-port=N.
    serve = shlex.join([*TACHOGRAPH, "serve", f"--maps={maps}"])
    (script := scratch / "CarlaUE4.sh").write_text(f'#!/bin/sh\nexec {serve} "--port=${{3#*=}}"\n')
    script.chmod(0o755)
    path = checkout / "leaderboard", checkout / "scenario_runner", Path(os.environ["CARLA_ROOT"], "PythonAPI/carla")
    variables = variables | {"CARLA_ROOT": scratch, "SCENARIO_RUNNER_ROOT": path[1]}
    variables |= {"PYTHONPATH": os.pathsep.join(str(folder.absolute()) for folder in path)}
    options = options | {"checkpoint": scratch / "official.json", "debug-checkpoint": scratch / "live.txt"}
    return on_loopback_only(
        "env",
        f"--chdir={checkout}",
        *(f"{name}={value}" for name, value in variables.items()),
        PYTHON,
        "-c",
        _LAUNCHER,
        evaluator,
        *(f"--{name}={value}" for name, value in options.items()),
    )
