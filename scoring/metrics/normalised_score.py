"""carla_garage's normalised score counts infractions per kilometre, so that long routes can be told apart."""

import math

from scoring.results import Result
from scoring.rules.rule_sets import LEADERBOARD_2_0
from scoring.rules.score import LANES, SPEED

_FACTOR_SCALE = 0.2
"""carla_garage multiplies an infraction's factor by this, and raises the product to the power of 1 / km."""


def normalised_penalty(result: Result) -> float:
    """Returns a drive's normalised penalty, from 0 to 1. It always uses the factors of Leaderboard 2.0."""
    km = (result.route_length_m or 0.0) / 1000 * result.score.score_route / 100
    penalty = 1.0
    for each in result.score.faults:
        factor = LEADERBOARD_2_0.priced(each).factor
        if each.kind in (LANES, SPEED):
            penalty *= factor
        elif km and LEADERBOARD_2_0.coefficient_of.get(each.kind):
            penalty *= math.pow(_FACTOR_SCALE * factor, 1 / km)
    return penalty
