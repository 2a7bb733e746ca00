"""CARLA's client downloads each town's files, and trusts any file that it finds in its cache."""

import os
import signal
import tempfile

import pytest

from executor.episode.session import Session
from executor.runner.cache_folders import cache_folder
from simulator.maps import BUNDLED_TOWN, MapLibrary, read_map
from tests.support.agents import PYTHON, SAMPLES, before
from tests.support.commands import started, succeeds, wait_until
from tests.support.runs import LONG, SHORT, reasons, route_file, run, wait_for_ticks

TOWN_FILE = f"{BUNDLED_TOWN}.xodr"
USES_ITS_CACHE = """
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider
assert CarlaDataProvider.get_client().get_required_files()
"""


@pytest.fixture
def temporary(tmp_path):
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp"


def test_a_run_needs_no_home_that_it_can_write_to_and_leaves_no_files(tmp_path, temporary, port):
    # Not even root can make a folder in a file.
    (tmp_path / "home").touch()
    environment = os.environ | {"HOME": str(tmp_path / "home"), "TMPDIR": str(temporary)}
    environment.pop("CARLA_CACHE_DIR", None)
    routes = route_file(tmp_path, (1, SHORT))
    agent = tmp_path / "agent.py"
    agent.write_text((SAMPLES / "gps_agent.py").read_text() + before("setup", USES_ITS_CACHE))
    succeeds(*run(routes, tmp_path / "run", *PYTHON, agent=agent, port=port), env=environment)
    assert reasons(tmp_path / "run") == ["goal"]
    assert list(temporary.iterdir()) == []


@pytest.mark.slow
def test_the_files_are_removed_when_the_supervisor_is_killed(tmp_path, temporary):
    command = run(route_file(tmp_path, (1, LONG)), tmp_path / "run")
    with started(*command, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        wait_for_ticks(tmp_path / "run")
        assert len(list(temporary.rglob(TOWN_FILE))) == 1
        process.send_signal(signal.SIGKILL)
        wait_until(lambda: not process.family())
    assert list(temporary.iterdir()) == []


def test_a_folder_that_a_killed_run_has_left_is_removed_and_one_in_use_is_not(temporary, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with cache_folder() as in_use:
        abandoned = in_use.with_name(f"{in_use.name}-abandoned")
        abandoned.mkdir()
        for folder in in_use, abandoned:
            os.utime(folder, (0, 0))
        with cache_folder() as new:
            assert set(temporary.iterdir()) == {in_use, new}
    assert list(temporary.iterdir()) == []


def test_a_town_is_downloaded_once_and_no_agent_inherits_anothers_files(port):
    with Session("127.0.0.1", port) as session:
        session.load(BUNDLED_TOWN)
        first = session.cache.folder_for_new_agent()
        (town,) = first.rglob(TOWN_FILE)
        assert town.read_text() == read_map(MapLibrary().find(BUNDLED_TOWN))
        downloaded_at = town.stat().st_mtime_ns
        (first / "cut-off.bin").touch()

        session.load(BUNDLED_TOWN)
        session.world.get_map()
        second = session.cache.folder_for_new_agent()
        assert not list(second.rglob("cut-off.bin"))
        assert [path.stat().st_mtime_ns for path in second.rglob(TOWN_FILE)] == [downloaded_at]
