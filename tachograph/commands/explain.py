from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.table import Table

from recorder import EndReason, InputError, Log
from recorder.run import route_name
from scoring import Infraction, RouteScore
from scoring.results import judge_log
from scoring.rule_sets import BENCH2DRIVE, CORE, find_rule_set
from scoring.sources import find_sources
from tachograph.score_tables import EMBEDDED_NOTE, scenario_note
from tachograph.terminal import show, table, tell

_ENDINGS = {
    None: "the log stops without saying why",
    EndReason.GOAL: "the ego reached the goal",
    EndReason.DEVIATED: "the ego left the route",
    EndReason.BLOCKED: "the ego stood still for too long",
    EndReason.ROUTE_TIMEOUT: "time ran out",
    EndReason.TICK_CAP: "it reached the cap on ticks",
    EndReason.CUT_SHORT: "--stop-on cut it short",
    EndReason.SENSORS_INVALID: "the agent's sensors are not allowed",
    EndReason.AGENT_SETUP_FAILED: "the agent could not be set up",
    EndReason.AGENT_CRASHED: "the agent failed",
    EndReason.SIMULATION_CRASHED: "the simulator failed",
    EndReason.INTERRUPTED: "the run was interrupted",
}


def explain(path: Path, rules: Sequence[str]) -> None:
    sources = find_sources([path])
    if sources.result_files:
        raise InputError(f"{path}: a result file has no ticks to explain")
    found = sources.attempts + sources.tick_files
    if len(found) != 1:
        raise InputError(
            f"{path}: holds {len(found)} logs; name one" + "".join(f", such as {one}" for one in found[:1])
        )
    (log,) = sources.logs()
    for notice in log.notices:
        tell(notice)
    rule_sets = [find_rule_set(name) for name in rules] or ([CORE, BENCH2DRIVE] if log.meta else [CORE])
    scores = [judge_log(log, rule_set) for rule_set in rule_sets]
    show(*_heading(log), *(part for score in scores for part in _explanation(log, score)))


def _heading(log: Log) -> Iterator[str]:
    if meta := log.meta:
        yield f"{route_name(meta.route.id, meta.repetition)} in {meta.route.town}, driven by {meta.setup.agent}"
        for index, scenario in enumerate(meta.scenarios):
            life = [
                f"{event.event} at tick {row + 1}" + (f" ({event.reason})" if event.reason else "")
                for row, event in log.ticks.events.scenario_events
                if event.scenario == index
            ]
            yield f"Scenario {scenario.name}: {', '.join(life) or 'never built'}"
        yield scenario_note(meta.setup.scenario_source)
        if meta.setup.server.engine == "embedded":
            yield EMBEDDED_NOTE
    yield f"Log: {log.tick_file}, {len(log.ticks)} ticks"
    if log.end and log.end.message:
        yield from log.end.message.splitlines()


def _explanation(log: Log, score: RouteScore) -> Iterator[Table | str]:
    found = sorted((each for kind in score.infractions.values() for each in kind), key=lambda each: each.tick or 0)
    last = score.ticks_scored - 1
    when = f"at tick {log.ticks['tick'][last]:.0f} ({log.ticks['sim_time'][last]:.2f} s)" if last >= 0 else "at once"
    factors = "".join(f" x {each.factor:.6g} ({each.kind})" for each in found if each.factor != 1)
    yield ""
    yield f"{score.rule_set}: {score.status}"
    yield f"The route ended {when}: {_ENDINGS[score.end_reason]}."
    yield f"Score = {score.score_route:.8g} (route completion){factors} = {score.score_composed:.8g}"
    faults = [each for each in found if each.kind != "min_speed_infractions"]
    if faults:
        yield table(["Tick", "Line", "Infraction", "Factor", "Why"], [_row(log, each) for each in faults], [0, 3])
    if checks := score.infractions["min_speed_infractions"]:
        yield f"{len(checks)} speed checks, which cost nothing and give the efficiency:"
        yield ", ".join(f"{each.values['percent_of_traffic']} % at tick {each.tick}" for each in checks)


def _row(log: Log, infraction: Infraction) -> list[object]:
    values = ", ".join(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in infraction.values.items()
        if value is not None
    )
    line = "" if infraction.line is None else f"{log.tick_file.name}:{infraction.line}"
    why = f"{infraction.message} [{values}]" if values else infraction.message
    return ["" if infraction.tick is None else infraction.tick, line, infraction.kind, f"{infraction.factor:.6g}", why]
