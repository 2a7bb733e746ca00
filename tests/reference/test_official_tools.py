"""Bench2Drive's own tools must read our export and agree with our summary.

`TACHOGRAPH_BENCH2DRIVE` names a checkout of release 0.0.4. `TACHOGRAPH_BENCH2DRIVE_PYTHON` names an
interpreter that has scipy, carla, and what CARLA's `agents` package needs. That package is taken from `CARLA_ROOT`.
`TACHOGRAPH_REFERENCE_RUN` may name a run of `bench2drive220.xml`; otherwise one is driven.
"""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.reference.data import need
from tests.support.commands import scores, succeeds

CHECKOUT = os.environ.get("TACHOGRAPH_BENCH2DRIVE")
pytestmark = [
    pytest.mark.checkout,
    pytest.mark.skipif(not CHECKOUT, reason="TACHOGRAPH_BENCH2DRIVE names no Bench2Drive checkout"),
]

COMFORT_FROM_COLUMNS = """
import sys
import numpy as np
from scipy.spatial.transform import Rotation
sys.path.append({tools!r})
from efficiency_smoothness_benchmark import seg_compute_comfort_metric

def smoothness(drive):
    def vectors(name, axes="xyz"):
        return np.column_stack([drive.ticks[name + "_" + axis] for axis in axes])
    angles = vectors("rotation", ("yaw", "pitch", "roll"))
    axes = Rotation.from_euler("ZYX", angles * (1, -1, -1), degrees=True).as_matrix()
    motion = vectors("acceleration"), vectors("angular_velocity"), axes[:, :, 0], axes[:, :, 1]
    return 100 * seg_compute_comfort_metric(*motion, vectors("location"), angles)
"""


def tool(name, *arguments, **environment):
    python = os.environ.get("TACHOGRAPH_BENCH2DRIVE_PYTHON", sys.executable)
    command = [python, Path(CHECKOUT, "tools", name), *arguments]
    environment["PYTHONPATH"] = str(Path(os.environ["CARLA_ROOT"], "PythonAPI/carla"))
    return subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | environment).stdout


def test_the_official_tools_agree_with_our_summary(tmp_path):
    routes, export = need("routes/bench2drive220.xml"), tmp_path / "export"
    if not (run := os.environ.get("TACHOGRAPH_REFERENCE_RUN")):
        run = tmp_path / "run"
        succeeds("run", routes, "--agent", "blind", "--embedded", "--maps", need("maps"), "--out", run, timeout=3000)
    ours = scores(run)["bench2drive"]["summary"]
    succeeds("export", run, "--format", "leaderboard", "--out", export)

    tool("merge_route_json.py", "-f", export)
    merged = json.loads((export / "merged.json").read_text())
    assert merged["eval num"] == 220
    assert merged["driving score"] == pytest.approx(ours["driving_score"], abs=1e-9)
    assert merged["success rate"] * 100 == pytest.approx(ours["success_rate"], abs=1e-9)

    output = tool("efficiency_smoothness_benchmark.py", "-f", export / "merged.json", "-m", export)
    efficiency, smoothness = map(float, re.findall(r"=(.*)", output))
    assert (efficiency, smoothness * 100) == pytest.approx((ours["efficiency"], ours["comfort"]), abs=1e-9)

    # The official function, called as a user's metric on the columns, must give each drive the comfort that we do.
    (tmp_path / "own.py").write_text(COMFORT_FROM_COLUMNS.format(tools=str(Path(CHECKOUT, "tools"))))
    routes_scored = scores(run, "--metric", f"{tmp_path}/own.py:smoothness")["bench2drive"]["routes"]
    assert [each["metrics"]["smoothness"] for each in routes_scored] == [
        each["metrics"]["comfort"] for each in routes_scored
    ]

    maps = tmp_path / "CarlaUE4/Content/Carla/Maps/OpenDrive"
    maps.mkdir(parents=True)
    for town in need("maps").glob("*.xodr.gz"):
        (maps / town.stem).write_bytes(gzip.decompress(town.read_bytes()))
    tool("ability_benchmark.py", "-f", routes, "-r", export / "merged.json", CARLA_ROOT=str(tmp_path))
    abilities = json.loads((export / "merged_ability.json").read_text())
    assert abilities.pop("crashed") == []
    assert {name: 100 * v for name, v in abilities.items()} == pytest.approx(ours["abilities_by_formula"]["0.0.4"])

    assert scores(export, "--routes", routes, "--maps", need("maps"))["bench2drive"]["summary"] == ours | {
        "routes_unfinished": []
    }
