"""carla_garage's and Fail2Drive's own parsers must read our export, and agree with our summary.

TACHOGRAPH_CARLA_GARAGE and TACHOGRAPH_FAIL2DRIVE name their checkouts. They run under TACHOGRAPH_ZOO_PYTHON, which
needs pandas and ujson for them. TACHOGRAPH_REFERENCE_LONGEST6 may name a run of `longest6.xml`.
"""

import csv
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import scores, succeeds
from tests.support.logs import SETUP, hit, make_meta, straight_drive, write_run

GARAGE, FAIL2DRIVE = (os.environ.get(f"TACHOGRAPH_{name}") for name in ("CARLA_GARAGE", "FAIL2DRIVE"))
PYTHON = os.environ.get("TACHOGRAPH_ZOO_PYTHON", sys.executable)
LEADERBOARD = SETUP.model_copy(update={"benchmark": "leaderboard-2.0", "tick_cap": None})
pytestmark = [
    pytest.mark.checkout,
    pytest.mark.skipif(not (GARAGE and FAIL2DRIVE), reason="the variables of test_other_parsers.py are not set"),
]


def mixed_run(folder, ids, repetitions):
    """Drives that are slow, collide, leave their lane or stop early, at random."""
    rng, attempts = random.Random(0), []
    for route, repetition in ((route, n) for route in ids for n in range(repetitions)):
        traffic = {"background_count": 1, "background_speed": rng.choice([10, 25])}
        changes = {n: dict(traffic) for n in range(1, 103)}
        changes[30]["collisions"] = [hit(30)] * (rng.random() < 0.2 + route / 5000)
        for n in range(60, rng.choice([60, 70])):
            changes[n]["y"] = 4.0
        meta = make_meta(str(route), setup=LEADERBOARD, repetition=repetition)
        meta = meta.model_copy(update={"route": meta.route.model_copy(update={"town": "Town13"})})
        attempts.append({"meta": meta, "ticks": straight_drive([20.0] * rng.choice([80, 102, 102]), changes)})
    return write_run(folder, attempts, repetitions=repetitions)


def parser(*arguments):
    return subprocess.run([PYTHON, *arguments], check=True, capture_output=True, text=True).stdout


def test_carla_garages_parser(tmp_path):
    run = os.environ.get("TACHOGRAPH_REFERENCE_LONGEST6") or mixed_run(tmp_path / "run", range(36), 2)
    ours = scores(run)["leaderboard-2.0"]["summary"]
    succeeds("export", run, "--format", "leaderboard", "--out", export := tmp_path / "export")
    parser(
        Path(GARAGE, "tools/result_parser.py"),
        "--xml",
        Path(GARAGE, "leaderboard/data/longest6.xml"),
        "--results",
        export,
    )
    theirs = {row[0]: float(row[1]) for row in csv.reader((export / "results.csv").read_text().splitlines()[:18])}
    names = {
        "driving_score": "driving score",
        "route_completion": "route completion",
        "penalty": "infraction penalty",
        "normalised_driving_score": "Normalized DS",
        "normalised_penalty": "Normalized IS",
    }
    assert {key: ours[key] for key in names} == pytest.approx(
        {key: theirs[f"Avg. {name}"] for key, name in names.items()}, rel=1e-4
    )


def test_fail2drives_parser(tmp_path):
    run = mixed_run(tmp_path / "run", [*range(100), *range(1000, 1100)], 2)
    ours = scores(run)["leaderboard-2.0"]["summary"]["fail2drive"]
    succeeds("export", run, "--format", "fail2drive", "--out", tmp_path / "export")
    lines = parser(
        Path(FAIL2DRIVE, "tools/f2d_result_parser.py"), tmp_path / "export", "--strict", "--method", "Ours"
    ).splitlines()
    printed = [re.findall(r"-?\d+\.\d", line) for line in lines]
    (base, twin, change), classes = (
        (ours["overall"][key].values() for key in ("base", "generalization", "change_percent")),
        {**ours},
    )
    assert [f"{n:.1f}" for n in (*base, *(n for pair in zip(twin, change, strict=True) for n in pair))] in printed
    del classes["overall"]
    assert len(classes) == 4
    for name, group in classes.items():
        figures = [f"{group[key]['harmonic_mean']:.1f}" for key in ("base", "generalization", "change_percent")]
        assert any(name in line and numbers == figures for line, numbers in zip(lines, printed, strict=True))
