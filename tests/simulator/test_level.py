"""Slopes, sidewalks, scenery and props' boxes, as the real client sees them."""

import math

import carla
import pytest
from pytest import approx

from tests.support.commands import wait_until
from tests.support.driving import hill, spawn

CAR = "vehicle.lincoln.mkz_2020"


def run(world, ticks):
    for _ in range(ticks):
        world.tick()


@pytest.mark.parametrize(("pitch", "height", "steers"), [(0, 0.2 + 0.04 * 15 - 0.0147 * 20, False), (-2.29, 0, True)])
def test_a_constant_velocity_carries_a_level_car_off_a_falling_road(world, pitch, height, steers):
    x, y, z = hill(-300)
    car = spawn(world, CAR, x, y - 3.5, z + 0.2, pitch=pitch)
    car.enable_constant_velocity(carla.Vector3D(15, 0, 0))
    car.apply_control(carla.VehicleControl(steer=0.02))
    run(world, 20)
    pose = car.get_transform()
    assert pose.location.z - hill(pose.location.x)[2] == approx(height, abs=0.02)
    assert (pose.rotation.yaw > 1) == steers


def test_a_sidewalk_is_higher_than_its_waypoints(world):
    with pytest.raises(RuntimeError, match="collision at spawn position"):
        spawn(world, CAR, 40, 10.75)
    car, walker = spawn(world, CAR, 40, 10.75, 0.2), spawn(world, "walker.pedestrian.0021", 50, 10.75, 1.4)
    run(world, 10)
    assert (car.get_location().z, walker.get_location().z) == approx((0.152, 0.152 + 0.93))


def test_a_spawn_is_refused_if_a_bumper_is_in_the_road_or_scenery_is_in_the_way(world):
    for place, pitch in (hill(-300, up=0.2), -12), (hill(-121, right=3, up=0.5), -2.29):
        with pytest.raises(RuntimeError, match="collision at spawn position"):
            spawn(world, CAR, *place, pitch=pitch)
    assert not world.get_actors().filter("static.car")


@pytest.mark.parametrize(
    ("place", "yaw", "other"), [(hill(-127, right=3, up=0.2), 0, "static.car"), ((40, 7, 0), 60, "static.sidewalk")]
)
def test_scenery_is_hit_under_id_0(world, place, yaw, other):
    car, events = spawn(world, CAR, *place, yaw=yaw), []
    sensor = world.spawn_actor(world.get_blueprint_library().find("sensor.other.collision"), carla.Transform(), car)
    sensor.listen(lambda event: events.append((event.other_actor.id, event.other_actor.type_id)))
    run(world, 5)
    car.enable_constant_velocity(carla.Vector3D(5, 0, 0))
    run(world, 20)
    wait_until(lambda: events)
    sensor.stop()
    assert set(events) == {(0, other)}


@pytest.mark.parametrize("yaw", [0, 40, 90])
def test_a_props_box_is_reported_along_the_worlds_axes(world, yaw):
    extent = spawn(world, "static.prop.trafficwarning", 40, 5.25, yaw=yaw).bounding_box.extent
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    assert (extent.x, extent.y) == approx((abs(1.187 * cos - 1.435 * sin), 1.187 * sin + 1.435 * cos), abs=1e-4)
