import os
import signal

import pytest

from tests.support.clients import client_of
from tests.support.commands import embedded_server
from tests.support.engine import OTHER_ENGINE

SLOW = (
    "tests/agents/test_failures.py",
    "tests/agents/test_identity.py",
    "tests/agents/test_leaderboard_agents.py::test_a_full_rig",
    "tests/agents/test_leaderboard_agents.py::test_an_agent_that_fails",
    "tests/agents/test_provider.py",
    "tests/cli/test_mishaps.py",
    "tests/cli/test_run.py",
    "tests/cli/test_week.py",
    "tests/collect/test_collect.py",
    "tests/executor/test_expert.py",
    "tests/official/",
    "tests/reference/",
    "tests/report/",
    "tests/runner/",
    "tests/scenarios/test_background.py",
    "tests/scenarios/test_generator.py",
    "tests/simulator/test_traffic_manager.py",
    "tests/test_fuzz.py",
)
"""How the ids of the tests begin that `make test` leaves to `make test-slow`."""


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["TACHOGRAPH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["CARLA_CACHE_DIR"] = str(tmp_path_factory.mktemp("carla"))


@pytest.fixture(scope="session", autouse=True)
def _sessions_use_held_clients():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("executor.episode.session.new_client", lambda _, port: client_of(port))
        yield


@pytest.fixture(scope="session")
def port():
    """Of an embedded server that the whole session shares. Tests load their town and leave it asynchronous."""
    with embedded_server() as server:
        yield server.port


def pytest_sessionstart():
    """A shell's background job ignores SIGINT, and would pass that on to the commands that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    text = "Fail a test that skips for want of data, a program or a checkout. It is the default in CI."
    parser.addoption("--no-skips", action="store_true", default=bool(os.environ.get("CI")), help=text)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("no_skips") and OTHER_ENGINE not in (reason := report.longrepr[2]):
        report.outcome, report.longrepr = "failed", f"{reason}, and with --no-skips that is a failure"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW):
            item.add_marker("slow")
