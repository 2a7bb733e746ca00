"""Rule sets, metrics and aggregates: pure functions of logs. Nothing here needs `carla`."""

from scoring.coefficients import PENALTY_PERC_DICT, PENALTY_VALUE_DICT
from scoring.core import compute_route_score
from scoring.score import Infraction, RouteScore
from scoring.summary import GlobalScores, compute_global_scores

__all__ = [
    "PENALTY_PERC_DICT",
    "PENALTY_VALUE_DICT",
    "GlobalScores",
    "Infraction",
    "RouteScore",
    "compute_global_scores",
    "compute_route_score",
]
