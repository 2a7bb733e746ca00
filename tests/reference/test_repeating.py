"""These need TACHOGRAPH_BENCH2DRIVE, CARLA's agents package under CARLA_ROOT, and the bench2drive extra."""

import os

import pytest

from tests.reference.data import need
from tests.support.agents import PYTHON, SAMPLES
from tests.support.commands import TACHOGRAPH
from tests.support.hosts import on_loopback_only
from tests.support.replaying import drive_again_with_checkout, first_difference, recorded_drive
from tests.support.runs import run

CHECKOUT = os.environ.get("TACHOGRAPH_BENCH2DRIVE")
ROUTES = {"24211": "DynamicObjectCrossing", "24784": "ControlLoss", "26950": "OppositeVehicleRunningRedLight"}
pytestmark = [
    pytest.mark.checkout,
    pytest.mark.skipif(not CHECKOUT, reason="TACHOGRAPH_BENCH2DRIVE names no Bench2Drive checkout"),
]


@pytest.fixture(scope="module")
def recorded_run(tmp_path_factory):
    """One server drives all the routes. So the later ones have other frame numbers and actor ids than their repeats."""
    out = tmp_path_factory.mktemp("run")
    options = "--maps", need("maps"), "--bench2drive", CHECKOUT, "--routes-subset", ",".join(ROUTES), "--workers", 1
    command = run(need("routes/bench2drive220.xml"), out, *options, *PYTHON, agent=SAMPLES / "gps_agent.py")
    on_loopback_only(*TACHOGRAPH, *command)
    return out


@pytest.mark.parametrize("route", ROUTES, ids=ROUTES.values())
def test_a_leaderboard_agents_attempt_is_driven_again_from_its_folder_alone(recorded_run, route):
    attempt = recorded_run / f"RouteScenario_{route}_rep0/attempt_001"
    ticks, actors = recorded_drive(attempt)
    assert "triggered" in [event["event"] for tick in ticks for event in tick["scenario_events"]]
    assert any(actor["role"] == "background" and actor["speed"] > 1 for around in actors for actor in around)
    repeated = drive_again_with_checkout(attempt, CHECKOUT, "--maps", need("maps"))
    assert first_difference((ticks, actors), repeated) is None
