"""What goes on while a server boots. The tests of overlap wait for it, and time out if it does not happen."""

import os
import shlex
import sys

from tests.support.agents import PYTHON, SAMPLES
from tests.support.commands import succeeds, tachograph
from tests.support.runs import SHORT, reasons, route_file, run

SERVE = f'{shlex.quote(sys.executable)} -m tachograph serve "--port=${{3#*=}}"'


def drive(tmp_path, on_import, *options, routes=2, server=("--embedded",)):
    (agent := tmp_path / "agent.py").write_text(f"{(SAMPLES / 'gps_agent.py').read_text()}\n{on_import}\n")
    file = route_file(tmp_path, *((n, SHORT) for n in range(1, routes + 1)))
    options = *PYTHON, "--agent-dir", tmp_path, "--tick-cap=5", "--timeout=30", *options
    return run(file, tmp_path / "run", *options, agent=agent, server=server)


def test_the_agent_is_imported_once_for_a_route_and_while_its_server_boots(tmp_path):
    # The first server is for the checks, which import the agent too.
    waiting = "echo >> boots; while [ $(wc -l < boots) -gt $(($(wc -l < imports) + ($(wc -l < boots) == 1))) ]"
    (tmp_path / "CarlaUE4.sh").write_text(f"touch imports; {waiting}; do sleep 0.1; done\n{SERVE}")
    succeeds(*drive(tmp_path, 'print(file=open("imports", "a"), flush=True)', server=("--carla-root", tmp_path)))
    assert [(tmp_path / name).read_text() for name in ("boots", "imports")] == ["\n" * 3] * 2
    assert reasons(tmp_path / "run", 1) == reasons(tmp_path / "run", 2) == ["tick_cap"]


def test_an_attempt_whose_server_never_boots_leaves_nothing(tmp_path):
    (tmp_path / "CarlaUE4.sh").write_text(f"[ -e booted ] && exit 1; touch booted\n{SERVE}")
    result = tachograph(*drive(tmp_path, "", routes=1, server=("--carla-root", tmp_path)))
    assert (result.returncode, reasons(tmp_path / "run")) == (1, [])


def test_another_worker_plans_the_routes_while_the_first_checks_the_agent(tmp_path):
    plans = tmp_path / "cache"
    waiting = f"while not list(Path({str(plans)!r}).glob('plan*/*.tachograph')): time.sleep(0.1)"
    succeeds(*drive(tmp_path, waiting, "--workers=2"), env=os.environ | {"TACHOGRAPH_CACHE": str(plans)})
    assert reasons(tmp_path / "run", 1) == reasons(tmp_path / "run", 2) == ["tick_cap"]
