"""Scores everything under some paths as one evaluation."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from recorder import InputError, read_tick_file
from recorder.attempt import Gap, RouteInfo
from recorder.errors import some
from recorder.history import History, glance_at
from recorder.run import route_folder, route_name
from scoring.bench2drive.abilities import ABILITIES, TRAFFIC_SIGNS
from scoring.evaluation import Evaluation
from scoring.identification import identify
from scoring.importing import add_result_files, conversion_notices
from scoring.judging import Judged, judge_attempt, judge_route, judged_log
from scoring.pool import Pool, check_inputs
from scoring.records import ResultFile, read_result_file
from scoring.rule_sets import BENCH2DRIVE, CORE, RuleSet, default_rule_sets
from scoring.sources import Sources, find_sources, repetition_folders

JunctionThresholds = Callable[[Sequence[str]], Mapping[str, float]]
"""Gives `abilities.junction_threshold` by route id. Result files do not hold it; it takes routes and maps."""


def evaluate(
    paths: Sequence[Path],
    rule_sets: Sequence[RuleSet] = (),
    routes: Sequence[RouteInfo] | None = None,
    junction_thresholds: JunctionThresholds | None = None,
    *,
    only: Sequence[RouteInfo] | None = None,
    as_repetitions: bool = False,
) -> Evaluation:
    """Without `rule_sets`, logs get `core` and their benchmark, and result files the rules that made them.

    `routes` must hold every route that is found, and `only` leaves out those that it lacks. With `as_repetitions`,
    each path, or each folder in a single path, holds further repetitions of the same routes.
    """
    sources = find_sources(paths)
    files = {path: read_result_file(path) for path in sources.result_files}
    evaluation = _empty_evaluation(sources, files, rule_sets)
    pool = Pool(evaluation, routes, only)
    for folder, run in sources.runs.items():
        pool.admit_setup(run.setup, folder)
        evaluation.unsupported |= run.unsupported
    check_inputs(list(sources.runs))
    if evaluation.routes is None and sources.runs and not sources.loose_attempts:
        evaluation.routes = {route.id: route for run in sources.runs.values() for route in run.routes}
    for part in _repetitions(paths) if as_repetitions else [sources]:
        _add_logs(pool, part)
        add_result_files(pool, {path: files[path] for path in part.result_files if path in files}, part.metric_files)
        pool.first_repetition = evaluation.repetitions
    for result in evaluation.results[evaluation.rule_sets[0].name]:
        evaluation.gaps.pop((result.route, result.repetition), None)
    if files and len({path if path.is_dir() else path.parent for path in paths}) > 1:
        evaluation.notices.append(
            "Pooled result files from several folders. They do not say which agent, server or route set made them."
        )
    evaluation.unsupported = {route: why for route, why in evaluation.unsupported.items() if pool.wants(route)}
    if evaluation.routes:
        evaluation.routes = {
            name: info for name, info in evaluation.routes.items() if name not in evaluation.unsupported
        }
    if len(sources.runs) == 1 and not (as_repetitions or sources.loose_attempts):
        (run,) = sources.runs.values()
        if not run.setup.collection and set(evaluation.route_ids()) <= set(run.planned()):
            evaluation.order = [key for key in run.order() if pool.wants(key[0])]
    if junction_thresholds is not None:
        _add_junction_thresholds(evaluation, junction_thresholds)
    return evaluation


def _empty_evaluation(sources: Sources, files: Mapping[Path, ResultFile], wanted: Sequence[RuleSet]) -> Evaluation:
    notices = [f"{run} is a run of its own, and is left out; name it to score it." for run in sources.inner_runs]
    if sources.unreadable:
        notices.append(
            f"Passed over, since they cannot be read ({len(sources.unreadable)}): {some(sources.unreadable)}"
        )
    if files:
        identity = identify(files)
        native, default = identity.fitting, identity.fitting[:1]
        notices += [*identity.notices, *conversion_notices(identity, wanted, next(iter(files)))]
    else:
        setup = sources.setup()
        default = default_rule_sets(setup) if setup or sources.tick_files else [CORE, BENCH2DRIVE]
        native = default[-1:]
    chosen = {rules.name: rules for rules in wanted or default}
    names = [rules.name for rules in native]
    return Evaluation(
        [*chosen.values()], {name: [] for name in chosen}, native=names, is_imported=bool(files), notices=notices
    )


def _repetitions(paths: Sequence[Path]) -> list[Sources]:
    paths = list({path.resolve(): path for path in paths}.values())
    parts = {path: find_sources([path]) for path in (paths if len(paths) > 1 else repetition_folders(paths[0]))}
    lists = {
        path: {r.id for run in part.runs.values() for r in run.routes} for path, part in parts.items() if part.runs
    }
    for path, ids in lists.items():
        if ids != lists[first := next(iter(lists))]:
            # Otherwise the routes that failed could be given a second chance, and the others none.
            raise InputError(f"{first} and {path} have different routes, so one is no repetition of the other")
    return list(parts.values())


def _add_logs(pool: Pool, sources: Sources) -> None:
    evaluation = pool.evaluation
    for folder, run in sources.runs.items():
        planned = {route: count for route, count in run.planned().items() if pool.wants(route)}
        shared = min(planned.values(), default=run.repetitions)
        evaluation.planned_repetitions = max(evaluation.planned_repetitions, pool.first_repetition + shared)
        # Were these to count, driving again just the routes that failed would raise the score.
        if surplus := [(route, n) for route, count in planned.items() for n in range(shared, count)]:
            for key in surplus:
                sources.routes.pop(route_folder(folder, *key), None)
            names = some([route_name(*key) for key in surplus])
            evaluation.notices.append(f"Left out until every route has as many repetitions ({len(surplus)}): {names}")
    evaluation.repetitions = max(evaluation.repetitions, evaluation.planned_repetitions)
    for folder, key in sources.routes.items():
        if pool.wants(key[0]):
            history, judged = judge_route(folder, evaluation.rule_sets)
            _add_history(pool, key, history, judged)
    for folder in sources.attempts:
        attempt, judged = glance_at(folder), judge_attempt(folder, evaluation.rule_sets)
        if pool.wants(judged.results[0].route):
            _add_history(pool, ("", 0), History((attempt,), None if attempt.gap else attempt, None), judged)
    stems = Counter(path.stem for path in sources.tick_files)
    for path in sources.tick_files:
        if pool.wants(name := path.stem if stems[path.stem] == 1 else str(path.with_suffix(""))):
            _add(pool, judged_log(read_tick_file(path), evaluation.rule_sets, name))


def _add_history(pool: Pool, key: tuple[str, int], history: History, judged: Judged | None) -> None:
    key = (judged.results[0].route, judged.results[0].repetition) if judged else key
    evaluation, gaps, key = pool.evaluation, [attempt.gap for attempt in history.attempts], pool.shifted(key)
    evaluation.notices += [f"{each.damage}; that attempt does not count" for each in history.attempts if each.damage]
    if Gap.SET_ASIDE in gaps and route_name(*key) not in evaluation.redriven:
        evaluation.redriven.append(route_name(*key))
    if history.gap:
        pool.admit_route(key[0], history.attempts[-1].folder)
        evaluation.gaps[key] = history.gap
        evaluation.repetitions = max(evaluation.repetitions, key[1] + 1)
    else:
        evaluation.retried += gaps.count(Gap.LOST)
    if judged and history.counted:
        _add(pool, judged)


def _add(pool: Pool, judged: Judged) -> None:
    first = judged.results[0]
    pool.admit_setup(first.setup, first.source)
    pool.admit_route(first.route, first.source, judged.fingerprint)
    if pool.is_new(first.record, (first.route, first.repetition), first.source):
        pool.add(judged.results)
        pool.evaluation.notices += judged.notices


def _add_junction_thresholds(evaluation: Evaluation, find: JunctionThresholds) -> None:
    wanted = {
        result.route
        for rules in evaluation.rule_sets
        if rules.metrics == "bench2drive"
        for result in evaluation.results[rules.name]
        if result.junction_threshold is None and result.scenario_type in ABILITIES[TRAFFIC_SIGNS]
    }
    found = find(sorted(wanted)) if wanted else {}
    for results in evaluation.results.values():
        results[:] = [replace(r, junction_threshold=found[r.route]) if r.route in found else r for r in results]
