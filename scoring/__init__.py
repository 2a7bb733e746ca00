"""This package scores logs, and sums up and compares the scores. Nothing here needs `carla` or a server."""

import pkgutil

from scoring.rules.rule_sets import compute_route_score
from scoring.rules.score import (
    PENALTY_PERC_DICT,
    PENALTY_VALUE_DICT,
    GlobalScores,
    Infraction,
    RouteScore,
    compute_global_scores,
)

# The modules in a user's plain folder of this name stay importable beside ours.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "PENALTY_PERC_DICT",
    "PENALTY_VALUE_DICT",
    "GlobalScores",
    "Infraction",
    "RouteScore",
    "compute_global_scores",
    "compute_route_score",
]
