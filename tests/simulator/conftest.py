import carla
import pytest

from tests.support.clients import client_of
from tests.support.driving import hold_still


@pytest.fixture
def client(port):
    return client_of(port)


@pytest.fixture
def world(client):
    hold_still(client)
    world = client.load_world("Tachoville", reset_settings=False)
    world.reset_all_traffic_lights()
    yield world
    client.get_world().apply_settings(carla.WorldSettings())
