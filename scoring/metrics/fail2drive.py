"""Fail2Drive's figures. Each of its 100 routes has a twin, with an id higher by 1000, whose hazard is unusual."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recorder import EndReason
from scoring.results import Result
from scoring.rules.score import LANES, SPEED
from scoring.statistics.uncertainty import interval

TWIN = 1000
OVERALL = "overall"
_CLASSES = {
    "Visual-lon": (*range(35, 40), *range(45, 50), *range(55, 60), *range(70, 85)),
    "Visual-lat": (*range(10), *range(15, 30)),
    "Behavior": (*range(10, 15), *range(30, 35), *range(85, 90), *range(95, 100)),
    "Robustness": (*range(40, 45), *range(50, 55), *range(60, 70), *range(90, 95)),
}
_IDS = {str(base + shift) for base in range(100) for shift in (0, TWIN)}


@dataclass(frozen=True)
class Figures:
    driving_score: float | None
    success_rate: float | None
    harmonic_mean: float | None


@dataclass(frozen=True)
class Generalisation:
    base: Figures
    generalization: Figures
    change_percent: Figures
    pairs: int
    """The routes that have results for both twins. The intervals are over these."""
    interval: tuple[float, float] | None
    """Of the twin's driving score minus the route's own, in points."""
    success_interval: tuple[float, float] | None


def is_fail2drive(ids: Sequence[str], results: Sequence[Result]) -> bool:
    """Other route files also number their routes from 0, so it takes a twin to tell."""
    in_town13 = all(result.town in (None, "Town13") for result in results)
    return in_town13 and set(ids) <= _IDS and any(int(route) >= TWIN for route in ids)


def generalisation(results: Sequence[Result]) -> dict[str, Generalisation]:
    """Overall and by class. As in Fail2Drive's parser, they are over the drives present, with all seeds pooled."""
    driven = [result for result in results if not result.score.failed_by(EndReason.AGENT_SETUP_FAILED)]
    groups = {name: [r for r in driven if int(r.route) % TWIN in ids] for name, ids in _CLASSES.items()}
    return {name: _of(group, name == OVERALL) for name, group in {OVERALL: driven, **groups}.items() if group}


def _score(result: Result) -> float:
    return result.score.score_composed


def _success(result: Result) -> float:
    """It looks at neither the status, the speed nor the lanes."""
    return 0.0 if any(each.kind not in (SPEED, LANES) for each in result.score.faults) else 100.0


def _of(results: Sequence[Result], is_rounded: bool) -> Generalisation:
    base, shifted = (_figures([r for r in results if (int(r.route) >= TWIN) == side], is_rounded) for side in (0, 1))
    both = zip(vars(base).values(), vars(shifted).values(), strict=True)
    change = Figures(*(100 * new / old - 100 if old and new is not None else None for old, new in both))
    scores, successes = (_twin_differences(results, value) for value in (_score, _success))
    return Generalisation(base, shifted, change, len(scores), interval(scores), interval(successes))


def _figures(results: Sequence[Result], is_rounded: bool) -> Figures:
    """The paper's main table rounds both figures to one decimal before it takes their harmonic mean."""
    if not results:
        return Figures(None, None, None)
    means = [statistics.fmean(map(value, results)) for value in (_score, _success)]
    score, success = (round(mean, 1) for mean in means) if is_rounded else means
    return Figures(score, success, float(statistics.harmonic_mean([score, success])))


def _twin_differences(results: Sequence[Result], value: Callable[[Result], float]) -> list[float]:
    drives = defaultdict(list)
    for result in results:
        drives[int(result.route)].append(value(result))
    means = {route: statistics.fmean(values) for route, values in drives.items()}
    return [means[route + TWIN] - means[route] for route in sorted(means) if route + TWIN in means]
