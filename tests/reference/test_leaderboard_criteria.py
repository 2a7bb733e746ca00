"""Drives that are scored both ways must get the records of the Leaderboard's own criteria and statistics.

TACHOGRAPH_LEADERBOARD_2_0 and TACHOGRAPH_LEADERBOARD_2_1 each name a folder with that branch of `leaderboard`, and
with `scenario_runner`'s branch `leaderboard-2.0`.
"""

import json
import os
from pathlib import Path

import carla
import pytest

from recorder.episode_spec import Route
from scenarios.generator.writing import route_xml
from scenarios.lane_graph import position
from scenarios.route_file import read_route_file
from scenarios.stage.lanes import follow
from scoring.rules.score import COEFFICIENT_OF
from simulator.maps import MapLibrary, read_map
from tests.reference.both_ways import counted_attempts, unequal_records
from tests.reference.data import need
from tests.support.commands import TACHOGRAPH
from tests.support.hosts import on_loopback_only

pytestmark = pytest.mark.checkout

ROUTES = (
    "24206,24211,24224,24240,24258,24294,24330,24340,24367,24757,24759,24781,24784,24785,24816,25300,25358,25378,"
    "25381,25863,26393,26396,26401,26944,26956,26966,26990,27494,27515"
)
VICES = "24757=creep,24340=stand,26956=stray,26966=stray,24784=sway,24759=sway,25358=slow,26396=slow"


def long_route():
    """Over a kilometre in Town07, which has stop signs."""
    road_map = carla.Map("Town07", read_map(MapLibrary(need("maps")).find("Town07")))
    lane = follow(road_map.get_waypoint(carla.Location(-100, 0)), 1200)
    return Route("1", "Town07", tuple(position(each) for each in lane[::5] if not each.is_junction), (), (), None)


@pytest.mark.parametrize("version", ["2.0", "2.1"])
def test_thirty_drives_with_every_infraction_get_the_official_records(tmp_path, version):
    if not (checkout := os.environ.get(variable := f"TACHOGRAPH_LEADERBOARD_{version.replace('.', '_')}")):
        pytest.skip(f"{variable} names no checkout")
    routes, run = tmp_path / "routes.xml", tmp_path / "run"
    routes.write_bytes(
        route_xml([*read_route_file(need("routes/bench2drive220.xml")).subset(ROUTES), long_route()], "")
    )
    agent = "--agent", Path(__file__).with_name("erring_agent.py"), "--agent-config", VICES
    official = "--benchmark", f"leaderboard-{version}", "--checkout", checkout, "--official-criteria"
    on_loopback_only(
        *TACHOGRAPH, "run", routes, "--embedded", "--maps", need("maps"), "--out", run, *agent, *official, timeout=3000
    )

    records = [json.loads((attempt / "official.json").read_text()) for attempt in counted_attempts(run).values()]
    assert len(records) == 30
    assert unequal_records(run) == {}
    assert {kind for record in records for kind, found in record["infractions"].items() if found} == set(COEFFICIENT_OF)
    assert max(record["meta"]["route_length"] * record["scores"]["score_route"] / 100 for record in records) > 1000
