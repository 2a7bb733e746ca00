"""Adds runs, attempts and tick files to a pool."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from recorder import InputError, read_tick_file
from recorder.attempt import Gap
from recorder.errors import some
from recorder.history import History, read_ending
from recorder.inputs import read_inputs
from recorder.run import Run, route_folder, route_name
from scoring import conditions
from scoring.conditions import Use, differences
from scoring.evaluation import STILL_TO_COME, Drive
from scoring.judging import Judged, judge_attempt, judged_log
from scoring.pool import Pool
from scoring.rule_sets import RuleSet
from scoring.sources import Sources

Outcome = tuple[History, Judged | None]
"""What became of a drive's attempts, and the results of the one that counts."""
RouteJudge = Callable[[Path, Sequence[RuleSet]], Outcome]


def add_logs(pool: Pool, sources: Sources, judge_route: RouteJudge) -> None:
    rule_sets = pool.evaluation.rule_sets
    loose_routes = dict(sources.routes)
    for folder, run in sources.runs.items():
        outcomes = {}
        for drive in run.drives(folder):
            route = route_folder(folder, *drive)
            loose_routes.pop(route, None)
            if pool.wants(drive[0]):
                outcomes[drive] = judge_route(route, rule_sets)
        _add_run(pool, folder, run, outcomes)
    for route, drive in loose_routes.items():
        if pool.wants(drive[0]):
            _add_loose_drive(pool, drive, *judge_route(route, rule_sets))
    for folder in sources.attempts:
        judged = judge_attempt(folder, rule_sets)
        if pool.wants(judged.results[0].route):
            _add_loose_drive(pool, judged.results[0].drive, History((read_ending(folder),)), judged)
    stems = Counter(path.stem for path in sources.tick_files)
    for path in sources.tick_files:
        name = path.stem if stems[path.stem] == 1 else str(path.with_suffix(""))
        if pool.wants(name):
            _add_results(pool, judged_log(read_tick_file(path), rule_sets, name))


def _add_run(pool: Pool, folder: Path, run: Run, outcomes: Mapping[Drive, Outcome]) -> None:
    evaluation = pool.evaluation
    versions = [judged.results[0].version or "" for _, judged in outcomes.values() if judged]
    pool.admit_setup(run.setup, versions, folder, conditions.of_inputs(read_inputs(folder)))
    pool.admit_route_list(run.routes, folder)
    evaluation.unsupported |= run.unsupported
    counts = {route: count for route, count in run.planned().items() if pool.wants(route)}
    shared = min(counts.values(), default=run.repetitions)
    evaluation.planned |= {pool.shifted((route, n)) for route in counts for n in range(shared)}
    counting = _repetitions_that_count(run, shared, outcomes)
    waiting = []
    for drive, (history, judged) in outcomes.items():
        evaluation.histories[pool.shifted(drive)] = history
        if judged:
            _check_belongs_to_run(folder, run, history, judged)
        if judged and drive[1] not in counting:
            waiting.append(route_name(*drive))
        elif drive[1] < shared or drive[1] in counting:
            _add_drive(pool, drive, history, judged)
    if waiting:
        evaluation.notices.append(f"Left out until every route has that repetition ({len(waiting)}): {some(waiting)}")


def _repetitions_that_count(run: Run, shared: int, outcomes: Mapping[Drive, Outcome]) -> set[int]:
    """Returns the first repetition, and each further one that is complete. Every route is to have `shared` of them.

    Otherwise, driving again just the routes that failed would raise the score. So a repetition that began in that way
    needs a result for every route, and any other may lack only the drives that were lost.
    """
    repetitions = {repetition for _, repetition in outcomes}
    if run.setup.collection:
        return repetitions
    incomplete = set()
    for (_, repetition), (history, judged) in outcomes.items():
        began_partly = run.first_partial_repetition is not None and repetition >= run.first_partial_repetition
        if repetition >= shared or (judged is None and (began_partly or history.gap in STILL_TO_COME)):
            incomplete.add(repetition)
    return {0} | (repetitions - incomplete)


def _check_belongs_to_run(folder: Path, run: Run, history: History, judged: Judged) -> None:
    """Refuses an attempt that was copied in from another run."""
    result = judged.results[0]
    assert result.setup is not None
    if result.setup == run.setup:
        return
    excused = {name for change in run.setup.accepted_changes for name in change.changed}
    if history.final is None:
        # The agent may have been repaired since its crash was set aside.
        excused |= result.setup.agent_traits().keys()
    expected = conditions.without(conditions.of_setup(run.setup), excused)
    if refused := differences(expected, conditions.of_setup(result.setup), Use.POOL):
        raise InputError(f"{folder} and {result.source} differ in their {refused[0]}; move that attempt out of the run")


def _add_loose_drive(pool: Pool, drive: Drive, history: History, judged: Judged | None) -> None:
    """Adds a drive whose run was not named."""
    if judged:
        result = judged.results[0]
        drive = result.drive
        if history.counted and result.setup:
            pool.admit_setup(result.setup, [result.version or ""], result.source)
    _add_drive(pool, drive, history, judged)


def _add_drive(pool: Pool, drive: Drive, history: History, judged: Judged | None) -> None:
    evaluation = pool.evaluation
    evaluation.notices += [f"{each.damage}; that attempt does not count" for each in history.attempts if each.damage]
    if judged and history.counted:
        if _add_results(pool, judged):
            evaluation.retried += sum(attempt.gap is Gap.LOST for attempt in history.attempts)
            if history.was_redriven:
                evaluation.redriven.append(route_name(*pool.shifted(drive)))
    elif history.gap:
        pool.admit_route(drive[0], {}, history.attempts[-1].folder)
        evaluation.gaps[pool.shifted(drive)] = history.gap


def _add_results(pool: Pool, judged: Judged) -> bool:
    """Returns False for a copy of a drive that is there already."""
    first = judged.results[0]
    if not pool.is_new(first.record, first.drive, first.source):
        return False
    pool.add(judged.results)
    pool.evaluation.notices += judged.notices
    return True
