"""Predicts from the beginning of a run what its score will be, and whether it beats a baseline."""

import math
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scoring.evaluation import Evaluation, by_route

FEWEST_DRIVES = 10
"""Nothing is estimated or decided from fewer drives than this."""
_ERROR_BY_SHARE_DRIVEN = {0.2: 0.016, 0.3: 0.01, 0.4: 0.008, 0.6: 0.006, 0.8: 0.005, 1.0: 0.005}
"""The sides are compared after each of these shares of the run, with this chance of a false decision.

The chances add up to 5 %.
"""
_LEAST_DIFFERENCE_POINTS = 1e-6
"""A smaller difference, in points, is an error of rounding."""


class Bounds(NamedTuple):
    """Bounds are the least and the most that a figure can be, whatever the lost drives would have scored."""

    low: float
    high: float

    def minus(self, other: "Bounds") -> "Bounds":
        """Returns the bounds of this figure less the other."""
        return Bounds(self.low - other.high, self.high - other.low)


UNKNOWN = Bounds(0.0, 100.0)
"""A drive that was lost could have had any score."""


class SampledDrive(NamedTuple):
    """A sampled drive holds what one drive adds to the figures that `score` will give."""

    score: float
    success: float
    """Success runs from 0 to 1, since a lost drive counts as the mean of its route's results."""
    may_rise: bool = False
    """The drive counts as 0 because its route has no result, which a repetition to come may yet give it."""


@dataclass(frozen=True)
class Estimate:
    """An estimate predicts the figures that a run will have when it is complete, each with its 95 % interval."""

    drives: int
    """The estimate rests on this many drives."""
    driving_score: float
    driving_score_interval: tuple[float, float]
    success_rate: float
    success_rate_interval: tuple[float, float]

    def __str__(self) -> str:
        score = self.driving_score_interval
        success = self.success_rate_interval
        return (
            f"driving score {self.driving_score:.1f} ({score[0]:.1f} to {score[1]:.1f}), "
            f"success rate {self.success_rate:.1f} % ({success[0]:.1f} to {success[1]:.1f})"
        )


@dataclass(frozen=True)
class Decision:
    """A decision says that the run is better or worse than its baseline, judged on its first `routes` routes."""

    routes: int
    difference: float
    """The run's mean driving score on those routes, less the baseline's: the least in size that lost routes allow."""


def fair_sample(evaluation: Evaluation, rules: str) -> list[SampledDrive]:
    """Returns the drives up to the first that is still to come. Those beyond it may be there because they were short.

    A lost drive counts as it does in the score: as the mean of its route's results, or as 0 if there are none.
    """
    results = by_route(evaluation.results[rules])
    lost = set(evaluation.lost())
    routes_to_come = {route for route, _ in evaluation.still_to_come()}
    sample = []
    for route, repetition in evaluation.order:
        if (route, repetition) in lost:
            counted = results[route]
        else:
            counted = [result for result in results[route] if result.repetition == repetition]
            if not counted:
                break
        if counted:
            score = statistics.fmean(result.score.score_composed for result in counted)
            sample.append(SampledDrive(score, statistics.fmean(result.success for result in counted)))
        else:
            sample.append(SampledDrive(0.0, 0.0, may_rise=route in routes_to_come))
    return sample


def estimate_of(evaluation: Evaluation, rules: str) -> Estimate | None:
    """Estimates what `score` will say of a run when it is complete. It returns None for any other results."""
    return estimate(fair_sample(evaluation, rules), len(evaluation.order))


def estimate(sample: Collection[SampledDrive], total: int) -> Estimate | None:
    """Estimates a run of `total` drives from a fair sample. It returns None if the sample is too small, or is all."""
    if not FEWEST_DRIVES <= len(sample) < total:
        return None
    scores = [drive.score for drive in sample]
    successes = [100.0 * drive.success for drive in sample]

    def interval(values: list[float], extremes: list[float]) -> tuple[float, float]:
        at_best = [100.0 if drive.may_rise else value for drive, value in zip(sample, values, strict=True)]
        return _interval(values, extremes, total)[0], _interval(at_best, extremes, total)[1]

    return Estimate(
        len(sample),
        statistics.fmean(scores),
        interval(scores, [0.0, 100.0]),
        statistics.fmean(successes),
        interval(successes, [0.0, 100.0] * 2),
    )


def decide(differences: Sequence[Bounds], total: int) -> Decision | None:
    """Returns which side is better, or None if that is not clear yet.

    `differences` are those of a fair sample of `total` routes, in the order of driving. A side is called better only if
    it is so with every lost route counted against it.
    """
    for share, error in _ERROR_BY_SHARE_DRIVEN.items():
        count = round(share * total)
        if not FEWEST_DRIVES <= count <= len(differences):
            continue
        at_worst = [each.low for each in differences[:count]]
        if statistics.fmean(at_worst) > _margin(at_worst, error):
            return Decision(count, statistics.fmean(at_worst))
        at_best = [each.high for each in differences[:count]]
        if statistics.fmean(at_best) < -_margin(at_best, error):
            return Decision(count, statistics.fmean(at_best))
    return None


def _margin(differences: Sequence[float], error: float) -> float:
    """Returns the size that the mean must exceed in a two-sided t-test at that level."""
    count = len(differences)
    margin = _student_quantile(1 - error / 2, count - 1) * statistics.stdev(differences) / math.sqrt(count)
    return max(margin, _LEAST_DIFFERENCE_POINTS)


def _interval(values: list[float], extremes: list[float], total: int) -> tuple[float, float]:
    """Returns the 95 % interval of the mean over all `total` drives, by predicting that of the drives to come.

    As in Agresti and Coull's interval, the made-up `extremes` keep it open for an agent that has not failed yet.
    """
    count = len(values)
    rest = total - len(values)
    padded = values + extremes
    reach = _student_quantile(0.975, count - 1) * statistics.stdev(padded) * math.sqrt(1 / len(padded) + 1 / rest)

    def mean_of_run(mean_of_rest: float) -> float:
        return (sum(values) + rest * min(max(mean_of_rest, 0.0), 100.0)) / total

    centre = statistics.fmean(padded)
    return mean_of_run(centre - reach), mean_of_run(centre + reach)


def _student_quantile(probability: float, freedom: int) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, probability))
