import pytest

from executor.collect.actions import nearest_action
from executor.collect.route_points import PointQueue, RoutePoint
from executor.collect.zoo_types import KNOWN, zoo_type
from recorder import Control
from simulator.world.editions import UE4, UE5


@pytest.mark.parametrize(
    ("control", "action"),
    [
        ({"brake": 0.4, "steer": 0.5}, 0),
        ({"throttle": 0.75}, 5),
        ({"throttle": 0.7, "steer": -0.5}, 1),
        ({"throttle": 0.3, "steer": 0.68}, 20),
        ({}, 15),
        ({"steer": -1}, 21),
        ({"throttle": 1}, 25),
        ({"steer": 0.6}, 28),
        ({"throttle": 0.3, "steer": 0.5, "reverse": True}, 38),
    ],
)
def test_a_control_gets_the_nearest_action(control, action):
    assert nearest_action(Control(**control)) == action


def test_a_queue_gives_the_point_after_the_furthest_one_that_is_close_and_keeps_its_last():
    queue = PointQueue([RoutePoint(x, 0, 4) for x in range(20)], 4, 50)
    assert [queue.step(x, 0).x for x in (0.5, 0.5, 6.5, 17.5, 19)] == [5, 5, 11, 15, 16]
    assert [queue.step(19, 0).x for _ in range(5)][-1] == 19


@pytest.mark.parametrize("edition", [UE4, UE5])
def test_every_vehicle_and_walker_gets_a_type_that_the_zoo_knows_of_its_own_kind(edition):
    for name, blueprint in edition.blueprints.items():
        if name.startswith(("vehicle.", "walker.")):
            known = zoo_type(name, {key: attribute.value for key, attribute in blueprint.attributes.items()})
            assert known in KNOWN and UE4.blueprints[known].tag == blueprint.tag
    assert zoo_type("traffic.speed_limit.55", {}) == "traffic.speed_limit.50"
