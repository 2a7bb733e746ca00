import pytest

from tests.support.stories import route_with, tell


@pytest.fixture
def play(port, tmp_path):
    def play(name, parameters=None, **options):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        return tell(port, folder, route_with(name, **parameters or {}), **options)

    return play
