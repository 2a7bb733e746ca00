"""What `tachograph explain` prints for a whole run."""

from collections.abc import Iterator, Mapping

from rich.table import Table

from scoring.evaluation import Evaluation
from scoring.triage import RouteLoss, triage
from tachograph.terminal import table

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
