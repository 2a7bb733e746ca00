"""The embedded server's lights and stop signs, against those recorded on real servers."""

import math

import carla
import pytest

from executor.agents.blind import Blind
from executor.agents.expert import Expert
from recorder.episode_spec import Keyframe, Route
from scenarios.stage.signals import survey_stop_sign
from scenarios.weather import DEFAULT_WEATHER
from tests.reference.data import need, table
from tests.support.clients import client_of
from tests.support.commands import embedded_server
from tests.support.driving import counts, drive_route, hold_still
from tests.support.engine import ue4_only

pytestmark = ue4_only


@pytest.fixture(scope="module")
def port():
    with embedded_server("--maps", need("maps")) as server:
        yield server.port


def load(port, town):
    client = client_of(port)
    hold_still(client)
    world = client.load_world(town, reset_settings=False)
    world.tick()
    return world


def widest_miss(ours, rows):
    """The greatest distance from a recorded place to the nearest of ours, of which there must be as many."""
    assert len(ours) == len(rows)
    places = [[float(row[f"{axis}_m"]) for axis in "xy"] for row in rows]
    return max((min(math.dist(place, own[:2]) for own in ours) for place in places), default=0.0)


@pytest.mark.parametrize("town", ["Town01", "Town03", "Town04_Opt", "Town05", "Town06", "Town07", "Town10HD"])
def test_stop_signs_have_their_triggers_where_the_real_ones_do(port, town):
    rows = table("unreal/signals/lane_points.tsv")
    rows = [row for row in rows if (row["town"], row["kind"]) == (town.removesuffix("_Opt"), "stop")]
    signs = map(survey_stop_sign, load(port, town).get_actors().filter("*traffic.stop*"))
    assert widest_miss([sign.centre for sign in signs], rows) < 0.3


@pytest.mark.parametrize(("kind", "within_m"), [("traffic.traffic_light", 0.3), ("traffic.stop", 1.5)])
def test_the_actors_of_town03_stand_where_the_real_ones_do(port, kind, within_m):
    rows = [row for row in table("unreal/signals/actors_Town03.tsv") if row["type"] == kind]
    places = [actor.get_location() for actor in load(port, "Town03").get_actors().filter(kind)]
    assert widest_miss([(place.x, place.y) for place in places], rows) < within_m


@pytest.mark.parametrize("town", ["Town01", "Town02", "Town03"])
def test_a_junctions_lights_take_their_turns_in_the_recorded_order(port, town):
    actors = {row["id"]: row for row in table(f"unreal/signals/actors_{town}.tsv")}
    greens = [row for row in table(f"unreal/signals/phases_{town}.tsv") if row["state"] == "green"]
    first_green = {row["id"]: round(float(row["t_s"])) for row in reversed(greens)}
    moments, lights = sorted({*first_green.values()}), load(port, town).get_actors().filter("traffic.traffic_light")
    for name, moment in first_green.items():
        place = carla.Location(float(actors[name]["x_m"]), float(actors[name]["y_m"]))
        light = min(lights, key=lambda each: each.get_location().distance_2d(place))
        assert light.get_pole_index() == moments.index(moment)


@pytest.mark.parametrize(("agent", "infractions"), [(Blind, {"stop_infraction": 1}), (Expert, {})])
def test_a_sign_that_is_not_in_opendrive_is_run_or_obeyed(port, tmp_path, agent, infractions):
    """Published runs on real servers were charged at this one."""
    keypoints = (290.0, -249.9, 0.0), (235.0, -249.6, 0.0)
    route = Route("1", "Town04", keypoints, (), (Keyframe(0, DEFAULT_WEATHER),), None)
    result = drive_route(port, tmp_path, route, agent)
    assert counts(result.bench2drive) == counts(result.core) == infractions
    assert result.bench2drive.score_route == 100
