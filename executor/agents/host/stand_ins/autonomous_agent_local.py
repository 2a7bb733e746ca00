"""The base class of carla_garage's agents, PDM-Lite among them."""

from __future__ import annotations

from typing import Any

import carla
from _tachograph_executor.agents.host.stand_ins import autonomous_agent
from leaderboard.autoagents.autonomous_agent import Track

__all__ = ["AutonomousAgent", "Track"]


class AutonomousAgent(autonomous_agent.AutonomousAgent):  # type: ignore[misc]
    """Takes carla_garage's arguments, and thins the plan to a point every 200 m."""

    _plan_spacing_m = 200

    def __init__(self, path_to_conf_file: Any = None, route_index: Any = None) -> None:
        super().__init__()

    def __call__(self, sensors: Any = None) -> carla.VehicleControl:
        return super().__call__(sensors)
