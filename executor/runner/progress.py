"""The scores of a run while it is driven, and its decision against a baseline."""

import threading
from collections.abc import Sequence
from pathlib import Path

from executor.runner.queue import RouteJob
from executor.runner.run_folder import RunFolder
from executor.runner.selection import listed
from recorder import EndReason, InputError
from recorder.attempt import ServerInfo
from recorder.run import RUN_FILE
from scoring import conditions
from scoring.comparison.baseline import Baseline
from scoring.reading.attempts import judge_route
from scoring.reading.load import evaluate
from scoring.reading.runs import AttemptsAndResults
from scoring.results import Result
from scoring.rules.rule_sets import RULE_SETS, RuleSet
from scoring.statistics.estimate import Decision, Estimate, estimate_of
from scoring.statistics.status import scores_so_far

_UNKNOWN_SERVER = ServerInfo(engine="", server_version="", client_version="")
"""This stands in for the server in a check that is made before any has started."""


class RunProgress:
    """Evaluates the run as `score` does, but reads each final result only once."""

    def __init__(self, folder: RunFolder) -> None:
        """Refuses a baseline that does not suit the run, as far as that shows without a server."""
        self._folder = folder
        self.rules = folder.config.stop_on or folder.config.benchmark
        """The name of the rule set under which the progress is scored."""
        self.estimate: Estimate | None = None
        self.score_so_far: float | None = None
        self.decision: Decision | None = None
        """Which side is better, once that is clear. The run then begins no further route."""
        self._final: dict[Path, AttemptsAndResults] = {}
        """The attempts and results of each route's folder whose result can no longer change."""
        self._lock = threading.Lock()
        self._baseline = self._read_baseline(folder.config.against) if folder.config.against else None
        self.check_baseline(None)

    def check_baseline(self, server: ServerInfo | None) -> None:
        """Refuses a baseline that was driven under other conditions. If `server` is None, servers may differ."""
        if self._baseline is None:
            return
        ours = self._folder.conditions(server or _UNKNOWN_SERVER)
        if server is None:
            del ours[conditions.SERVER]
        self._baseline.check(ours)

    def update(self) -> None:
        """Renews the estimate, the score and the decision from the folder, which other commands may add to."""
        with self._lock:
            if not (self._folder.path / RUN_FILE).exists():
                return
            evaluation = evaluate([self._folder.path], judge=self._judge)
            if self.rules not in evaluation.results:
                return
            self.estimate = estimate_of(evaluation, self.rules)
            so_far = scores_so_far(evaluation, self.rules)
            self.score_so_far = so_far.driving_score if so_far else None
            if self._baseline and not self.decision and evaluation.main_results:
                self.decision = self._baseline.decision(evaluation, self._route_ids(), self.rules)

    def result_of(self, job: RouteJob) -> Result | None:
        """Returns the result of one drive, also if its repetition does not count yet."""
        history, results = self._judge(job.folder, job.rule_sets)
        if not (history.final and results):
            return None
        return next(result for result in results if result.score.rule_set == self.rules)

    def _judge(self, route: Path, rule_sets: Sequence[RuleSet]) -> AttemptsAndResults:
        """Judges a route's folder, and remembers the answer once nothing can replace it."""
        history, results = self._final.get(route) or judge_route(route, rule_sets)
        # Another command may set a crash aside at any time.
        if history.final and history.final.end and history.final.end.reason is not EndReason.AGENT_CRASHED:
            self._final[route] = history, results
        return history, results

    def _route_ids(self) -> set[str]:
        return {route.id for route in self._folder.routes}

    def _read_baseline(self, path: Path) -> Baseline:
        """Reads the results that `--against` names, unless the routes were chosen by one side's failures."""
        failed_in = self._folder.config.failed_in
        if failed_in and failed_in.resolve() in (path.resolve(), self._folder.path.resolve()):
            raise InputError(
                f"--against {path}: routes that were chosen because one side failed on them favour the other side, "
                "even if both drive alike; leave out --failed-in or --against"
            )
        evaluation = evaluate([path], [RULE_SETS[self.rules]], only=[listed(route) for route in self._folder.routes])
        return Baseline.of(path, evaluation, self.rules)
