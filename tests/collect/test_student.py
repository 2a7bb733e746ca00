"""`collect --student`, as a user runs it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tachograph as api
from executor.collect.actions import nearest_action
from executor.config import CollectConfig
from executor.options import ConfigError
from recorder import Control, read_records
from tachograph.commands.demo import ROUTES as DEMO_ROUTES
from tests.collect.support import annotations, clips, command, files
from tests.official.test_playing import CHECKOUT, scenario
from tests.support.agents import PYTHON, SAMPLES, before
from tests.support.commands import TACHOGRAPH, refusal, succeeds, tachograph
from tests.support.hosts import on_loopback_only
from tests.support.runs import SHORT, ends, route_file

GPS_AGENT = SAMPLES / "gps_agent.py"
ROAD = '<position x="40" y="5.25" z="0"/><position x="160" y="5.25" z="0"/>'
STUDENTS_PYTHON = "--student-python", PYTHON[1]
STALLS = "import habits\nif route == '1' and tick > habits.STALLS_AT: return carla.VehicleControl(brake=1)"


def student_in(folder, code=STALLS):
    (folder / "habits.py").write_text("STALLS_AT = 30")
    (folder / "weights.txt").write_text("first")
    (folder / "student.py").write_text(GPS_AGENT.read_text() + before("run_step", code))
    return "--student", "student.py", "--student-config", "weights.txt", *STUDENTS_PYTHON


def notes_of_both(out):
    attempt = out / "run/RouteScenario_1_rep0/attempt_001"
    return [json.loads((folder / "agent/notes.json").read_text()) for folder in (attempt, attempt / "student")]


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    """The student stalls on route 1, again after each hand-back, and drives route 2 alone."""
    folder = tmp_path_factory.mktemp("student")
    route_file(folder, (1, ROAD), (2, SHORT))
    again = command("routes.xml", "data", "--sensors", "radar", *student_in(folder))
    result = tachograph(*again, "--workers", 2, cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder, again, result


@pytest.mark.slow
def test_a_clip_has_the_teachers_frames_and_apart_from_them_the_students_last(collected):
    folder, _, result = collected
    ticks = list(read_records(folder / "data/run/RouteScenario_1_rep0/attempt_001/ticks.jsonl"))
    found = clips(folder / "data")
    assert len(found) > 1
    assert [clip.name.split("_")[2:3] + clip.name.split("_")[4:] for clip in found] == [
        ["Route1", "Rep0", f"Takeover{number + 1}"] for number in range(len(found))
    ]
    for clip in found:
        earlier, later = annotations(clip / "before"), annotations(clip)
        frames = earlier + later
        assert [frame["driver"] for frame in frames] == ["student"] * 20 + ["teacher"] * len(later)
        assert [frame["takeover_reason"] for frame in frames] == [None] * 20 + ["no progress"] * len(later)
        logged = ticks[frames[0]["tick"] - 1 :: 2]
        for frame, tick in zip(frames, logged, strict=False):
            assert frame["bounding_boxes"][0]["location"] == [*tick.detail.ego.location]
            assert frame["driver"] == tick.detail.driver
            assert Control(**frame[f"{frame['driver']}_control"]) == tick.detail.requested_control.clamped()
        assert (earlier[-1]["student_control"]["brake"], earlier[-1]["teacher_control"]["brake"]) == (1, 0)
        for part, own in (clip / "before", earlier), (clip, later):
            assert sorted(path.name for path in part.glob("radar/*")) == [f"{n:05d}.h5" for n in range(len(own))]
            actions = [np.load(part / f"expert_assessment/{n:05d}.npz")["arr_0"][-1] for n in range(len(own) - 1)]
            assert actions == [nearest_action(Control(**frame["teacher_control"])) for frame in own[:-1]]
        assert np.load(clip / "expert_assessment/-0001.npz")["arr_0"][-1] != 0
    teachers = [tick.tick for tick in ticks[::2] if tick.detail.driver == "teacher"]
    assert [frame["tick"] for clip in found for frame in annotations(clip)] == teachers
    assert f"with {len(teachers)} frames" in result.stdout
    assert f"hold {20 * len(found)} more" in result.stdout
    assert "had no takeover, and so have no clip (1): 2" in result.stderr
    assert "without a clip" not in result.stderr
    split = json.loads((folder / "data/splits/bench2drive_base_train_val_split.json").read_text())
    assert sorted(split.values()) == [[], [f"v1/{clip.name}" for clip in found]]


@pytest.mark.slow
def test_no_output_takes_the_drives_for_those_of_the_teacher_or_the_student(collected, tmp_path):
    run = collected[0] / "data/run"
    neither = "this is the result of neither"
    assert neither in " ".join(succeeds("score", run).split())
    explained = " ".join(succeeds("explain", run / "RouteScenario_1_rep0").split())
    assert "driven by student.py with teacher expert" in explained
    assert neither in explained
    for row in api.score(run).rows():
        assert row["agent"] == "student.py with teacher expert"
        assert "student and teacher" in row["marks"]


@pytest.mark.slow
def test_only_the_same_student_resumes_unless_the_change_is_accepted(collected, tmp_path):
    folder = shutil.copytree(collected[0], tmp_path / "moved")
    again = collected[1]
    plain = again[: again.index("--student")]
    assert "different collection" in refusal(*plain, cwd=folder)
    assert "student (student.py, not blind)" in refusal(*plain, "--student", "blind", cwd=folder)
    for name, named in ("habits.py", "student's module habits"), ("weights.txt", "student's file <agent-config>"):
        text = (folder / name).read_text()
        (folder / name).write_text(f"{text} ")
        assert f"different {named}" in refusal(*again, cwd=folder)
        (folder / name).write_text(text)
    (folder / "weights.txt").write_text("second")
    succeeds(*again, "--accept-change", "renamed a key", cwd=folder)
    succeeds(*again, cwd=folder)
    assert "accepted change: renamed a key" in api.score(folder / "data/run").rows()[0]["marks"]


@pytest.mark.slow
def test_python_finishes_moving_the_clips_of_a_killed_command(collected, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(collected[0], tmp_path / "killed"))
    last = clips(Path("data"))[-1]
    (pending := Path("data/run/RouteScenario_1_rep0/attempt_001/clip")).mkdir()
    last.rename(pending / last.name)
    student = {"student": Path("student.py"), "student_config": "weights.txt", "student_python": PYTHON[1]}
    result = api.collect("routes.xml", out="data", embedded=True, sensors="radar", **student)
    assert files(Path("data/v1")) == files(collected[0] / "data/v1")
    assert not pending.exists()
    *takeovers, alone = sorted(result.clips, key=lambda clip: clip.route)
    assert [(clip.folder, clip.takeover_reason, clip.frames, clip.frames_before) for clip in takeovers] == [
        (clip.absolute(), "no progress", len(annotations(clip)), 20) for clip in clips(Path("data"))
    ]
    assert (alone.route, alone.folder, alone.had_no_takeover) == ("2", None, True)


@pytest.mark.slow
def test_a_students_crash_is_named_gives_no_clip_and_is_followed_by_another_try(tmp_path):
    route_file(tmp_path, (1, ROAD))
    student = student_in(tmp_path, f"assert tick < 110 or os.environ['REPETITION'] == '1', 'lost'\n{STALLS}")
    options = "--sensors", "none", "--keep", "all", "--tick-cap", 120
    succeeds(*command("routes.xml", "data", *options, *student), cwd=tmp_path)
    (end,) = ends(tmp_path / "data/run")
    assert (end.reason.value, end.cause) == ("agent_crashed", "AssertionError: lost (in the student)")
    attempt = tmp_path / "data/run/RouteScenario_1_rep0/attempt_001"
    assert "set up" in (attempt / "student/agent.log").read_text()
    assert list(read_records(attempt / "ticks.jsonl"))[-1].detail.driver == "teacher"
    assert [clip.name.split("_")[4:] for clip in clips(tmp_path / "data")] == [["Rep1", "Takeover1"]]


@pytest.mark.slow
def test_two_leaderboard_agents_share_a_drive_among_a_checkouts_scenarios(tmp_path, monkeypatch):
    monkeypatch.setenv("CARLA_ROOT", str(CHECKOUT.parent / "carla_root"))
    monkeypatch.chdir(tmp_path)
    routes = route_file(tmp_path, (1, ROAD))
    gust = f"<scenarios>{scenario('gust', 'Gust', 45)}</scenarios></route>"
    routes.write_text(routes.read_text().replace("</route>", gust))
    teacher = "--agent", GPS_AGENT, "--agent-config", "teaching", *PYTHON
    options = "--sensors", "none", "--keep", "all", "--tick-cap", 140, "--bench2drive", CHECKOUT
    on_loopback_only(*TACHOGRAPH, *command(routes, "data", *options, *teacher, *student_in(tmp_path)))
    (clip,) = clips(tmp_path / "data")
    assert {frame["teacher_control"]["brake"] for frame in annotations(clip / "before")} == {0}
    assert annotations(clip)[-1]["speed"] > 1
    teachers, students = notes_of_both(tmp_path / "data")
    assert [notes["config"].split("+")[0] for notes in (teachers, students)] == ["teaching", "weights.txt"]
    assert len(teachers["steps"]) == 140


@pytest.mark.slow
def test_two_privileged_agents_both_learn_of_a_hazard(tmp_path):
    agents = "--agent", GPS_AGENT, *PYTHON, "--student", GPS_AGENT, *STUDENTS_PYTHON
    options = "--routes-subset", 1, "--sensors", "none", "--tries", 1, "--tick-cap", 20
    succeeds(*command(DEMO_ROUTES, tmp_path, *agents, *options))
    teachers, students = notes_of_both(tmp_path)
    assert teachers["hazards"] == students["hazards"]
    assert [kind for kind, _ in students["hazards"]] == ["ParkedObstacle"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"student": "absent.py"}, "--student absent.py: no such agent file"),
        ({"student": "novice"}, "--student novice: not an agent"),
        ({"student": GPS_AGENT, "student_python": "absent"}, "--student-python absent: not a program"),
        ({"student": "blind", "student_config": "a"}, "--student-config goes with a --student's .py file"),
        ({"student": "blind", "agent": GPS_AGENT, "video": "front"}, "--video front: blind has no camera"),
        ({"student": "blind", "no_save_path": True}, "--no-save-path goes with an agent's or a student's"),
    ],
)
def test_a_wrong_option_of_the_student_is_refused_under_its_own_name(options, message):
    with pytest.raises(ConfigError, match=message):
        CollectConfig(routes="routes.xml", out="data", embedded=True, **options)


def test_the_students_cameras_are_filmed_and_neither_gets_the_others_options():
    options = {"student": GPS_AGENT, "student_track": "MAP", "video": ("all", "chase"), "no_save_path": True}
    config = CollectConfig(routes="routes.xml", out="data", embedded=True, **options)
    student = config.student_options
    assert (config.agent_file, config.track, config.videos) == (None, "SENSORS", ("chase",))
    assert (student.agent_file, student.track, student.videos) == (GPS_AGENT, "MAP", ("all", "chase"))
    assert student.no_save_path
