"""How much a score changes when the same route is driven again."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Noise:
    """Standard deviations, in points of driving score, over the routes that were repeated."""

    per_route: float
    """The noise of one drive of one route: the root mean square of `by_route`."""
    overall: float
    """The noise of the mean over the routes, if the whole run were driven again."""
    between_routes: float | None
    """The spread of the routes' own means, with the noise taken out."""
    by_route: dict[str, float]


def rerun_noise(scores: Mapping[str, Sequence[float]]) -> Noise | None:
    """Estimates the noise from each route's scores. A route driven once counts as noisy as the average route."""
    by_route = {route: statistics.stdev(drives) for route, drives in scores.items() if len(drives) > 1}
    if not by_route:
        return None
    per_route = math.sqrt(statistics.fmean(spread**2 for spread in by_route.values()))
    of_means = [by_route.get(route, per_route) ** 2 / len(drives) for route, drives in scores.items()]
    between = None
    if len(scores) > 1:
        seen = statistics.variance(map(statistics.fmean, scores.values()))
        between = math.sqrt(max(seen - statistics.fmean(of_means), 0.0))
    return Noise(per_route, math.sqrt(sum(of_means)) / len(scores), between, by_route)
