"""Gives the report of a run of `branch` its outcomes, and its second side: the source of each branch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from recorder.run import attempts
from scoring.evaluation import Evaluation
from scoring.marks import marks_of_setup
from scoring.reading.attempts import judge_attempt
from scoring.reading.branches import find_source, read_branches
from scoring.reading.sources import find_sources
from tachograph.display.branches import outcome_text, sections, tally
from tachograph.report.replay import replay
from tachograph.report.rows import DriveRow


class Branched:
    """This holds what the page shows of branches in place of a driving score."""

    def __init__(self, evaluation: Evaluation, paths: Sequence[Path], source_paths: Sequence[Path]) -> None:
        """Reads the branches under `paths`. A source that has moved is looked for under `source_paths`."""
        setup = evaluation.setup
        assert setup is not None and setup.branching is not None
        self._evaluation = evaluation
        wanted = set(evaluation.route_ids())
        branches = [each for each in read_branches(paths) if each.route in wanted]
        self._branches = {(each.route, each.number): each for each in branches}
        sources = find_sources(source_paths)
        self._elsewhere = [*sources.attempts, *(each for route in sources.routes for each in attempts(route))]
        self.source_label = f"source, by {setup.branching.source_agent}"
        self.sections = list(sections(branches, setup.agent))
        self.tally = tally(branches)
        self.notes = [mark.note for mark in marks_of_setup(setup)]

    def beside_their_sources(self, rows: Sequence[DriveRow], rules: str) -> list[DriveRow]:
        """Returns the branches' rows, each with its source as the first side."""
        return [self._beside_its_source(row, rules) for row in rows]

    def _beside_its_source(self, row: DriveRow, rules: str) -> DriveRow:
        rule_sets = self._evaluation.rule_sets
        paired = replace(
            row, results=[{}, *row.results], outcomes=["Source not found", *row.outcomes], replays=[None, *row.replays]
        )
        branch = self._branches.get((row.route, row.repetition))
        if branch is None:
            return paired
        paired.outcomes[1] = outcome_text(branch).capitalize()
        if own := row.replays[0]:
            paired.replays[1] = replay(own.attempt, rule_sets, branch)
        if source := find_source(branch, self._elsewhere):
            paired.results[0] = {result.score.rule_set: result for result in judge_attempt(source, rule_sets)}
            paired.outcomes[0] = paired.results[0][rules].outcome
            paired.replays[0] = replay(source, rule_sets)
        return paired
