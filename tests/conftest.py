import os
import signal

import pytest

from tests.support.commands import embedded_server


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["TACHOGRAPH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def port():
    """Of an embedded server that the whole session shares. Every test loads its town afresh."""
    with embedded_server() as server:
        yield server.port


def pytest_sessionstart():
    """A shell's background job ignores SIGINT, and would pass that on to the commands that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
