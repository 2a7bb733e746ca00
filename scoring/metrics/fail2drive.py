"""Computes Fail2Drive's figures. Each of its 100 routes has a twin, whose hazard is unusual."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recorder import EndReason
from scoring.evaluation import by_route
from scoring.results import Result, driving_score_of
from scoring.rules.score import LANES, SPEED
from scoring.statistics.uncertainty import interval

_TWIN_ID_OFFSET = 1000
"""A twin's id is this much higher than that of its base route."""
OVERALL = "overall"
_CLASSES = {
    "Visual-lon": (*range(35, 40), *range(45, 50), *range(55, 60), *range(70, 85)),
    "Visual-lat": (*range(10), *range(15, 30)),
    "Behavior": (*range(10, 15), *range(30, 35), *range(85, 90), *range(95, 100)),
    "Robustness": (*range(40, 45), *range(50, 55), *range(60, 70), *range(90, 95)),
}
"""Fail2Drive sorts its base routes, by id, into these classes."""
_IDS = {str(base + shift) for base in range(100) for shift in (0, _TWIN_ID_OFFSET)}


@dataclass(frozen=True)
class Fail2DriveFigures:
    """Fail2Drive reports these three figures. Each is None if there is no drive to compute it from."""

    driving_score: float | None
    success_rate: float | None
    harmonic_mean: float | None


@dataclass(frozen=True)
class Generalisation:
    """This says how much a group of routes loses from the base routes to their twins."""

    base: Fail2DriveFigures
    generalization: Fail2DriveFigures
    change_percent: Fail2DriveFigures
    pairs: int
    """This many routes have results for both twins. The intervals are over these."""
    interval: tuple[float, float] | None
    """The 95 % interval is that of a twin's driving score minus its base route's, in points."""
    success_interval: tuple[float, float] | None


def is_fail2drive(ids: Sequence[str], results: Sequence[Result]) -> bool:
    """Returns whether these are Fail2Drive's routes. It takes a twin to tell, since other files also count from 0."""
    in_town13 = all(result.town in (None, "Town13") for result in results)
    return in_town13 and set(ids) <= _IDS and any(int(route) >= _TWIN_ID_OFFSET for route in ids)


def generalisation(results: Sequence[Result]) -> dict[str, Generalisation]:
    """Returns the figures overall and for each class.

    As in Fail2Drive's parser, they are over the drives present, with all seeds pooled.
    """
    driven = [result for result in results if not result.score.failed_by(EndReason.AGENT_SETUP_FAILED)]
    groups = {name: [r for r in driven if int(r.route) % _TWIN_ID_OFFSET in ids] for name, ids in _CLASSES.items()}
    return {
        name: _generalisation_of(group, name == OVERALL) for name, group in {OVERALL: driven, **groups}.items() if group
    }


def _success_percent(result: Result) -> float:
    """Returns 100 for a success by Fail2Drive's rule, which looks at neither the status, the speed nor the lanes."""
    return 0.0 if any(each.kind not in (SPEED, LANES) for each in result.score.faults) else 100.0


def _generalisation_of(results: Sequence[Result], is_rounded: bool) -> Generalisation:
    base = _figures([result for result in results if int(result.route) < _TWIN_ID_OFFSET], is_rounded)
    twins = _figures([result for result in results if int(result.route) >= _TWIN_ID_OFFSET], is_rounded)
    both = zip(vars(base).values(), vars(twins).values(), strict=True)
    change = Fail2DriveFigures(*(100 * new / old - 100 if old and new is not None else None for old, new in both))
    scores, successes = (_twin_differences(results, value) for value in (driving_score_of, _success_percent))
    return Generalisation(base, twins, change, len(scores), interval(scores), interval(successes))


def _figures(results: Sequence[Result], is_rounded: bool) -> Fail2DriveFigures:
    """Returns the three figures. The paper's main table rounds the first two before it takes their harmonic mean."""
    if not results:
        return Fail2DriveFigures(None, None, None)
    means = [statistics.fmean(map(value, results)) for value in (driving_score_of, _success_percent)]
    score, success = (round(mean, 1) for mean in means) if is_rounded else means
    return Fail2DriveFigures(score, success, float(statistics.harmonic_mean([score, success])))


def _twin_differences(results: Sequence[Result], value: Callable[[Result], float]) -> list[float]:
    """Returns the twin's mean of that figure less the base route's, for each route that has both."""
    means = {int(route): statistics.fmean(map(value, own)) for route, own in by_route(results).items()}
    return [
        means[route + _TWIN_ID_OFFSET] - means[route] for route in sorted(means) if route + _TWIN_ID_OFFSET in means
    ]
