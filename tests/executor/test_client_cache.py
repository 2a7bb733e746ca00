"""CARLA's client downloads each town's files, and trusts any file that it finds in its cache."""

import os
import signal

import pytest

from executor.episode.session import Session
from simulator.maps import BUNDLED_TOWN, MapLibrary, read_map
from tests.support.agents import PYTHON, SAMPLES
from tests.support.commands import started, succeeds, wait_until
from tests.support.runs import LONG, SHORT, reasons, route_file, run, wait_for_ticks

TOWN_FILE = f"{BUNDLED_TOWN}.xodr"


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
    succeeds(*run(routes, tmp_path / "run", *PYTHON, agent=SAMPLES / "gps_agent.py", port=port), env=environment)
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
