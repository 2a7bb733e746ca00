import pytest

from tests.support.agents import PYTHON, SAMPLES
from tests.support.runs import SHORT, route_file, run


@pytest.fixture(autouse=True)
def _no_carla_installation(monkeypatch):
    monkeypatch.delenv("CARLA_ROOT", raising=False)


@pytest.fixture
def drive(tmp_path, port):
    """The command that drives those routes with the sample agent, after any text that is added to its file."""

    def drive(*options, routes=((1, SHORT),), added=""):
        (agent := tmp_path / "team code" / "my_agent.py").parent.mkdir(exist_ok=True)
        agent.write_text((SAMPLES / "gps_agent.py").read_text() + added)
        routes = [(n, SHORT) for n in range(1, routes + 1)] if isinstance(routes, int) else routes
        options = *PYTHON, "--agent-dir", tmp_path, *options
        return run(route_file(tmp_path, *routes), tmp_path / "run", *options, agent=agent, port=port)

    return drive
