import carla
import pytest

from tests.support.driving import hold_still


@pytest.fixture
def client(port):
    client = carla.Client("127.0.0.1", port)
    client.set_timeout(20)
    return client


@pytest.fixture
def world(client):
    hold_still(client)
    world = client.load_world("Tachoville", reset_settings=False)
    world.reset_all_traffic_lights()
    yield world
    client.get_world().apply_settings(carla.WorldSettings())
