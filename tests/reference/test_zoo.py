"""The Zoo's and Bench2Drive's own scripts must read what `collect` writes.

TACHOGRAPH_ZOO and TACHOGRAPH_ZOO_TCP name checkouts of Bench2DriveZoo's branches `uniad/vad` and `tcp/admlp`, and
TACHOGRAPH_ZOO_PYTHON an interpreter for them. TACHOGRAPH_REFERENCE_CLIPS may name a data set with depth images;
otherwise one route is collected.
"""

import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from executor.collect.zoo_types import KNOWN
from tachograph.commands.demo import ROUTES as DEMO_ROUTES
from tests.collect.support import annotations, clips
from tests.reference.data import need
from tests.support.commands import succeeds

ZOO, ZOO_TCP, BENCH2DRIVE = (os.environ.get(f"TACHOGRAPH_{name}") for name in ("ZOO", "ZOO_TCP", "BENCH2DRIVE"))
PYTHON = os.environ.get("TACHOGRAPH_ZOO_PYTHON", sys.executable)
pytestmark = [
    pytest.mark.checkout,
    pytest.mark.skipif(
        not (ZOO and ZOO_TCP and BENCH2DRIVE), reason="the variables of tests/reference/test_zoo.py are not set"
    ),
]
# The scripts start 64 workers on a queue that can block, and take their clips from fixed lists.
SAMPLES = """
import importlib, multiprocessing, sys
script = importlib.import_module(sys.argv[1])
script.gen_sub_folder([script.gen_single_route(clip, multiprocessing.Value("d", 0)) for clip in sys.argv[2:]])
"""


def collect(out, *options):
    routes = need("routes/bench2drive220.xml"), "--routes-subset", 25378
    succeeds("collect", *routes, "--embedded", "--maps", need("maps"), "--out", out, *options)
    return out


@pytest.fixture(scope="module")
def data_set(tmp_path_factory):
    given = os.environ.get("TACHOGRAPH_REFERENCE_CLIPS")
    return Path(given) if given else collect(tmp_path_factory.mktemp("data"), "--sensors", "depth")


def script(*arguments, cwd, path):
    environment = os.environ | {"PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([PYTHON, *map(str, arguments)], cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr[-2000:]


def frame_counts(data_set):
    return [len(list(clip.glob("anno/*"))) for clip in clips(data_set)]


def prepared(data_set, tmp_path):
    """Returns the frames and the maps that prepare_B2D.py makes of the data set."""
    (here := tmp_path / "mmcv/datasets").mkdir(parents=True)
    for name in "prepare_B2D.py", "vis_utils.py":
        shutil.copy(Path(ZOO, "mmcv/datasets", name), here)
    (here / "open3d.py").touch()  # it is imported, and never used
    (tmp_path / "data").mkdir()
    (tmp_path / "data/bench2drive").symlink_to(data_set)
    (tmp_path / "data/splits").symlink_to(data_set / "splits")
    script("prepare_B2D.py", "--workers", 1, cwd=here, path=here)
    train, val, towns = (
        pickle.loads((tmp_path / f"data/infos/b2d_{name}.pkl").read_bytes())
        for name in ("infos_train", "infos_val", "map_infos")
    )
    return train + val, towns


def samples_of(name, folders, tmp_path):
    script("-c", SAMPLES, f"gen_{name}_data", *folders, cwd=tmp_path, path=Path(ZOO_TCP, "tools"))
    return np.load(next(tmp_path.glob("*.npy")), allow_pickle=True).item()


def test_prepare_b2d_keeps_nearly_every_frame(data_set, tmp_path):
    frames, towns = prepared(data_set, tmp_path)
    print(f"prepare_B2D.py keeps {len(frames)} of {sum(frame_counts(data_set))} frames")
    assert len(frames) >= 0.95 * sum(frame_counts(data_set))
    assert {frame["town_name"] for frame in frames} == set(towns)
    assert all({"Center", "Broken"} <= set(town["lane_types"]) for town in towns.values())


def test_the_types_that_we_take_for_known_are_those_of_the_zoos_mapping():
    text = Path(ZOO, "adzoo/vad/configs/VAD/VAD_base_e2e_b2d.py").read_text()
    assert set(re.findall(r"""["']((?:vehicle|walker|static|traffic)\.[\w.]+|/Game/[\w/.]+)["']""", text)) == KNOWN


@pytest.mark.parametrize(("name", "unused_frames"), [("tcp", 26), ("admlp", 51)])
def test_the_scripts_of_tcp_and_admlp_make_their_samples(data_set, tmp_path, name, unused_frames):
    samples = samples_of(name, clips(data_set), tmp_path)
    assert len(samples["future_x"]) == sum(count - unused_frames for count in frame_counts(data_set)) > 0


@pytest.fixture(scope="module")
def takeovers(tmp_path_factory):
    """A data set of one takeover, before a walker, and the positions at which the teacher drove."""
    out = tmp_path_factory.mktemp("takeovers")
    options = "--student", "blind", "--sensors", "depth", "--keep", "all", "--tick-cap", 260
    succeeds("collect", DEMO_ROUTES, "--routes-subset", 3, "--embedded", "--out", out, *options)
    (clip,) = clips(out)
    assert len(annotations(clip / "before")) == 20
    assert {frame["driver"] for frame in annotations(clip)} == {"teacher"}
    return out, [frame["x"] for frame in annotations(clip)]


def test_prepare_b2d_takes_only_the_frames_that_the_teacher_drove(takeovers, tmp_path):
    out, teachers = takeovers
    frames, _ = prepared(out, tmp_path)
    assert [frame["ego_translation"][0] for frame in frames] == teachers


@pytest.mark.parametrize(("name", "unused_frames"), [("tcp", 26), ("admlp", 51)])
def test_every_future_path_of_tcp_and_admlp_is_the_teachers(takeovers, tmp_path, name, unused_frames):
    out, teachers = takeovers
    paths = samples_of(name, clips(out), tmp_path)["future_x"]
    assert len(paths) == len(teachers) - unused_frames > 0
    assert set(np.ravel(paths)) <= set(teachers)


def test_visualize_draws_every_frame(tmp_path):
    (clip,) = clips(collect(tmp_path, "--sensors", "rgb,lidar", "--tick-cap", 4, "--keep", "all"))
    (tmp_path / "leaderboard/data").mkdir(parents=True)
    (tmp_path / "leaderboard/data/weather.xml").write_text("<weathers/>")
    tools = Path(BENCH2DRIVE, "tools")
    script(tools / "visualize.py", "-f", clip, "-m", "03", cwd=tmp_path, path=tools)
    assert len([*clip.glob("camera/*_3d_bbox/*"), *clip.glob("camera/*_landmark/*"), *clip.glob("lidar/*/*")]) == 2 * 12
