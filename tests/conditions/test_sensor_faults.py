"""What an agent really receives under each fault: from an episode's own rig, and from that in an agent's process."""

import functools
import itertools
import json
from collections import defaultdict

import numpy as np
import pytest

import tachograph
from executor.config import ConditionOptions
from executor.episode.episode import Episode
from executor.episode.session import Session
from executor.sensors import slow_camera
from executor.sensors.faults import Faults
from executor.sensors.gnss import world_position
from recorder import Control
from recorder.episode_spec import EpisodeSpec
from recorder.video import read_frames
from scenarios.route_file import read_route_file
from tests.support.agents import PYTHON, SAMPLES
from tests.support.runs import route_file

pytestmark = pytest.mark.slow

ROAD = '<position x="40" y="5.25" z="0"/><position x="160" y="5.25" z="0"/>'
TICKS = 120
CONTROL = Control(throttle=0.5, steer=-0.015625)
"""The sample agent has this control too, so that every drive here goes alike."""
POSE = {"x": 0, "y": 0, "z": 2, "roll": 0, "pitch": 0, "yaw": 0}
CAMERAS = {"front": 0, "left": -60, "rear": 180}
SENSORS = [
    *(
        {"type": "sensor.camera.rgb", "id": name, "width": 96, "height": 64, "fov": 90, **POSE, "yaw": yaw}
        for name, yaw in CAMERAS.items()
    ),
    {"type": "sensor.other.gnss", "id": "gps", **POSE},
    {"type": "sensor.other.imu", "id": "compass", **POSE},
    {"type": "sensor.speedometer", "id": "speed"},
]
RAYS = [
    {"type": "sensor.lidar.ray_cast", "id": "top", **POSE},
    {"type": "sensor.other.radar", "id": "bumper", "horizontal_fov": 30, "vertical_fov": 30, **POSE},
]
DISTORTED = "occlusion=25%", "gnss=5m", "speedometer=0.5", "dead=rear"
DEAD = tuple(f"dead={kind}" for kind in ("camera", "lidar", "radar", "imu", "gnss", "speedometer"))
BLACK = 0, 0, 0, 255
both_rigs = pytest.mark.parametrize("rig", ["episode", "agent"])


def from_an_episode(port, routes, perturb, sensors=SENSORS, ticks=TICKS):
    conditions = ConditionOptions(routes=routes, traffic="none", perturb=perturb).conditions
    spec = EpisodeSpec(route=read_route_file(routes).routes[0], tick_cap=None, conditions=conditions)
    given = defaultdict(dict)
    with Session("127.0.0.1", port) as session, Episode(session, spec, sensors=sensors) as episode:
        observation = episode.reset()
        for tick in range(1, ticks + 1):
            for name, data in observation.sensors.items():
                given[name][tick] = np.array(data["speed"] if name == "speed" else data)
            observation = episode.step(CONTROL).observation
    return given


def from_an_agent(port, routes, perturb, sensors, ticks):
    out = routes.with_name(" ".join(("run", *perturb)))
    (rig := out.with_name("rig.json")).write_text(json.dumps(sensors))
    agent = {"agent": SAMPLES / "keeping_agent.py", "agent_config": str(rig), "agent_python": PYTHON[1]}
    options = {"traffic": "none", "perturb": perturb, "tick_cap": ticks, "save_inputs": True}
    assert not tachograph.run(routes, out=out, server=f"127.0.0.1:{port}", **agent, **options).without_result
    given = defaultdict(dict, attempt=out / "RouteScenario_1_rep0/attempt_001")
    with np.load(given["attempt"] / "agent/given.npz") as kept:
        for key, data in kept.items():
            tick, name = key.split()
            given[name][int(tick)] = data
    return given


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    return route_file(tmp_path_factory.mktemp("faults"), (1, ROAD))


@pytest.fixture(scope="module")
def received(port, routes):
    """Returns each sensor's data by tick, as that rig delivers it under those perturbations."""

    @functools.cache
    def received(rig, *perturb):
        sensors, ticks = (SENSORS + RAYS, 3) if perturb == DEAD else (SENSORS, TICKS)
        return (from_an_episode if rig == "episode" else from_an_agent)(port, routes, perturb, sensors, ticks)

    return received


@pytest.fixture(scope="module")
def true(received):
    return received("episode")


def ticks_shown(pictures, true_pictures):
    """Returns, for each tick from 40 on, the tick whose true picture was given. By then no two are alike."""
    ticks = {picture.tobytes(): tick for tick, picture in true_pictures.items() if tick >= 30}
    assert len(ticks) == TICKS - 29
    return {tick: ticks[picture.tobytes()] for tick, picture in pictures.items() if tick >= 40}


@both_rigs
def test_an_occluded_camera_has_a_black_quarter_that_moves(received, true, rig):
    corners = set()
    for name, tick in itertools.product(("front", "left"), range(1, TICKS + 1)):
        picture = received(rig, *DISTORTED)[name][tick]
        rows, columns = np.nonzero((picture != true[name][tick]).any(axis=2))
        expected = true[name][tick].copy()
        expected[rows.min() : rows.min() + 32, columns.min() : columns.min() + 48] = BLACK
        assert np.array_equal(picture, expected)
        corners.add((rows.min(), columns.min()))
    assert len(corners) > 1.5 * TICKS


@both_rigs
def test_the_gnss_errs_by_the_given_metres_on_each_horizontal_axis(received, true, rig):
    origin = list(true["gps"][1][:2])
    faulty, right = (
        np.array([[*world_position(*each[:2], origin), each[2]] for each in given["gps"].values()])
        for given in (received(rig, *DISTORTED), true)
    )
    errors = faulty - right
    assert errors.std(axis=0) == pytest.approx([5, 5, 0], abs=0.8)
    assert errors.mean(axis=0) == pytest.approx([0, 0, 0], abs=1.2)
    assert abs(np.corrcoef(errors[1:, 0], errors[:-1, 0])[0, 1]) < 0.25


def test_both_rigs_read_the_same_speed_but_for_the_last_bit(received, true):
    """As officially, the speed is a dot product in the reader's own numpy, whose releases round it differently."""
    np.testing.assert_array_max_ulp([*received("agent")["speed"].values()], [*true["speed"].values()], maxulp=1)


@both_rigs
def test_the_speedometer_shows_its_share_and_the_other_sensors_the_truth(received, true, rig):
    given = received(rig, *DISTORTED)
    assert true["speed"][TICKS] > 3
    assert [*given["speed"].values()] == [each / 2 for each in received(rig)["speed"].values()]
    assert np.array_equal([*given["compass"].values()], [*true["compass"].values()])


@both_rigs
def test_a_dead_sensor_gives_nothing_in_its_usual_shape(received, rig):
    assert (np.array([*received(rig, *DISTORTED)["rear"].values()]) == BLACK).all()
    given = received(rig, *DEAD)
    assert all((given[name][3] == np.full((64, 96, 4), BLACK)).all() for name in CAMERAS)
    assert [(given[name][3].shape, given[name][3].dtype) for name in ("top", "bumper")] == [((0, 4), np.float32)] * 2
    assert [given[name][3].tolist() for name in ("gps", "compass", "speed")] == [[0] * 3, [0] * 7, 0]


@both_rigs
def test_a_frozen_camera_repeats_its_last_picture_for_the_given_time(received, true, rig):
    freezes = []
    for name in CAMERAS:
        shown = ticks_shown(received(rig, "freeze=500ms")[name], true[name])
        for picture, ticks in itertools.groupby(shown, shown.get):
            ticks = list(ticks)
            if ticks != [picture]:
                assert ticks == list(range(max(picture, 40), min(picture + 10, TICKS) + 1))
                freezes.append(picture)
    assert len(freezes) == len(set(freezes)) > 0


def test_a_camera_freezes_about_every_five_seconds_however_seldom_it_is_asked():
    faults, seldom = (Faults({"freeze_ticks": 20}, seed=1) for _ in range(2))
    frozen = [faults.is_frozen(SENSORS[0], tick) for tick in range(100_000)]
    assert np.mean(frozen) == pytest.approx(20 / 120, abs=0.015)
    assert [seldom.is_frozen(SENSORS[0], tick) for tick in range(500, 100_000, 7)] == frozen[500::7]


@both_rigs
def test_a_slow_camera_has_a_new_picture_on_the_first_tick_of_each_period(received, true, rig):
    given = received(rig, "camera-every=4", "agent-every=2")
    turns = range(1, TICKS + 1, 2 if rig == "agent" else 1)
    assert list(given["front"]) == list(turns)
    for name in CAMERAS:
        assert ticks_shown(given[name], true[name]) == {tick: tick - (tick - 1) % 4 for tick in turns if tick >= 40}
    assert [*given["speed"].values()] == [received(rig)["speed"][tick] for tick in turns]


@pytest.mark.parametrize(("shortfall_s", "gaps"), [(0.002, {2, 3}), (-0.002, {3, 4})], ids=["early", "late"])
def test_a_picture_that_comes_early_or_late_is_not_lost(port, routes, true, monkeypatch, shortfall_s, gaps):
    monkeypatch.setattr(slow_camera, "_SHORTFALL_S", shortfall_s)
    monkeypatch.setattr(slow_camera, "_PATIENCE_S", 1)
    shown = ticks_shown(from_an_episode(port, routes, ["camera-every=3"], SENSORS[:1])["front"], true["front"])
    assert {later - earlier for earlier, later in itertools.pairwise(sorted(set(shown.values())))} == gaps
    assert {tick - picture for tick, picture in shown.items()} <= {0, 1, 2, 3}


def test_both_rigs_meet_the_same_faults(received):
    for perturb in DISTORTED, ("freeze=500ms",):
        episodes, agents = received("episode", *perturb), received("agent", *perturb)
        assert all(np.array_equal([*episodes[name].values()], [*agents[name].values()]) for name in CAMERAS)


@pytest.mark.parametrize("perturb", [DISTORTED, ("camera-every=4", "agent-every=2")])
def test_the_saved_inputs_and_the_video_show_what_the_agent_was_given(received, perturb):
    given = received("agent", *perturb)
    saved = tachograph.load_inputs(given["attempt"])
    assert saved.ticks == list(given["front"])
    for tick in saved.ticks[::9]:
        inputs = saved.at(tick).input_data
        assert all(np.array_equal(inputs[name][1], given[name][tick]) for name in (*CAMERAS, "gps"))
    filmed = dict(read_frames(given["attempt"] / "video-0-front.webm"))
    assert list(filmed) == list(range(1, TICKS + 1))
    for tick, picture in filmed.items():
        last = given["front"][max(each for each in saved.ticks if each <= tick)]
        assert abs(picture.astype(int) - last[..., 2::-1]).mean() < 8
