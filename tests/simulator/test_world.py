"""The world model, as the real client sees it."""

import itertools

import carla
import pytest

from tests.support.commands import wait_until
from tests.support.driving import light_near, spawn

CAR = "vehicle.lincoln.mkz_2020"


def run(world, seconds):
    for _ in range(round(seconds * 20)):
        world.tick()


def speed(actor):
    return actor.get_velocity().length()


def test_a_car_drops_onto_the_road_and_one_parked_underground_stays_there(world):
    car, hidden = spawn(world, CAR, 40, 5.25, 0.7), spawn(world, CAR, 40, 5.25, -100)
    hidden.set_simulate_physics(False)
    run(world, 0.5)
    assert (car.get_location().z, speed(car), hidden.get_location().z) == (0, 0, -100)


def test_throttle_and_brake_are_plausible(world):
    car = spawn(world, CAR, 30, 5.25)
    car.apply_control(carla.VehicleControl(throttle=1))
    run(world, 4)
    assert 50 < speed(car) * 3.6 < 70
    start, fast = car.get_location().x, speed(car)
    car.apply_control(carla.VehicleControl(brake=1))
    run(world, 3)
    assert speed(car) == 0
    assert 7 < fast**2 / (2 * (car.get_location().x - start)) < 10
    car.apply_control(carla.VehicleControl(throttle=0.5, reverse=True))
    run(world, 1)
    assert car.get_velocity().x < -1


def test_steering_right_turns_towards_positive_y_at_the_reported_rate(world):
    car = spawn(world, CAR, 30, 5.25)
    car.apply_control(carla.VehicleControl(throttle=0.6, steer=0.3))
    run(world, 2)
    yaw = car.get_transform().rotation.yaw
    world.tick()
    assert car.get_location().y > 5.5
    assert car.get_angular_velocity().z == pytest.approx((car.get_transform().rotation.yaw - yaw) * 20, abs=0.01)


def test_a_walker_walks(world):
    walker = spawn(world, "walker.pedestrian.0001", 40, 10, 1)
    walker.apply_control(carla.WalkerControl(carla.Vector3D(0, -1, 0), 2.0))
    run(world, 2)
    place = walker.get_location()
    assert (place.x, place.y, place.z) == pytest.approx((40, 6, 0.93), abs=1e-3)


@pytest.mark.parametrize(
    ("obstacle", "z"), [("static.prop.container", 0), ("walker.pedestrian.0001", 1), ("vehicle.audi.tt", 0)]
)
def test_a_contact_blocks_and_fires_on_every_frame(world, obstacle, z):
    car, other = spawn(world, CAR, 40, 5.25), spawn(world, obstacle, 45.5, 5.25, z)
    sensor = world.spawn_actor(world.get_blueprint_library().find("sensor.other.collision"), carla.Transform(), car)
    events = []
    sensor.listen(lambda event: events.append((event.frame, event.other_actor.id, event.normal_impulse.x)))
    car.apply_control(carla.VehicleControl(throttle=0.4))
    run(world, 10)
    last = world.tick()
    wait_until(lambda: events and events[-1][0] == last)
    sensor.stop()
    assert [(frame, actor) for frame, actor, _ in events[-40:]] == [(last - n, other.id) for n in range(39, -1, -1)]
    assert events[0][2] < -1000
    assert speed(car) < 0.01
    gap = other.get_location().x - other.bounding_box.extent.x - car.get_location().x - car.bounding_box.extent.x
    assert gap == pytest.approx(0, abs=0.011)


def test_boxes_are_oriented(world):
    spawn(world, CAR, 40, 0, yaw=45)
    spawn(world, CAR, 41.5, -1.5, yaw=45)
    world.tick()
    assert len(world.get_actors().filter("vehicle.*")) == 2
    with pytest.raises(RuntimeError, match="collision at spawn position"):
        spawn(world, CAR, 38, 2, yaw=-45)


def test_flat_debris_is_driven_over(world):
    car = spawn(world, CAR, 40, 5.25)
    spawn(world, "static.prop.dirtdebris01", 46, 5.25)
    car.apply_control(carla.VehicleControl(throttle=1))
    run(world, 3)
    assert car.get_location().x > 55


def test_the_controllers_of_a_junction_take_turns(world):
    avenue, street = light_near(world, -21, 3), light_near(world, 2, 21)
    states = []
    for _ in range(620):
        world.tick()
        states.append(f"{avenue.state} {street.state}")
    phases = [(state, round(len(list(ticks)) / 20)) for state, ticks in itertools.groupby(states)]
    expected = [("Green Red", 10), ("Yellow Red", 3), ("Red Red", 2), ("Red Green", 10), ("Red Yellow", 3)]
    assert phases == [*expected, ("Red Red", 2), ("Green Red", 1)]
    assert len(avenue.get_group_traffic_lights()) == 4
    assert sorted(waypoint.lane_id for waypoint in avenue.get_stop_waypoints()) == [-2, -1]


def test_a_duration_that_is_set_during_its_stage_is_reported_and_ends_that_stage(world):
    avenue, street = light_near(world, -21, 3), light_near(world, 2, 21)
    run(world, 0.5)
    avenue.set_green_time(1.0)
    run(world, 0.25)
    assert (str(avenue.state), avenue.get_green_time()) == ("Green", 1.0)
    assert (avenue.get_elapsed_time(), street.get_elapsed_time()) == (pytest.approx(0.75, abs=0.06), 0.0)
    run(world, 0.5)
    assert str(avenue.state) == "Yellow"


def test_a_vehicle_sees_a_light_only_inside_its_box(world):
    light = light_near(world, 2, 21)
    cars = [spawn(world, CAR, 1.75, y, yaw=-90) for y in (35, 22, 10)]
    world.tick()
    assert [str(car.get_traffic_light_state()) for car in cars] == ["Green", "Red", "Green"]
    assert [car.is_at_traffic_light() for car in cars] == [False, True, False]
    assert cars[1].get_traffic_light().id == light.id


def test_signs_set_the_speed_limit_and_hold_a_vehicle_for_two_seconds(world):
    passing, stopping = spawn(world, CAR, -310, 5.25), spawn(world, CAR, 241.75, 22, yaw=-90)
    passing.apply_control(carla.VehicleControl(throttle=1))
    run(world, 1)
    assert (passing.get_speed_limit(), str(stopping.get_traffic_light_state())) == (30, "Red")
    run(world, 3)
    assert (passing.get_speed_limit(), str(stopping.get_traffic_light_state())) == (50, "Green")
    assert len(world.get_actors().filter("traffic.stop")) == 2
