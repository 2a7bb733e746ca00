"""What the beginning of a run says of the whole: its score, and whether it beats a baseline."""

import math
import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from recorder.attempt import Gap

T = TypeVar("T")
Key = tuple[str, int]

FEWEST_DRIVES = 10
_STILL_TO_COME = None, Gap.DRIVING, Gap.UNFINISHED, Gap.SET_ASIDE
_LOOKS = {0.2: 0.016, 0.3: 0.01, 0.4: 0.008, 0.6: 0.006, 0.8: 0.005, 1.0: 0.005}
"""After which share of the run the sides are compared, and the error that each look may spend. They add up to 5 %."""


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
    """The run's mean driving score on those routes, less the baseline's."""


def fair_sample(order: Sequence[Key], results: Mapping[Key, T], gaps: Mapping[Key, Gap | None]) -> dict[Key, T]:
    """The results up to the first drive that is still to come. Those beyond it may be there because they were short.

    `gaps` says why a drive has no result. One that was given up is passed over.
    """
    sample = {}
    for key in order:
        if key in results:
            sample[key] = results[key]
        elif gaps.get(key) in _STILL_TO_COME:
            break
    return sample


def estimate(sample: Collection[tuple[float, bool]], total: int) -> Estimate | None:
    """Takes the score and the success of each drive of a fair sample. None if those are too few, or all."""
    if not FEWEST_DRIVES <= len(sample) < total:
        return None
    scores, successes = [score for score, _ in sample], [100.0 * success for _, success in sample]
    return Estimate(
        len(sample),
        statistics.fmean(scores),
        _interval(scores, [0.0, 100.0], total),
        statistics.fmean(successes),
        _interval(successes, [0.0, 100.0] * 2, total),
    )


def decide(differences: Sequence[float], total: int) -> Decision | None:
    """Takes the paired differences of a fair sample of `total` routes, in the order of driving."""
    for share, error in _LOOKS.items():
        if FEWEST_DRIVES <= (count := round(share * total)) <= len(differences):
            mean, spread = statistics.fmean(differences[:count]), statistics.stdev(differences[:count])
            if abs(mean) > max(_student(1 - error / 2, count - 1) * spread / math.sqrt(count), 1e-6):
                return Decision(count, mean)
    return None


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
