"""What `tachograph explain` prints for a whole run."""

from collections.abc import Iterator, Mapping

from rich.table import Table

from recorder import EndReason, Log
from scoring import Infraction, RouteScore
from scoring.evaluation import Evaluation
from scoring.metrics.diagnostics import Diagnostics
from scoring.statistics.triage import RouteLoss, triage
from tachograph.display.terminal import table

_LISTED = 10


def triage_tables(evaluation: Evaluation, rules: str) -> Iterator[Table | str]:
    found = triage(evaluation, rules)
    lost, count = sum(found.by_cause.values()), len(evaluation.route_ids())
    losses = f"{len(found.routes)} of {count} routes lose {lost:.2f} points"
    yield f"{rules}: the driving score is {100 - lost:.2f}. {losses}."
    if found.routes:
        yield from ("", _parts("Cause", found.by_cause), "", _parts("Scenario type", found.by_scenario_type), "")
        # A route without a result needs no looking at, only driving.
        driven = [_route(each) for each in found.routes if each.worst][:_LISTED]
        yield table(["Look first at", "Scenario", "Points", "Causes", "Its worst drive"], driven, [2])
    yield ""


def _parts(heading: str, points: Mapping[str, float]) -> Table:
    rows = [(name, f"{value:.2f}") for name, value in points.items()]
    return table([heading, "Points"], [*rows, ("Total", f"{sum(points.values()):.2f}")], [1])


def _route(loss: RouteLoss) -> list[object]:
    return [
        loss.route,
        loss.scenario_type,
        f"{loss.points:.2f}",
        ", ".join(loss.causes),
        loss.worst and loss.worst.source,
    ]


_BLAME = {
    "ego_stood_still": "The ego stood still",
    "hit_from_behind": "The ego was hit from behind",
    "drove_into": "The ego drove into it",
    "side_on": "They met side on",
}
_ENDINGS = {
    None: "the log stops without saying why",
    EndReason.GOAL: "the ego reached the goal",
    EndReason.DEVIATED: "the ego left the route",
    EndReason.BLOCKED: "the ego stood still for too long",
    EndReason.ROUTE_TIMEOUT: "time ran out",
    EndReason.TICK_CAP: "it reached the cap on ticks",
    EndReason.CUT_SHORT: "stricter limits than these cut it short",
    EndReason.SENSORS_INVALID: "the agent's sensors are not allowed",
    EndReason.AGENT_SETUP_FAILED: "the agent could not be set up",
    EndReason.AGENT_CRASHED: "the agent failed",
    EndReason.AGENT_KILLED: "the agent was killed, or ran out of memory",
    EndReason.SIMULATION_CRASHED: "the simulator failed",
    EndReason.SCENARIO_FAILED: "a scenario failed",
    EndReason.EXECUTOR_FAILED: "the executor could not go on",
    EndReason.INTERRUPTED: "the run was interrupted",
}


def ending(log: Log, score: RouteScore) -> str:
    last = score.ticks_scored - 1
    when = f"at tick {log.ticks['tick'][last]:.0f} ({log.ticks['sim_time'][last]:.2f} s)" if last >= 0 else "at once"
    return f"The route ended {when}: {_ENDINGS[score.end_reason]}."


def arithmetic(score: RouteScore) -> str:
    factors = "".join(f" x {each.factor:.6g} ({each.kind})" for each in score.faults if each.factor != 1)
    weights = "".join(f" + {each.weight:.6g} ({each.kind})" for each in score.faults if each.weight)
    divisor = f" / (1{weights})" if weights else ""
    return f"Score = {score.score_route:.8g} (route completion){factors}{divisor} = {score.score_composed:.8g}"


def price(infraction: Infraction) -> str:
    return f"weight {infraction.weight:.6g}" if infraction.weight else f"{infraction.factor:.6g}"


def blame(diagnostics: Diagnostics, infraction: Infraction) -> str:
    """Whose fault a collision was. It is empty for any other infraction."""
    found = diagnostics.class_of(infraction)
    return _BLAME[found] if found else ""


def caption(diagnostics: Diagnostics, infraction: Infraction) -> str:
    """A film gives each infraction one line. The line of a collision has the speed before the impact."""
    what = infraction.kind.replace("_", " ")
    if isinstance(speed_mps := infraction.values.get("ego_speed"), float):
        what += f" at {kilometres_an_hour(speed_mps)}"
    sentences = f"Tick {infraction.tick}: {what}, {price(infraction)}", blame(diagnostics, infraction)
    return ". ".join(filter(None, sentences))


def kilometres_an_hour(speed_mps: float) -> str:
    return f"{3.6 * speed_mps:.0f} km/h"


def closest_call(diagnostics: Diagnostics) -> str:
    if (call := diagnostics.closest_call) is None:
        return "Closest call: none that the log shows within 3 s of a collision."
    other = f"{call.actor_type} {call.actor_id}"
    return f"Closest call: {call.seconds:.2f} s from a collision with {other}, at tick {call.tick}."


def triggers(infraction: Infraction) -> str:
    return ", ".join(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in infraction.values.items()
        if value is not None
    )


def scenario_lives(log: Log) -> Iterator[str]:
    for index, scenario in enumerate(log.meta.scenarios if log.meta else ()):
        life = [
            f"{event.event} at tick {row + 1}" + (f" ({event.reason})" if event.reason else "")
            for row, event in log.ticks.events.scenario_events
            if event.scenario == index
        ]
        yield f"Scenario {scenario.name}: {', '.join(life) or 'never built'}"
