"""What a benchmark decides about an agent. The executor names it in the agent's environment."""

import os
from typing import NamedTuple

VARIABLE = "TACHOGRAPH_BENCHMARK"
"""The environment variable that names the benchmark."""


class AgentRules(NamedTuple):
    """How far apart the points of an agent's plan are, and how far from the ego its sensors may be."""

    plan_spacing_m: int
    sensor_radius_m: float


_BENCH2DRIVE = AgentRules(plan_spacing_m=50, sensor_radius_m=100.0)
_LEADERBOARD = AgentRules(plan_spacing_m=200, sensor_radius_m=3.0)


def agent_rules() -> AgentRules:
    """Returns the rules of the benchmark that the environment names, which by default is Bench2Drive."""
    return _LEADERBOARD if os.environ.get(VARIABLE, "").startswith("leaderboard") else _BENCH2DRIVE
