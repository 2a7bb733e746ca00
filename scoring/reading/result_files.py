"""Adds the records of result files to a pool."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from recorder import EndReason, InputError
from recorder.errors import some
from recorder.run import parse_route_name, route_name
from scoring import conditions
from scoring.evaluation import Drive
from scoring.reading.metric_files import MetricFiles
from scoring.reading.pool import Pool
from scoring.reading.records import ExportedDrive, Record, ResultFile, result_of_record
from scoring.reading.rule_inference import Identity
from scoring.reading.tick_caps import proven_caps
from scoring.results import Result
from scoring.rules.rule_sets import RULE_SETS, STORED, RuleSet
from scoring.rules.score import FAILURES

_NO_LABEL = ExportedDrive()


def conversion_notices(identity: Identity, wanted: Sequence[RuleSet], file: Path) -> Iterator[str]:
    """Refuses rules that the files do not say enough for."""
    own = identity.fitting[0].name
    for rules in wanted:
        base = rules.base or rules
        if "result file" not in rules.inputs or rules.thresholds != base.thresholds:
            lacking = "changed thresholds" if "result file" in rules.inputs else f"the {base.name} rules"
            raise InputError(f"{file}: a result file has no ticks, so it cannot be scored with {lacking}")
        if base.name in (fitting.name for fitting in identity.fitting):
            continue
        origin = "unknown rules" if own == STORED.name else own
        if base.name not in identity.convertible:
            raise InputError(f"{file}: was scored under {origin}, whose messages do not tell a {base.name} score")
        yield (
            f"The {rules.name} scores are converted from {origin}: the penalties are computed anew from the messages, "
            "and each route keeps the ending that it had."
        )


def add_result_files(pool: Pool, files: Mapping[Path, ResultFile], metric_paths: Sequence[Path]) -> None:
    """Adds each record once. As in our own runs, one that a simulator crash ended yields to another of its drive."""
    evaluation, metrics = pool.evaluation, MetricFiles(metric_paths)
    # The official merge tool drops our label, so a file without one conflicts only if it adds a record.
    labelled_first = sorted(files, key=lambda path: files[path].tachograph is None)
    records = [(path, *keyed) for path in labelled_first for keyed in _keyed(files[path]) if pool.wants(keyed[0][0])]
    finished = {drive for _, drive, record in records if not _is_simulator_crash(record)}
    for path in labelled_first:
        _add_label(pool, files[path], path)
    replaced = []
    for path, drive, record in records:
        if _is_simulator_crash(record) and drive in finished:
            replaced.append(f"{record.route_id} in {path}")
            continue
        if not pool.is_new(record, drive, path):
            continue
        if files[path].tachograph is None:
            pool.admit({conditions.EVALUATOR: conditions.exactly("another")}, path)
        motion = metrics.motion_of(record)
        results = [
            result_of_record(record, path, rules, not evaluation.is_converted(rules), motion)
            for rules in evaluation.rule_sets
        ]
        pool.add([replace(_with_label(result, files[path]), repetition=drive[1]) for result in results])
    if replaced:
        evaluation.notices.append(
            f"Lost to a simulator crash, and replaced by another record ({len(replaced)}): {some(replaced)}"
        )
    evaluation.notices += [*_progress_notices(files), *_foreign_kinds(files, evaluation.rule_sets)]
    evaluation.notices += metrics.notices(with_unused=not pool.is_narrowed)


def add_published_conditions(pool: Pool, files: Mapping[Path, ResultFile]) -> None:
    """Records what the files of another evaluator prove of their conditions, and what they are taken for otherwise."""
    evaluation = pool.evaluation
    if not files or evaluation.setup:
        return
    own_rules = RULE_SETS.get(evaluation.native[0])
    if own_rules and own_rules.tick_cap:
        caps = proven_caps({path: file.checkpoint.records for path, file in files.items()}, own_rules.tick_cap)
        for path, cap in caps.by_file.items():
            pool.admit({conditions.TICK_CAP: conditions.exactly(cap)}, path)
        evaluation.notices += caps.notices
    assumed = conditions.assumed_of_published(own_rules.tick_cap if own_rules else None)
    if own_rules is None:
        del assumed[conditions.TICK_CAP]
    evaluation.conditions = {conditions.RULES: conditions.one_of(evaluation.native)} | assumed | evaluation.conditions


def _add_label(pool: Pool, file: ResultFile, path: Path) -> None:
    """Takes over what our own export says of the run as a whole."""
    evaluation = pool.evaluation

    def wanted(names: Iterable[str]) -> dict[str, Drive]:
        drives = {name: parse_route_name(name) for name in names}
        return {name: pool.shifted(drive) for name, drive in drives.items() if pool.wants(drive[0])}

    if file.tachograph:
        pool.admit_setup(file.tachograph, file.tachograph_versions, path)
    pool.admit_route_list(file.tachograph_routes, path)
    evaluation.unsupported |= file.tachograph_unsupported
    evaluation.planned.update(wanted(file.tachograph_planned).values())
    evaluation.no_result_reasons |= {
        drive: file.tachograph_gaps[name] for name, drive in wanted(file.tachograph_gaps).items()
    }
    redriven = (route_name(*drive) for drive in wanted(file.tachograph_redriven).values())
    evaluation.redriven = list(dict.fromkeys([*evaluation.redriven, *redriven]))
    evaluation.repeats_a_seed |= file.tachograph_same_seed


def _with_label(result: Result, file: ResultFile) -> Result:
    """Takes over what our own export says of one drive."""
    label = file.tachograph_drives.get(result.name, _NO_LABEL)
    return replace(
        result,
        score=replace(result.score, cut_short=result.score.cut_short or label.cut_short),
        details=label.details,
        interventions=label.interventions,
        tests_ability=label.tests_ability,
        setup=file.tachograph,
    )


def _is_simulator_crash(record: Record) -> bool:
    return FAILURES[EndReason.SIMULATION_CRASHED] in record.status


def _keyed(file: ResultFile) -> Iterator[tuple[Drive, Record]]:
    """Leaderboard 1.0 writes each repetition of a route under the same name."""
    seen = Counter[str]()
    for record in file.checkpoint.records:
        route, repetition = record.route_and_repetition()
        if record.route_id != route_name(route, repetition):
            repetition += seen[record.route_id]
            seen[record.route_id] += 1
        yield (route, repetition), record


def _progress_notices(files: Mapping[Path, ResultFile]) -> Iterator[str]:
    unfinished, stale = [], []
    for path, file in files.items():
        match file.checkpoint.progress:
            case [int(done), int(total)]:
                unfinished += [f"{path} at {done} of {total}"] if done < total else []
                stale += [f"{record.route_id} in {path}" for record in file.checkpoint.records[done:]]
    if unfinished:
        yield f"Unfinished files, whose other routes were never driven ({len(unfinished)}): {some(unfinished)}"
    if stale:
        yield f"Records beyond their file's progress, which count but may be stale ({len(stale)}): {some(stale)}"


def _foreign_kinds(files: Mapping[Path, ResultFile], rule_sets: Sequence[RuleSet]) -> Iterator[str]:
    records = (record for file in files.values() for record in file.checkpoint.records)
    kinds = {kind for record in records for kind, messages in record.infractions.items() if messages}
    for rules in rule_sets:
        if rules is not STORED and (foreign := sorted(kinds - rules.coefficient_of.keys())):
            yield f"These kinds of infraction are not of {rules.name}, and cost no points there: {some(foreign)}"
