"""What the routes driven so far say of a whole run, kept up to date while it is driven."""

import statistics
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from executor.config import RunConfig
from executor.runner.queue import RouteJob
from executor.runner.standing import Standing
from recorder import InputError
from recorder.attempt import OWN_SCENARIOS
from recorder.history import glance_at_history
from scoring.estimate import FEWEST_DRIVES, Decision, Estimate, Key, decide, estimate, fair_sample


class Outlook:
    def __init__(self, config: RunConfig, jobs: Callable[[], list[RouteJob]]) -> None:
        self._rules, self._jobs = config.stop_on or config.benchmark, jobs
        self._standings: dict[Key, Standing] = {}
        self._lock = threading.Lock()
        self._baseline: dict[str, float] = {}
        self.baseline_is_alike = True
        if config.against:
            self._read_baseline(config.against, config)
        self.estimate: Estimate | None = None
        self.decision: Decision | None = None
        self.update()

    def update(self) -> None:
        """Reads the folder, where other commands may have added results too."""
        with self._lock:
            jobs, gaps = {(job.route.id, job.repetition): job for job in self._jobs()}, {}
            for key, job in jobs.items():
                if standing := self._standings.get(key) or job.standing(self._rules):
                    self._standings[key] = standing
                elif gap := glance_at_history(job.folder).gap:
                    gaps[key] = gap
                else:
                    break
            sample = fair_sample(list(jobs), self._standings, gaps)
            self.estimate = estimate([(each.score, each.success) for each in sample.values()], len(jobs))
            paired = [(route, n) for route, n in jobs if n == 0 and route in self._baseline]
            differences = [sample[key].score - self._baseline[key[0]] for key in paired if key in sample]
            self.decision = self.decision or decide(differences, len(paired))

    def _read_baseline(self, path: Path, config: RunConfig) -> None:
        from scoring.evaluate import evaluate  # slow to import
        from scoring.rule_sets import RULE_SETS

        routes = {job.route.id: job.route.info() for job in self._jobs()}
        evaluation, scores = evaluate([path], [RULE_SETS[self._rules]], only=list(routes.values())), defaultdict(list)
        for result in (each for each in evaluation.results[self._rules] if not each.is_lost):
            scores[result.route].append(result.score.score_composed)
        if len(scores) < FEWEST_DRIVES:
            raise InputError(
                f"--against {path}: has results on {len(scores)} of these routes, and it takes {FEWEST_DRIVES}"
            )
        self._baseline = {route: statistics.fmean(each) for route, each in scores.items()}
        setup = evaluation.setup
        theirs = (
            (setup.scenario_source == OWN_SCENARIOS, setup.server.engine == "embedded") if setup else (False, False)
        )
        self.baseline_is_alike = theirs == (not config.bench2drive, config.embedded)
