import pytest

from tests.support.hosts import installation


@pytest.fixture
def carla_root(tmp_path):
    with installation(tmp_path / "CARLA 0.9") as made:
        yield made
