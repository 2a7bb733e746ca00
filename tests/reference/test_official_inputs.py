"""One recording agent drives under the official evaluator and under us. Both must give it the same.

These need TACHOGRAPH_BENCH2DRIVE, CARLA's agents package under CARLA_ROOT, and what `official_evaluator.py` names.
"""

import os
import pickle
import re
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from executor.sensors.sensor_rules import GNSS_NOISE
from tests.reference.data import need
from tests.reference.official_evaluator import PYTHON, evaluate
from tests.support.commands import TACHOGRAPH
from tests.support.engine import OTHER_ENGINE
from tests.support.hosts import on_loopback_only
from tests.support.runs import run

CHECKOUT = os.environ.get("TACHOGRAPH_BENCH2DRIVE")
pytestmark = [
    pytest.mark.checkout,
    pytest.mark.skipif(not CHECKOUT, reason="TACHOGRAPH_BENCH2DRIVE names no Bench2Drive checkout"),
]

AGENT = Path(__file__).with_name("recording_agent.py").absolute()
ROUTE, TICKS = 24211, 60


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """What the agent recorded under us, and under the official evaluator."""
    scratch = tmp_path_factory.mktemp("inputs")
    routes, maps = need("routes/bench2drive220.xml").absolute(), need("maps").absolute()
    ours, official = scratch / "ours.pickle", scratch / "official.pickle"
    shared = {"routes-subset": ROUTE, "agent-config": "a+b", "track": "MAP"}
    options = *(f"--{name}={value}" for name, value in shared.items()), "--maps", maps, "--tick-cap", TICKS
    command = run(routes, scratch / "run", *options, "--agent-python", PYTHON, agent=AGENT)
    on_loopback_only("env", f"RECORDING={ours}", f"RECORDED_TICKS={TICKS}", *TACHOGRAPH, *command)
    variables = {"RECORDING": official, "RECORDED_TICKS": TICKS}
    options = shared | {"routes": routes, "agent": AGENT, "host": "127.0.0.1"}
    evaluate(Path(CHECKOUT).absolute(), maps, scratch, variables, options)
    recordings = [pickle.loads(file.read_bytes()) for file in (ours, official)]
    assert [len(each["steps"]) for each in recordings] == [TICKS, TICKS]
    return recordings


def assert_same(ours, official, where="", within=0.0):
    assert type(ours) is type(official), where
    if isinstance(ours, dict):
        assert ours.keys() == official.keys(), where
        for key in ours:
            assert_same(ours[key], official[key], f"{where}/{key}", within)
    elif isinstance(ours, list | tuple):
        for index, pair in enumerate(zip(ours, official, strict=True)):
            assert_same(*pair, f"{where}/{index}", within)
    elif isinstance(ours, np.ndarray):
        np.testing.assert_array_equal(ours, official, where, strict=True)
    elif isinstance(ours, float):
        assert abs(ours - official) <= within, where
    else:
        assert ours == official, where


def readings(recording, sensor):
    return [step["input_data"][sensor][1] for step in recording["steps"] if sensor in step["input_data"]]


def test_the_life_cycle_and_its_arguments(both):
    def calls(recording):
        """Without the port's number, and the date at the end of the save name."""
        (host, port, debug), named = recording["constructor"]
        (config,), named_in_setup = recording["setup"]
        config = re.sub(r"(_\d\d){5}$", "_DATE", config)
        return recording["calls"], host, type(port), debug, named, config, named_in_setup, recording["destroy"]

    assert_same(*map(calls, both))


@pytest.mark.parametrize("which", ["plans", "kept_plans"])
def test_the_plans(both, which):
    assert_same(*(each[which] for each in both), within=1e-12)  # a tenth of a micrometre, in degrees


def test_the_sensors_attributes(both):
    assert len(both[0]["attributes"]) == 4
    assert_same(*(each["attributes"] for each in both))


@pytest.mark.parametrize(
    ("name", "within"), [("timestamp", 0), ("metric_info", 0), ("layouts", 0), ("provider_speed", 1e-12)]
)
def test_what_comes_with_each_tick(both, name, within):
    assert_same(*([step[name] for step in each["steps"]] for each in both), within=within)


def test_each_reading_is_a_pair_with_its_ticks_frame(both):
    def form(step):
        """The official evaluator does not wait for the map, so it is absent on some ticks."""
        pairs = {name: pair for name, pair in step["input_data"].items() if name != "map"}
        return type(step["input_data"]), {name: (type(pair), pair[0] - step["frame"]) for name, pair in pairs.items()}

    assert_same(*([form(step) for step in each["steps"]] for each in both))


@pytest.mark.parametrize("sensor", ["imu", "speedometer"])
def test_sensors_that_read_exactly_the_same(both, sensor):
    assert readings(both[0], "speedometer")[-1]["speed"] > 5
    assert_same(*(readings(each, sensor) for each in both))


def test_images_are_of_the_same_tick_and_differ_only_where_the_other_traffic_does(both):
    ours, official = (readings(each, "camera") for each in both)
    assert_same(*([np.zeros_like(image) for image in each] for each in (ours, official)))
    unequal = np.array([[(image != other).any(axis=2).mean() for other in official] for image in ours])
    assert unequal.diagonal().max() < 0.1
    assert unequal.argmin(axis=1)[-15:].tolist() == list(range(TICKS - 15, TICKS))


def test_the_map(both):
    assert_same(*(readings(each, "map")[0] for each in both))


@pytest.mark.parametrize(("sensor", "least_share"), [("lidar", 0.45), ("radar", 0.8)])
def test_point_clouds_share_their_points(both, sensor, least_share):
    """Each lidar drops 45% of its points at random, and other traffic differs between the two drives."""
    for ours, official in zip(*(readings(each, sensor) for each in both), strict=True):
        assert_same(ours[:0], official[:0])
        assert len(ours) == pytest.approx(len(official), rel=0.1)
        assert len(set(map(bytes, ours)) & set(map(bytes, official))) > least_share * len(official)


def test_gnss_has_the_same_form(both):
    assert_same(*([np.zeros_like(reading) for reading in readings(each, "gnss")] for each in both))


@pytest.mark.skipif(version("carla") != "0.9.15", reason=f"{OTHER_ENGINE}: later servers mirror their GNSS")
def test_gnss_differs_by_two_draws_of_the_official_noise(both):
    difference = np.subtract(*(readings(each, "gnss") for each in both)) / (np.sqrt(2) * GNSS_NOISE)
    assert np.abs(difference.mean(axis=0)).max() < 5 / np.sqrt(TICKS)
    assert difference.std() == pytest.approx(1, abs=0.25)
