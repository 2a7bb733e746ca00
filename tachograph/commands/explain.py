"""`tachograph explain` traces one drive's lost points to the lines of its log, or a whole run's to their causes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.table import Table

from recorder import End, InputError, Log, read_attempt, read_tick_file
from recorder.attempt import META_FILE, NoResultReason
from recorder.episode_spec import OWN_SCENARIOS
from recorder.history import Attempt, History, read_ending, read_history
from recorder.run import attempts, route_name
from scoring import Infraction
from scoring.evaluation import Evaluation
from scoring.marks import intervention_note, marks_of_setup
from scoring.metrics.diagnostics import Diagnostics, diagnose, diagnose_tick_file
from scoring.reading.branches import branch_of, read_branches
from scoring.reading.sources import find_sources
from scoring.rules.rule_files import find_rule_set
from scoring.rules.rule_sets import RuleSet, default_rule_sets, judge_log
from scoring.statistics.summary import summarise
from tachograph.api.loading import Selection, load
from tachograph.display.branches import sentences, show_branches
from tachograph.display.evidence import deciding_values
from tachograph.display.explanation import (
    arithmetic,
    blame,
    closest_call,
    ending,
    price,
    scenario_timelines,
    triage_tables,
)
from tachograph.display.scores import notes
from tachograph.display.terminal import show, table, tell


def explain(path: Path, **given: Any) -> None:
    """Explains the one drive under `path`. Several drives, or an option besides `--rules`, get a run's explanation."""
    sources = find_sources([path])
    selection = Selection(**given)
    found = [*filter(attempts, sources.routes), *sources.attempts, *sources.tick_files]
    if len(found) != 1 or len(sources.routes) > 1 or selection != Selection(selection.rules):
        _explain_run(path, load([path], selection), bool(selection.rules))
    elif sources.tick_files:
        _explain_log(read_tick_file(found[0]), selection, reason=None, was_redriven=False)
    elif sources.attempts:
        _explain_history(History((read_ending(found[0]),)), selection)
    else:
        _explain_history(read_history(found[0]), selection)


def _explain_history(history: History, selection: Selection) -> None:
    """Explains the attempt that counts, or else the latest one, which may have ended before it had a log."""
    attempt = _attempt_to_explain(history)
    for other in history.attempts:
        if other.damage and other is not attempt:
            tell(other.damage_notice)
    reason = None if attempt is history.counted else attempt.no_result_reason
    if reason and not (attempt.folder / META_FILE).exists():
        show(
            f"{attempt.folder} {'ended before' if attempt.end else 'has not come to'} its first tick.",
            *_failure(attempt.end),
            *_no_result(reason),
        )
    else:
        log = read_attempt(attempt.folder)
        _explain_log(log, selection, reason, history.was_redriven)
        if log.meta and log.meta.branch:
            own_history = history if attempt is history.counted else History((attempt,))
            show("", *sentences(branch_of(log.meta.route.id, log.meta.repetition, log.meta.branch, own_history)))


def _explain_log(log: Log, selection: Selection, reason: NoResultReason | None, was_redriven: bool) -> None:
    """Prints what happened in one drive, and how its score came about. `reason` says why it is no result.

    Unless rule sets were asked for, only the run's benchmark is explained, and the others get a line each.
    """
    for notice in log.notices:
        tell(notice)
    rule_sets = [find_rule_set(str(name)) for name in selection.rules]
    others: list[RuleSet] = []
    if not rule_sets:
        *others, main_rules = default_rule_sets(log.meta.setup if log.meta else None)
        rule_sets = [main_rules]
    diagnostics = diagnose(log.tick_file.parent) if log.meta else diagnose_tick_file(log)
    heading = list(_heading(log))
    if was_redriven:
        heading.append("The agent crashed on this route before, and --redrive set that attempt aside.")
    if log.meta:
        heading.append(closest_call(diagnostics))
    parts = [part for rules in rule_sets for part in _explanation(log, rules, reason, diagnostics)]
    if reason is None:
        parts += [line for rules in others for line in ("", _score_in_brief(log, rules))]
    show(*heading)
    show(*parts, *_no_result(reason))


def _explain_run(path: Path, evaluation: Evaluation, every_rule_set: bool) -> None:
    """Prints where a run's points went, under its main rule set or under every one. Branches get their outcomes."""
    for notice in evaluation.notices:
        tell(notice)
    if evaluation.setup and evaluation.setup.branching:
        wanted = set(evaluation.route_ids())
        show_branches([each for each in read_branches([path]) if each.route in wanted], evaluation.setup.agent)
        show(*(mark.note for mark in marks_of_setup(evaluation.setup)))
        return
    chosen = evaluation.rule_sets if every_rule_set else [evaluation.main_rules]
    if not evaluation.route_ids():
        raise InputError("there is no route to explain")
    show(*(part for rules in chosen for part in triage_tables(evaluation, rules.name)))
    show(*notes(evaluation, {rules.name: replace(summarise(evaluation, rules), unavailable={}) for rules in chosen}))


def _attempt_to_explain(history: History) -> Attempt:
    """Returns the attempt that counts; failing that, the latest that has a log; failing that, the latest."""
    logged = [attempt for attempt in history.attempts if (attempt.folder / META_FILE).exists()]
    return history.counted or (logged or history.attempts)[-1]


def _failure(end: End | None) -> list[str]:
    """Returns the lines of the error that ended an attempt, if one did."""
    return end.message.splitlines() if end and end.message else []


def _no_result(reason: NoResultReason | None) -> list[str]:
    """Returns the lines that say why an attempt is no result, if it is none."""
    if reason is NoResultReason.DRIVING:
        return ["", "This attempt is still being driven, and has no score yet."]
    return ["", f"This attempt is no result, and earns nothing: {reason.value}."] if reason else []


def _heading(log: Log) -> Iterator[str]:
    """Yields the lines that say whose drive it was, how its scenarios went, and where its log is."""
    if meta := log.meta:
        yield f"{route_name(meta.route.id, meta.repetition)} in {meta.route.town}, driven by {meta.setup.driven_by}"
        yield from scenario_timelines(log)
        if meta.setup.scenario_source != OWN_SCENARIOS:
            yield f"Scenarios and traffic: those of the checkout {meta.setup.scenario_source}."
        yield from (mark.note for mark in marks_of_setup(meta.setup))
    if log.end:
        yield from (f"{intervention_note(deed)}." for deed in log.end.interventions)
    yield f"Log: {log.tick_file}, {len(log.ticks)} ticks"
    yield from _failure(log.end)


def _explanation(
    log: Log, rules: RuleSet, reason: NoResultReason | None, diagnostics: Diagnostics
) -> Iterator[Table | str]:
    """Yields a drive's ending, arithmetic, infractions and speed checks under one rule set."""
    score = judge_log(log, rules)
    yield ""
    if reason and log.end is None:
        yield f"{score.rule_set}: {reason.value}, at {score.score_route:.4g} % of the route"
    else:
        yield from (f"{score.rule_set}: {score.status}", ending(log, score), arithmetic(score))
    if rows := [_infraction_row(log, rules, each) for each in score.faults]:
        yield table(["Tick", "Line", "Infraction", "Factor", "Why"], rows, [0, 3])
    for fault in score.faults:
        if fault.is_collision:
            yield f"Collision at tick {fault.tick}: {blame(diagnostics, fault, score)}"
    checks = [each for each in score.infractions["min_speed_infractions"] if each not in score.faults]
    if checks and log.meta and not log.meta.setup.conditions.background_traffic:
        yield "There is no efficiency, since the speed checks had no background traffic to compare with."
    elif checks:
        yield f"{len(checks)} speed checks, which cost nothing and give the efficiency:"
        yield ", ".join(f"{each.values['percent_of_traffic']} % at tick {each.tick}" for each in checks)


def _score_in_brief(log: Log, rules: RuleSet) -> str:
    score = judge_log(log, rules)
    return f"Under {rules.name}, the score is {score.score_composed:.8g}. To see why, add --rules {rules.name}."


def _infraction_row(log: Log, rules: RuleSet, infraction: Infraction) -> list[object]:
    values = "; ".join(f"{name}: {text}" for name, text in deciding_values(log, rules, infraction))
    line = "" if infraction.line is None else f"{log.tick_file.name}:{infraction.line}"
    why = f"{infraction.message} [{values}]" if values else infraction.message
    return ["" if infraction.tick is None else infraction.tick, line, infraction.kind, price(infraction), why]
