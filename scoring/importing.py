"""Adds the records of result files to a pool."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from recorder import InputError
from recorder.errors import some
from recorder.run import parse_route_name, route_name
from scoring.identification import Identity
from scoring.metric_files import MetricFiles
from scoring.pool import Pool
from scoring.records import Record, ResultFile
from scoring.results import result_of_record
from scoring.rule_sets import STORED, RuleSet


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
    evaluation, metrics = pool.evaluation, MetricFiles(metric_paths)
    # The official merge tool drops our label, so a file without one conflicts only if it adds a record.
    for path, file in sorted(files.items(), key=lambda item: item[1].tachograph is None):
        new = [(key, record) for key, record in _keyed(file) if pool.wants(key[0]) and pool.is_new(record, key, path)]
        evaluation.unsupported |= file.tachograph_unsupported
        evaluation.redriven += file.tachograph_redriven
        gaps = {pool.shifted(parse_route_name(name)): gap for name, gap in file.tachograph_gaps.items()}
        evaluation.gaps |= {key: gap for key, gap in gaps.items() if pool.wants(key[0])}
        if file.tachograph or new:
            pool.admit_setup(file.tachograph, path)
        for (route, repetition), record in new:
            pool.admit_route(route, path)
            motion = metrics.motion_of(record)
            found = (
                result_of_record(record, path, rules, not evaluation.is_converted(rules), motion)
                for rules in evaluation.rule_sets
            )
            pool.add([replace(result, setup=file.tachograph).as_repetition(repetition) for result in found])
    evaluation.notices += [*_progress_notices(files), *_foreign_kinds(files, evaluation.rule_sets)]
    evaluation.notices += metrics.notices(with_unused=not pool.is_narrowed)


def _keyed(file: ResultFile) -> Iterator[tuple[tuple[str, int], Record]]:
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
