import pytest

from tachograph.commands.demo import ROUTES
from tests.support.commands import succeeds
from tests.support.runs import run


@pytest.fixture(scope="package")
def source(tmp_path_factory, port):
    """A run in which `blind` drives into a parked car on route 1, and into a walker on route 3."""
    out = tmp_path_factory.mktemp("source") / "blind run"
    succeeds(*run(ROUTES, out, "--routes-subset", "1,3", "--tick-cap", 700, "--seed", 4, port=port))
    return out
