import math
import queue

import carla
import numpy as np
import pytest

from tests.support.driving import spawn


@pytest.fixture
def car(world):
    car = spawn(world, "vehicle.lincoln.mkz_2020", 40, 5.25)
    world.tick()
    return car


@pytest.fixture
def read(world, car):
    """Attaches a sensor, and gives its readings of the next frames."""
    sensors = []

    def read(kind, frames=1, yaw=0, z=2, **attributes):
        blueprint = world.get_blueprint_library().find(kind)
        for name, value in attributes.items():
            blueprint.set_attribute(name, str(value))
        mount = carla.Transform(carla.Location(z=z), carla.Rotation(yaw=yaw))
        sensors.append(world.spawn_actor(blueprint, mount, attach_to=car))
        arrivals = queue.Queue()
        sensors[-1].listen(arrivals.put)
        numbers = [world.tick() for _ in range(frames)]
        readings = [arrivals.get(timeout=20) for _ in numbers]
        assert [reading.frame for reading in readings] == numbers
        return readings

    yield read
    for sensor in sensors:
        sensor.stop()


def rows(reading):
    return np.frombuffer(reading.raw_data, np.float32).reshape(-1, 4)


def test_a_camera_gives_a_black_image_of_its_size_on_every_frame(read):
    *_, image = read("sensor.camera.rgb", frames=3, image_size_x=1600, image_size_y=900, fov=70)
    pixels = np.frombuffer(image.raw_data, np.uint8).reshape(900, 1600, 4)
    assert (image.fov, pixels[..., :3].max(), pixels[..., 3].min()) == (70, 0, 255)


def test_gnss_is_that_of_the_clients_release(world, car, read):
    car.set_location(carla.Location(400, 50))
    (fix,) = read("sensor.other.gnss")
    true = world.get_map().transform_to_geolocation(car.get_location())
    assert (fix.latitude, fix.longitude) == pytest.approx((true.latitude, true.longitude), abs=1e-7)
    assert fix.altitude == pytest.approx(2)


def test_the_imu_feels_gravity_acceleration_and_turning_in_its_own_frame(car, read):
    car.apply_control(carla.VehicleControl(throttle=1, steer=0.1))
    *_, imu = read("sensor.other.imu", frames=30, yaw=90)
    ahead = car.get_acceleration().dot(car.get_transform().get_forward_vector())
    assert ahead > 3
    assert (imu.accelerometer.y, imu.accelerometer.z) == pytest.approx((-ahead, 9.81), abs=0.01)
    assert imu.gyroscope.z == pytest.approx(math.radians(car.get_angular_velocity().z), abs=1e-4)
    assert imu.compass == pytest.approx(math.radians(car.get_transform().rotation.yaw + 180), abs=1e-4)


def test_lidar_sees_the_ground_and_a_box_in_two_half_turns(world, read):
    spawn(world, "vehicle.audi.tt", 50, 5.25)
    left, right = map(rows, read("sensor.lidar.ray_cast", frames=2, range=85, channels=64, points_per_second=600000))
    assert left[:, 1].max() <= 1e-3 and right[:, 1].min() >= -1e-3
    points = np.vstack([left, right])
    distance = np.linalg.norm(points[:, :3], axis=1)
    assert points[:, 3] == pytest.approx(np.exp(-0.004 * distance), abs=1e-4)
    above = points[points[:, 2] > -1.99]
    assert len(points) > 20000 and len(above) > 50 and distance.max() <= 85
    assert (above[:, 0].min(), np.abs(above[:, 1]).max()) == pytest.approx((10 - 2.091, 0.997), abs=0.05)
    assert points[:, 2].min() == pytest.approx(-2, abs=0.01)


def test_radar_gives_the_depth_and_speed_of_the_car_ahead(world, read):
    other = spawn(world, "vehicle.audi.tt", 60, 5.25)
    other.enable_constant_velocity(carla.Vector3D(5, 0, 0))
    (reading,) = read("sensor.other.radar", z=0.7, horizontal_fov=2, vertical_fov=2)
    assert len(rows(reading)) == 75
    assert rows(reading)[:, 0] == pytest.approx(5, abs=0.01)
    assert rows(reading)[:, 3] == pytest.approx(other.get_location().x - 2.091 - 40, abs=0.01)


def test_a_sensor_beyond_the_limits_is_refused(read):
    with pytest.raises(RuntimeError, match=r"image_size_x of sensor\.camera\.rgb must lie between 1 and 8192"):
        read("sensor.camera.rgb", image_size_x=10**6)


def test_a_point_is_projected_onto_the_ground_within_reach(world):
    assert world.ground_projection(carla.Location(40, 5, 1), 2).location == carla.Location(40, 5, 0)
    assert world.ground_projection(carla.Location(40, 5, 3), 2) is None


def test_the_physics_control_tells_the_wheelbase_and_the_lock(car):
    wheels = car.get_physics_control().wheels
    assert wheels[0].position.distance(wheels[2].position) == pytest.approx(286, abs=1)
    assert [round(wheel.max_steer_angle) for wheel in wheels] == [70, 70, 0, 0]
