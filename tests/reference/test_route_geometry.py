import json

import pytest

from scenarios.planner import Planner
from scenarios.route_file import read_route_file
from scoring.metrics.abilities import junction_threshold
from scoring.rules.bench2drive.route import RouteLine
from simulator.maps import read_map
from tests.reference.data import each, need, table


@pytest.mark.parametrize("town", each("maps/*.xodr.gz"))
def test_plans_are_the_official_ones(town):
    official = {row["route_id"]: row for row in table("results/route-geometry.tsv")}
    routes = read_route_file(need("routes/bench2drive220.xml")).routes
    planner = Planner(read_map(town))
    for route in (route for route in routes if town.name == f"{route.town}.xodr.gz"):
        plan, row = planner.plan(route), official[route.id]
        assert RouteLine(plan).length == pytest.approx(float(row["route_length_m"]), abs=0.002), route.id
        assert len(plan.points) == int(row["dense_points"]), route.id
        if row["traffic_signs_threshold"]:
            assert junction_threshold(plan) == pytest.approx(float(row["traffic_signs_threshold"]), abs=1e-6)


def test_weather_ids_are_the_official_ones():
    records = json.loads(need("results/tfpp/merged.json").read_text())["_checkpoint"]["records"]
    need("routes/weather.xml")
    ours = {
        f"RouteScenario_{r.id}_rep0": r.weather_id for r in read_route_file(need("routes/bench2drive220.xml")).routes
    }
    assert ours == {record["route_id"]: record["weather_id"] for record in records}
