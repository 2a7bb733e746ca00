"""Scores everything under some paths as one evaluation, and refuses to pool what does not belong together."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from recorder import InputError, Log, read_tick_file
from recorder.attempt import Gap, RouteInfo, Setup, differences
from recorder.history import History
from recorder.inputs import Input, read_inputs
from recorder.run import parse_route_name, route_name
from scoring.bench2drive.abilities import ABILITIES, TRAFFIC_SIGNS
from scoring.records import Record, read_result_file
from scoring.results import Result, result_of_log, result_of_record
from scoring.rule_sets import RuleSet, rule_sets_for
from scoring.sources import Sources, find_sources

JunctionThresholds = Callable[[Sequence[str]], Mapping[str, float]]
"""Gives `abilities.junction_threshold` by route id. Result files do not hold it; it takes routes and maps."""

_MAY_DIFFER = "seed", "--stop-on", "--official-criteria", "use of SAVE_PATH"
"""The traits in which runs may differ and still be pooled."""


@dataclass
class Evaluation:
    rule_sets: list[RuleSet]
    results: dict[str, list[Result]]
    """The routes' results, by the name of the rule set."""
    routes: dict[str, RouteInfo] | None = None
    """All the routes that were to be driven, by id, if that is known."""
    repetitions: int = 1
    setup: Setup | None = None
    unsupported: dict[str, str] = field(default_factory=dict)
    """By id, why the engine cannot run a route. These are not among `routes`."""
    gaps: dict[tuple[str, int], Gap] = field(default_factory=dict)
    """By route id and repetition, why what was begun has no result."""
    redriven: list[str] = field(default_factory=list)
    """The repetitions of routes on which a crash of the agent was set aside."""
    retried: int = 0
    """How many attempts were lost on routes that then got a result."""
    planned_repetitions: int = 0
    """How many repetitions the run set out to drive, if that is known."""
    notices: list[str] = field(default_factory=list)

    def route_ids(self) -> list[str]:
        """The denominator of the scores: the route list, or else every route that was found."""
        if self.routes is not None:
            return list(self.routes)
        found = (result.route for results in self.results.values() for result in results)
        return list(dict.fromkeys([*found, *(route for route, _ in self.gaps)]))

    def without_result(self) -> list[tuple[str, int]]:
        """The route id and repetition of everything that should have a result, and has none."""
        found = {(result.route, result.repetition) for results in self.results.values() for result in results}
        repetitions = sorted({*range(self.planned_repetitions), *(n for _, n in (*found, *self.gaps))}) or [0]
        if self.setup and self.setup.collection:
            repetitions = [0]
        return [(route, n) for route in self.route_ids() for n in repetitions if (route, n) not in found]

    def only(self, route: str) -> "Evaluation":
        results = {name: [r for r in found if r.route == route] for name, found in self.results.items()}
        unsupported = {route: self.unsupported[route]} if route in self.unsupported else {}
        gaps = {key: gap for key, gap in self.gaps.items() if key[0] == route}
        return replace(self, results=results, routes=None, unsupported=unsupported, gaps=gaps)


def evaluate(
    paths: Sequence[Path],
    rule_sets: Sequence[RuleSet] = (),
    routes: Sequence[RouteInfo] | None = None,
    junction_thresholds: JunctionThresholds | None = None,
) -> Evaluation:
    """Scores what lies under `paths`. Without `rule_sets`, it uses every built-in one that the input supports."""
    sources = find_sources(paths)
    supported = rule_sets_for(
        "result file" if sources.result_files else "tick file" if sources.tick_files else "attempt"
    )
    chosen = list({rules.name: rules for rules in rule_sets or supported}.values())
    pool = _Pool(Evaluation(chosen, {rules.name: [] for rules in chosen}), routes)
    for folder, run in sources.runs.items():
        pool.admit_setup(run.setup, folder)
        pool.evaluation.planned_repetitions = max(pool.evaluation.planned_repetitions, run.repetitions)
    pool.evaluation.repetitions = pool.evaluation.planned_repetitions or 1
    if len(sources.runs) > 1:
        _check_inputs(list(sources.runs))
    for run_folder in sources.inner_runs:
        pool.evaluation.notices.append(f"{run_folder} is a run of its own, and is left out; name it to score it.")
    if routes is None and sources.runs and not sources.loose_attempts:
        pool.evaluation.routes = {route.id: route for run in sources.runs.values() for route in run.routes}
    _add_logs(pool, sources)
    _add_result_files(pool, sources)
    for result in pool.evaluation.results[chosen[0].name]:
        pool.evaluation.gaps.pop((result.route, result.repetition), None)
    if sources.result_files and len({path if path.is_dir() else path.parent for path in paths}) > 1:
        pool.evaluation.notices.append(
            "Pooled result files from several folders. They do not say which agent, server or route set made them."
        )
    _set_aside_unsupported(pool.evaluation, sources)
    if junction_thresholds is not None:
        _add_junction_thresholds(pool.evaluation, junction_thresholds)
    return pool.evaluation


class _Pool:
    def __init__(self, evaluation: Evaluation, routes: Sequence[RouteInfo] | None) -> None:
        self.evaluation = evaluation
        self._given = evaluation.routes = None if routes is None else {route.id: route for route in routes}
        self._first_source: Path | None = None
        self._seen: dict[tuple[str, int], tuple[Record, Path]] = {}

    def admit_setup(self, setup: Setup | None, source: Path) -> None:
        if self._first_source is None:
            self.evaluation.setup, self._first_source = setup, source
        ours, theirs = self._describe(self.evaluation.setup), self._describe(setup)
        for aspect, (first, second) in differences(ours, theirs).items():
            raise InputError(
                f"{self._first_source} and {source} differ in their {aspect} "
                f"({first} against {second}); score them separately"
            )

    def admit_route(self, route: str, source: Path, fingerprint: str | None = None) -> None:
        if self._given is None:
            return
        if route not in self._given:
            raise InputError(f"{source}: route {route} is not in the route file")
        if fingerprint not in (None, self._given[route].fingerprint):
            raise InputError(f"{source}: route {route} is not the same as the one of that id in the route file")

    def is_new(self, record: Record, source: Path) -> bool:
        """False for a copy of an earlier record. Two different ones for one route cannot both count."""
        first, first_source = self._seen.setdefault(record.route_and_repetition(), (record, source))
        if first != record:
            raise InputError(f"{first_source} and {source} hold different results for {record.route_id}")
        return first is record

    def add(self, results: list[Result]) -> None:
        for rules, result in zip(self.evaluation.rule_sets, results, strict=True):
            if self._given is not None:
                result = replace(result, scenario_type=next(iter(self._given[result.route].scenario_types), None))
            self.evaluation.results[rules.name].append(result)
        self.evaluation.repetitions = max(self.evaluation.repetitions, results[0].repetition + 1)

    def _describe(self, setup: Setup | None) -> dict[str, object]:
        if setup is None:
            return {"server": "unknown"}
        return {
            **{name: value for name, value in setup.traits().items() if name not in _MAY_DIFFER},
            # Given a route file, each route is checked against it, so shards may come from files of their own.
            "route set": setup.route_set if self._given is None else "given",
        }


def _check_inputs(runs: Sequence[Path]) -> None:
    """Shards may come from hosts with other versions of a library, but not from other weights or code."""
    first: dict[str, tuple[Input, Path]] = {}
    for run in runs:
        for name, used in read_inputs(run).items():
            earlier, earlier_run = first.setdefault(name, (used, run))
            if used.digest != earlier.digest and used.kind != "library":
                raise InputError(f"{earlier_run} and {run} differ in their {name}; score them separately")


def _add_logs(pool: _Pool, sources: Sources) -> None:
    for key, history in sources.histories():
        _note_history(pool, key, history)
        if history.log:
            _add_log(pool, history.log, key[0])
    stems = Counter(path.stem for path in sources.tick_files)
    for path in sources.tick_files:
        _add_log(pool, read_tick_file(path), path.stem if stems[path.stem] == 1 else str(path.with_suffix("")))


def _note_history(pool: _Pool, key: tuple[str, int], history: History) -> None:
    evaluation, gaps = pool.evaluation, [attempt.gap for attempt in history.attempts]
    evaluation.notices += [f"{each.damage}; that attempt does not count" for each in history.attempts if each.damage]
    if Gap.SET_ASIDE in gaps and route_name(*key) not in evaluation.redriven:
        evaluation.redriven.append(route_name(*key))
    if history.gap:
        pool.admit_route(key[0], history.attempts[-1].folder)
        evaluation.gaps[key] = history.gap
        evaluation.repetitions = max(evaluation.repetitions, key[1] + 1)
    else:
        evaluation.retried += gaps.count(Gap.LOST)


def _add_log(pool: _Pool, log: Log, bare_name: str) -> None:
    results = [result_of_log(log, rules, bare_name) for rules in pool.evaluation.rule_sets]
    source = results[0].source
    pool.admit_setup(log.meta.setup if log.meta else None, source)
    pool.admit_route(results[0].route, source, log.meta.route.fingerprint if log.meta else None)
    if pool.is_new(results[0].record, source):
        pool.add(results)
        pool.evaluation.notices += log.notices


def _add_result_files(pool: _Pool, sources: Sources) -> None:
    files = [(path, read_result_file(path)) for path in sources.result_files]
    # The official merge tool drops our label, so a file without one conflicts only if it adds a record.
    for path, file in sorted(files, key=lambda item: item[1].tachograph is None):
        new = [record for record in file.checkpoint.records if pool.is_new(record, path)]
        pool.evaluation.unsupported |= file.tachograph_unsupported
        pool.evaluation.redriven += file.tachograph_redriven
        pool.evaluation.gaps |= {parse_route_name(name): gap for name, gap in file.tachograph_gaps.items()}
        if file.tachograph or new:
            pool.admit_setup(file.tachograph, path)
        for record in new:
            pool.admit_route(record.route_and_repetition()[0], path)
            metric_file = sources.metric_files.get(record.save_name or "")
            pool.add([result_of_record(record, path, rules, metric_file) for rules in pool.evaluation.rule_sets])


def _set_aside_unsupported(evaluation: Evaluation, sources: Sources) -> None:
    for run in sources.runs.values():
        evaluation.unsupported |= run.unsupported
    if evaluation.routes:
        evaluation.routes = {
            name: info for name, info in evaluation.routes.items() if name not in evaluation.unsupported
        }


def _add_junction_thresholds(evaluation: Evaluation, find: JunctionThresholds) -> None:
    wanted = {
        result.route
        for rules in evaluation.rule_sets
        if rules.has_bench2drive_metrics
        for result in evaluation.results[rules.name]
        if result.junction_threshold is None and result.scenario_type in ABILITIES[TRAFFIC_SIGNS]
    }
    found = find(sorted(wanted)) if wanted else {}
    for results in evaluation.results.values():
        results[:] = [replace(r, junction_threshold=found[r.route]) if r.route in found else r for r in results]
