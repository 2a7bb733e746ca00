"""Rule sets, metrics and aggregates: pure functions of logs. Nothing here needs `carla`."""

from scoring.rule_sets import compute_route_score
from scoring.score import (
    PENALTY_PERC_DICT,
    PENALTY_VALUE_DICT,
    GlobalScores,
    Infraction,
    RouteScore,
    compute_global_scores,
)

__all__ = [
    "PENALTY_PERC_DICT",
    "PENALTY_VALUE_DICT",
    "GlobalScores",
    "Infraction",
    "RouteScore",
    "compute_global_scores",
    "compute_route_score",
]
