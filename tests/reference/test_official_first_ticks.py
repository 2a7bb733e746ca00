"""One agent watches the town under the official evaluator and under `--bench2drive`. Both must show it the same.

These need TACHOGRAPH_BENCH2DRIVE, CARLA's agents package under CARLA_ROOT, and what `official_evaluator.py` names.
"""

import itertools
import json
import os
from pathlib import Path

import pytest

from tests.reference.data import need
from tests.reference.official_evaluator import PYTHON, evaluate
from tests.support.commands import TACHOGRAPH
from tests.support.hosts import on_loopback_only
from tests.support.runs import run

CHECKOUT = os.environ.get("TACHOGRAPH_BENCH2DRIVE")
pytestmark = [
    pytest.mark.checkout,
    pytest.mark.skipif(not CHECKOUT, reason="TACHOGRAPH_BENCH2DRIVE names no Bench2Drive checkout"),
]

AGENT = Path(__file__).with_name("watching_agent.py").absolute()
ROUTE = 1711
"""This route is in Town12. Only that town and Town13 have parked cars."""
TICKS = 200
"""The first lights turn yellow within this many ticks."""
SEED = 7


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Returns the ticks that the agent recorded under us, and under the official evaluator."""
    scratch = tmp_path_factory.mktemp("first_ticks")
    routes = need("routes/bench2drive220.xml").absolute()
    maps = need("maps").absolute()
    ours = scratch / "ours.ticks.json"
    official = scratch / "official.ticks.json"

    options = "--routes-subset", ROUTE, "--seed", SEED, "--tick-cap", TICKS, "--maps", maps, "--bench2drive", CHECKOUT
    command = run(routes, scratch / "run", *options, "--agent-python", PYTHON, agent=AGENT)
    on_loopback_only("env", f"RECORDING={ours}", f"RECORDED_TICKS={TICKS}", *TACHOGRAPH, *command)

    variables = {"RECORDING": official, "RECORDED_TICKS": TICKS}
    options = {"routes": routes, "routes-subset": ROUTE, "traffic-manager-seed": SEED, "agent": AGENT}
    evaluate(Path(CHECKOUT).absolute(), maps, scratch, variables, options | {"host": "127.0.0.1"})

    recordings = [json.loads(file.read_text()) for file in (ours, official)]
    assert [len(each) for each in recordings] == [TICKS, TICKS]
    return recordings


def light_changes(ticks):
    """Lists each change of a light as its tick, the light's place and its new state."""
    return sorted(
        (number, light, state)
        for number, (before, now) in enumerate(itertools.pairwise(ticks), start=2)
        for light, state in now["lights"].items()
        if state != before["lights"][light]
    )


def test_the_lights_begin_in_the_same_state_and_phase(both):
    ours, official = both
    assert ours[0]["lights"] == official[0]["lights"]
    assert ours[0]["elapsed_s"] == official[0]["elapsed_s"] > 0


def test_the_lights_change_on_the_same_ticks(both):
    ours, official = map(light_changes, both)
    assert official
    assert ours == official


def test_the_same_cars_are_parked_once_the_official_thread_has_parked_them(both):
    """The agent has waited for that thread on tick 1."""
    ours, official = both
    assert len(official[1]["parked"]) > 50
    assert [tick["parked"] for tick in ours[1:]] == [tick["parked"] for tick in official[1:]]


def test_no_parked_car_appears_after_the_first_tick(both):
    ours, _ = both
    assert ours[0]["parked"] == ours[-1]["parked"]
