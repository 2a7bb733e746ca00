import itertools
import math
from pathlib import Path

import pytest

from recorder import InputError
from scenarios.lane_graph import LaneGraph, RoadOption
from scenarios.planner import Planner
from scenarios.polyline import Polyline
from simulator.maps import BUNDLED_TOWN, MapLibrary, read_map
from tests.support.driving import MID_BLOCK, make_route

OPENDRIVE = read_map(MapLibrary().find(BUNDLED_TOWN))


def plan(*keypoints, opendrive=OPENDRIVE):
    return Planner(opendrive).plan(make_route(keypoints))


def test_a_straight_route_has_a_point_every_metre_and_its_first_raised():
    points = plan(*MID_BLOCK).points
    assert [round(point.location[0], 3) for point in points] == list(range(40, 140))
    assert [point.location[2] for point in points[:2]] == [0.5, 0]


@pytest.mark.parametrize(
    ("start", "goal", "manoeuvre"),
    [
        ((1.75, 60, 0), (-60, -1.75, 0), RoadOption.LEFT),
        ((1.75, 60, 0), (60, 5.25, 0), RoadOption.RIGHT),
        ((1.75, 60, 0), (1.75, -60, 0), RoadOption.STRAIGHT),
        ((40, 5.25, 0), (140, 1.75, 0), RoadOption.CHANGELANELEFT),
        ((40, 1.75, 0), (140, 5.25, 0), RoadOption.CHANGELANERIGHT),
    ],
)
def test_each_manoeuvre_has_its_option(start, goal, manoeuvre):
    options = [option for option, _ in itertools.groupby(point.option for point in plan(start, goal).points)]
    assert [option for option in options if option != RoadOption.LANEFOLLOW] == [manoeuvre]


@pytest.mark.parametrize(
    ("goal", "problem"),
    [((140, -5.25, 0), "no lanes lead from"), ((140, 90, 0), "is the town right"), ((40.2, 5.25, 0), "too close")],
)
def test_an_impossible_route_is_refused(goal, problem):
    with pytest.raises(InputError, match=f"route 1 in Tachoville: .*{problem}"):
        plan((40, 5.25, 0), goal)


@pytest.mark.parametrize(("along", "number"), [((100, 40), 2), ((40, 120, 60, 140), 3)])
def test_a_keypoint_behind_the_one_before_is_refused_by_its_number(along, number):
    with pytest.raises(InputError, match=rf"keypoint {number}, \(.*\), lies 60 m behind the one before it"):
        plan(*((x, 5.25, 0) for x in along))


def test_a_ring_road_is_planned_along_its_length():
    ring = (Path(__file__).parent / "Ring.xodr").read_text()
    points = [point.location for point in plan((10.2, 1.2, 0), (85.6, -45, 0), opendrive=ring).points]
    assert Polyline(points).length == pytest.approx(90, abs=3)
    assert math.dist(points[-1], (85.6, -45, 0)) < 2


def test_a_plan_is_cached_for_its_map_and_keypoints(tmp_path, monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_CACHE", str(tmp_path))
    first, planner = plan(*MID_BLOCK), Planner(OPENDRIVE)
    assert planner.plan(make_route(MID_BLOCK)) == first
    assert "road_map" not in vars(planner)
    assert plan(*MID_BLOCK, opendrive=OPENDRIVE.replace('a="3.5"', 'a="3.6"')) != first


def test_progress_does_not_jump_where_a_path_passes_itself():
    path = Polyline([*((x, 0, 0) for x in range(51)), *((x, 4, 0) for x in range(50, -1, -1))])
    assert path.locate(10, 3, near=9) == (10, 3)
    assert path.locate(10, 3, near=90) == (94, 1)


def test_a_path_ignores_repeats_and_steps_back():
    assert Polyline([(0, 0, 0), (2, 0, 0), (2, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]).length == 3


def test_a_lanes_distances_are_carlas_own_to_the_last_bit():
    road_map = Planner(OPENDRIVE).road_map
    graph = LaneGraph(road_map)
    for waypoint in road_map.generate_waypoints(50.0):
        start, end = graph.lane_ends(waypoint)
        lane = graph.edges_from(start)[end]
        carlas = [each.transform.location.distance(waypoint.transform.location) for each in lane.waypoints]
        assert lane.distances_to(waypoint).tolist() == carlas
