"""TACHOGRAPH_AGENT_PYTHON may name another interpreter for the agents, with only carla and numpy."""

import os
import sys
import textwrap
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "agents" / "samples"
PYTHON = "--agent-python", os.environ.get("TACHOGRAPH_AGENT_PYTHON", sys.executable)


def before(method, code):
    """Text for the sample agent's file, which makes it run that code first in each call of the method.

    The code can use `self`, the id of the `route`, and the number of the `tick`.
    """
    return f"""
def _wrap(original):
    def wrapped(self, *arguments):
        route, tick = os.environ["BENCHMARK_ROUTE_ID"], round(GameTime.get_time() * 20)
{textwrap.indent(textwrap.dedent(code), " " * 8)}
        return original(self, *arguments)
    return wrapped
GpsAgent.{method} = _wrap(GpsAgent.{method})
"""


def slow_agent(folder):
    """For a test that must look at a drive while it lasts. On a long route, this agent takes minutes."""
    (path := folder / "slow_agent.py").write_text(
        (SAMPLES / "gps_agent.py").read_text() + before("run_step", "time.sleep(0.1)")
    )
    return path
