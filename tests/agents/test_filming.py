"""The videos and the agent's own data that an attempt keeps."""

import contextlib
import json

import numpy as np
import psutil
import pytest

from executor.agents.host.logbook import MOST_POINTS, Logbook
from executor.attempt import side_files
from executor.attempt.filming import Filming
from recorder import Control
from recorder.agent_data import read_agent_data
from recorder.video import VideoWriter, read_cameras, read_frames
from tests.support.agents import PYTHON, SAMPLES
from tests.support.commands import refusal, started, succeeds, wait_until
from tests.support.driving import MID_BLOCK, Scripted, drive_route, make_route
from tests.support.runs import LONG, route_file, run

ATTEMPT = "run/RouteScenario_1_rep0/attempt_001"


@pytest.fixture
def command(tmp_path, port):
    routes, agent = route_file(tmp_path, (1, LONG)), SAMPLES / "filmed_agent.py"
    return lambda *options: run(routes, tmp_path / "run", *PYTHON, *options, agent=agent, port=port)


def test_the_front_camera_is_kept_tick_for_tick_with_what_the_agent_logged(tmp_path, command):
    succeeds(*command("--tick-cap", 60))
    (camera,) = read_cameras(attempt := tmp_path / ATTEMPT)
    frames = dict(read_frames(attempt / camera.file))
    given = {tick: np.load(attempt / f"agent/{tick}.npy")[..., 2::-1].astype(int) for tick in frames}
    assert (camera.id, list(frames)) == ("ahead", list(range(1, 61)))
    for tick in range(35, 58):
        assert min(given, key=lambda other: np.square(given[other] - frames[tick]).mean()) == tick
    logged = list(read_agent_data(attempt))
    assert [entry.numbers for entry in logged] == [{"step": tick} for tick in range(1, 61)]
    assert (logged[0].trajectory, logged[0].texts, logged[0].boxes) == (
        ((5, 0, 0), (10, 1, 0)),
        {"mode": "cruise"},
        None,
    )
    assert (attempt / "agent.log").read_text().count("tachograph.log: left out") == 4


@pytest.mark.parametrize(
    ("chosen", "kept"), [(["none"], []), (["all"], ["ahead", "rear"]), (["chase", "rear"], ["rear", "chase"])]
)
def test_cameras_are_chosen(tmp_path, command, chosen, kept):
    succeeds(*command("--tick-cap", 3, *(f"--video={name}" for name in chosen)))
    cameras = read_cameras(attempt := tmp_path / ATTEMPT)
    assert [(each.id, len(list(read_frames(attempt / each.file)))) for each in cameras] == [(name, 3) for name in kept]


def test_a_built_in_agent_has_only_the_chase_camera(tmp_path):
    assert "give --video chase" in refusal(*run(route_file(tmp_path, (1, LONG)), tmp_path / "run", "--video", "front"))


def test_a_video_plays_after_a_kill(tmp_path):
    routes, agent = route_file(tmp_path, (1, LONG)), SAMPLES / "filmed_agent.py"
    with started(*run(routes, tmp_path / "run", *PYTHON, agent=agent)) as process:
        wait_until((tmp_path / ATTEMPT / "agent/80.npy").exists)
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
    (camera,) = read_cameras(tmp_path / ATTEMPT)
    ticks = [tick for tick, _ in read_frames(tmp_path / ATTEMPT / camera.file)]
    assert not (tmp_path / ATTEMPT / "end.json").exists()
    assert ticks[:20] == list(range(1, 21))


def test_a_failure_of_the_encoder_holds_nothing_up(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(VideoWriter, "add", lambda *_: 1 / 0)
    filming = Filming(tmp_path, [side_files.CHASE])
    for tick in range(1, 200):
        filming.add(tick, [np.zeros((270, 480, 4), np.uint8)])
    filming.close()
    assert capsys.readouterr().out.count("The video ends here") == 1


def test_the_data_ends_at_its_limit_and_the_drive_goes_on(tmp_path, port, monkeypatch):
    monkeypatch.setattr(side_files, "MAX_AGENT_DATA_MIB", 1 / 1024)
    monkeypatch.setattr(Scripted, "logged", lambda _: {"texts": {"thought": "x" * 300}})
    driven = drive_route(port, tmp_path, make_route(MID_BLOCK), lambda _: Scripted(lambda _: Control()), tick_cap=9)
    assert ([entry.tick for entry in read_agent_data(driven.folder)], len(driven.ticks)) == ([1, 2, 3], 9)


def holding_itself():
    rows = []
    rows.append(rows)
    return rows


@pytest.mark.parametrize("name", ["trajectory", "boxes"])
@pytest.mark.parametrize(
    "value", ["-", ["-"], [[["-"]]], ["12", "34"], np.array(["-"]), np.ones((1, 1)).view(np.matrix), holding_itself()]
)
def test_the_logbook_leaves_out_what_has_no_rows_of_numbers_and_keeps_the_rest(capsys, name, value):
    book = Logbook()
    book.log(**{name: value}, speed=3)
    assert book.take() == {"numbers": {"speed": 3}}
    assert f"left out {name}" in capsys.readouterr().out


def test_the_logbook_takes_arrays_cuts_long_ones_and_starts_each_tick_empty():
    (book := Logbook()).log(trajectory=np.zeros((1000, 2)), boxes=[(1, 2, 90, 4, 2)], p=np.array([0.25]), on=True)
    entry = json.loads(json.dumps(book.take()))
    assert (len(entry["trajectory"]), entry["boxes"]) == (MOST_POINTS, [[1, 2, 90, 4, 2]])
    assert (entry["numbers"], book.take()) == ({"p": 0.25, "on": 1}, {})
