"""What a benchmark decides about an agent. The executor names it in the agent's environment."""

import os
from typing import NamedTuple

VARIABLE = "TACHOGRAPH_BENCHMARK"


class AgentRules(NamedTuple):
    plan_spacing_m: int
    sensor_radius_m: float


_BENCH2DRIVE, _LEADERBOARD = AgentRules(50, 100.0), AgentRules(200, 3.0)


def agent_rules() -> AgentRules:
    return _LEADERBOARD if os.environ.get(VARIABLE, "").startswith("leaderboard") else _BENCH2DRIVE
