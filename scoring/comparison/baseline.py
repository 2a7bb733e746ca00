"""Holds a run that is being driven against a baseline, for `--against`."""

from dataclasses import dataclass, replace
from pathlib import Path

from recorder import InputError
from scoring.comparison.pairing import route_differences, score_bounds
from scoring.conditions import Conditions, Use, differences
from scoring.evaluation import Evaluation
from scoring.marks import marks_of
from scoring.statistics.estimate import FEWEST_DRIVES, UNKNOWN, Bounds, Decision, decide


@dataclass(frozen=True)
class Baseline:
    """A baseline is the earlier result that `--against` names, which the run is to beat."""

    path: Path
    evaluation: Evaluation
    scores: dict[str, Bounds]
    """This gives the least and the most that the baseline can have scored on each route that can be paired."""

    @classmethod
    def of(cls, path: Path, evaluation: Evaluation, rules: str) -> "Baseline":
        """Takes the baseline's evaluation on the routes to be driven, and refuses one that can decide nothing."""
        shared = {result.route for result in evaluation.results[rules] if not result.is_lost}
        if len(shared) < FEWEST_DRIVES:
            raise InputError(
                f"--against {path}: the baseline has results on only {len(shared)} of this run's routes; "
                f"at least {FEWEST_DRIVES} are needed"
            )
        # An unfinished baseline is no obstacle, since only the routes that it has tried are paired.
        finished = replace(evaluation, planned=set())
        for mark in marks_of(finished, evaluation.main_rules):
            if not mark.is_rankable:
                raise InputError(f"--against {path}: it cannot be a baseline. {mark.note}")
        scores = score_bounds(evaluation, rules)
        if evaluation.planned:
            own_routes = {route for route, _ in evaluation.planned}
            scores = {route: bounds for route, bounds in scores.items() if route in own_routes}
        return cls(path, evaluation, scores)

    def check(self, conditions: Conditions) -> None:
        """Refuses a run whose conditions could alone make it better or worse than the baseline."""
        if refused := differences(conditions, self.evaluation.conditions, Use.RANK):
            raise InputError(
                f"--against {self.path}: this run and the baseline differ in their {refused[0]}, which alone could "
                "decide the outcome; drive both alike, or leave --against out and use compare"
            )

    def decision(self, run: Evaluation, routes: set[str], rules: str) -> Decision | None:
        """Returns which side is better, or None if that is not clear yet.

        It uses the first repetition of those routes, in the order of driving, up to the first drive that is still to
        come.
        """
        self.check(run.conditions)
        shared = routes & self.scores.keys()
        paired = [route for route, repetition in run.order if repetition == 0 and route in shared]
        scores = {result.route: result.score.score_composed for result in run.results[rules] if result.repetition == 0}
        lost = set(run.lost())
        unlike = route_differences(run, self.evaluation, Use.RANK)
        sample = []
        for route in paired:
            if (route, 0) in lost or (route in scores and route in unlike):
                sample.append(UNKNOWN.minus(self.scores[route]))
            elif route in scores:
                sample.append(Bounds(scores[route], scores[route]).minus(self.scores[route]))
            else:
                break
        return decide(sample, len(paired))
