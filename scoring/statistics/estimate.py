"""What the beginning of a run says of the whole: its score, and whether it beats a baseline."""

import math
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scoring.evaluation import Evaluation, by_route

FEWEST_DRIVES = 10
"""With fewer drives, nothing is estimated and nothing is decided."""
_LOOKS = {0.2: 0.016, 0.3: 0.01, 0.4: 0.008, 0.6: 0.006, 0.8: 0.005, 1.0: 0.005}
"""After which share of the run the sides are compared, and the error that each look may spend. They add up to 5 %."""
_LEAST_DIFFERENCE = 1e-6
"""A smaller difference, in points, is an error of rounding."""


class Bounds(NamedTuple):
    """The least and the most that a figure can be, whatever the lost drives would have scored."""

    low: float
    high: float

    def minus(self, other: "Bounds") -> "Bounds":
        return Bounds(self.low - other.high, self.high - other.low)


UNKNOWN = Bounds(0.0, 100.0)
"""The score of a drive that was lost."""


class SampledDrive(NamedTuple):
    """What one drive adds to the figures that `score` will give."""

    score: float
    success: float
    """From 0 to 1."""
    may_rise: bool = False
    """Whether it counts as 0 only for as long as its route has no result, which a repetition to come may give it."""


@dataclass(frozen=True)
class Estimate:
    """Of the figures that a run will have when it is complete, each with its 95 % interval."""

    drives: int
    """How many it rests on."""
    driving_score: float
    driving_score_interval: tuple[float, float]
    success_rate: float
    success_rate_interval: tuple[float, float]

    def __str__(self) -> str:
        score, success = self.driving_score_interval, self.success_rate_interval
        return (
            f"driving score {self.driving_score:.1f} ({score[0]:.1f} to {score[1]:.1f}), "
            f"success rate {self.success_rate:.1f} % ({success[0]:.1f} to {success[1]:.1f})"
        )


@dataclass(frozen=True)
class Decision:
    """That one side is better."""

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
            standing_in = results[route]
        elif not (standing_in := [result for result in results[route] if result.repetition == repetition]):
            break
        if standing_in:
            score = statistics.fmean(result.score.score_composed for result in standing_in)
            sample.append(SampledDrive(score, statistics.fmean(result.success for result in standing_in)))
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

    def interval(values: list[float], made_up: list[float]) -> tuple[float, float]:
        at_best = [100.0 if drive.may_rise else value for drive, value in zip(sample, values, strict=True)]
        return _interval(values, made_up, total)[0], _interval(at_best, made_up, total)[1]

    return Estimate(
        len(sample),
        statistics.fmean(scores),
        interval(scores, [0.0, 100.0]),
        statistics.fmean(successes),
        interval(successes, [0.0, 100.0] * 2),
    )


def decide(differences: Sequence[Bounds], total: int) -> Decision | None:
    """Takes the paired differences of a fair sample of `total` routes, in the order of driving.

    A side is called better only if it is so with every lost route counted against it.
    """
    for share, error in _LOOKS.items():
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
    return max(_student(1 - error / 2, count - 1) * statistics.stdev(differences) / math.sqrt(count), _LEAST_DIFFERENCE)


def _interval(values: list[float], made_up: list[float], total: int) -> tuple[float, float]:
    """Predicts the mean of the drives to come.

    As in Agresti and Coull's interval, made-up extremes keep it open for an agent that has not failed yet.
    """
    count, rest, padded = len(values), total - len(values), values + made_up
    reach = _student(0.975, count - 1) * statistics.stdev(padded) * math.sqrt(1 / len(padded) + 1 / rest)
    low, high = (
        (sum(values) + rest * min(max(statistics.fmean(padded) + way, 0.0), 100.0)) / total for way in (-reach, reach)
    )
    return low, high


def _student(probability: float, freedom: int) -> float:
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, probability))
