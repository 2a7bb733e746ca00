"""Measures how far apart an agent's base class leaves the points of the plan. Forks of the leaderboard differ."""

from __future__ import annotations

from typing import Any

from .plans import RoadOption, plans

_STEP_M = 0.25
_LENGTH_M = 1000


def plan_spacing_m(agent_class: type) -> float | None:
    """None without a base class from `leaderboard`, or if that cannot thin a plan before it is constructed."""
    base = next((each for each in agent_class.__mro__ if each.__module__.startswith("leaderboard.")), None)
    if base is None:
        return None
    straight = [
        {"location": (n * _STEP_M, 0.0, 0.0), "pitch": 0.0, "yaw": 0.0, "option": RoadOption.LANEFOLLOW.value}
        for n in range(int(_LENGTH_M / _STEP_M))
    ]
    try:
        probe: Any = object.__new__(base)
        probe.set_global_plan(*plans(straight, [0.0, 0.0]))
        first, second, _, *_ = (transform.location.x for transform, _ in probe._global_plan_world_coord)
    except Exception:
        return None
    # `downsample_route` needs one step to exceed the spacing, and keeps the point after that.
    return max(float(second - first) - 2 * _STEP_M, 0.0)
