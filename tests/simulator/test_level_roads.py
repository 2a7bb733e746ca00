"""The survey of level roads must say what a search of the map would."""

import random

import carla

from simulator.maps import BUNDLED_TOWN, MapLibrary
from simulator.world.level_roads import LevelRoads
from simulator.world.town import load_town


def test_the_ground_is_the_same_with_and_without_the_survey():
    town = load_town(MapLibrary().find(BUNDLED_TOWN))
    road_map = carla.Map(BUNDLED_TOWN, town.opendrive)
    level_roads = LevelRoads(road_map)
    rng = random.Random(0)
    surveyed = []
    grounds = []
    for waypoint in road_map.generate_waypoints(0.5):
        centre = waypoint.transform.location
        reach = rng.choice((0.3, 4.0))
        point = [part + rng.uniform(-reach, reach) for part in (centre.x, centre.y, centre.z)]
        ground = town.searched_ground(*point, 30.0)
        assert town.ground(*point, 30.0) == ground
        surveyed.append(level_roads.height_at(*point) is not None)
        grounds.append(ground)
    assert sum(surveyed) > len(surveyed) / 5
    assert any(ground.is_sidewalk for ground in grounds)
    assert any(ground.slope for ground in grounds)
