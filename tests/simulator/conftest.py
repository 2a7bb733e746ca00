import carla
import pytest


@pytest.fixture
def client(port):
    client = carla.Client("127.0.0.1", port)
    client.set_timeout(20)
    return client


@pytest.fixture
def world(client):
    world = client.load_world("Tachoville")
    world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
    world.reset_all_traffic_lights()
    yield world
    client.get_world().apply_settings(carla.WorldSettings())
