"""The `core` rule set is a short definition of a score, which needs only the core fields of a tick."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, NonNegativeFloat

from recorder import EndReason, Log, TickRecord
from recorder.attempt import Plan, StopSign
from recorder.table import TickTable, tabulate
from scoring.rules.bench2drive.collisions import collision_infraction
from scoring.rules.bench2drive.scenarios import failures_to_yield, scenario_timeouts
from scoring.rules.bench2drive.stop_signs import stop_signs_run
from scoring.rules.score import Findings, Infraction, Percent, StrictModel

_OUT_OF_TIME = (EndReason.TICK_CAP, EndReason.ROUTE_TIMEOUT, EndReason.BLOCKED)
"""`core` takes a drive that the executor ended in one of these ways for timed out."""
_CLOCK_NOISE_S = 1e-6
"""Times this close count as equal, so that 600 steps of 0.05 s make 30 s whatever their floating-point sum."""


class CoreThresholds(StrictModel):
    """A rule file may change these numbers of the `core` rules. `docs/rules.md` explains each."""

    completed_percent: Percent = 99.0
    contact_gap_s: NonNegativeFloat = 5.0
    red_light_speed_mps: NonNegativeFloat = 1.0
    red_light_ticks: Annotated[int, Field(ge=0, le=10_000)] = 3
    blocked_speed_mps: NonNegativeFloat = 0.05
    blocked_s: NonNegativeFloat = 30.0
    deviation_ticks: Annotated[int, Field(ge=1, le=10_000)] = 5
    stop_speed_mps: NonNegativeFloat = 0.1


def judge(log: Log, limits: CoreThresholds) -> Findings:
    """Applies the `core` rules to a log. A bare tick file has no plan, so deviation and stop signs go unchecked."""
    road_ids, stop_signs = (log.meta.plan.road_ids, log.meta.stop_signs) if log.meta else (None, ())
    return judge_ticks(log.ticks, limits, road_ids, log.end.reason if log.end else None, stop_signs)


def judge_ticks(
    ticks: TickTable,
    limits: CoreThresholds,
    road_ids: Collection[int] | None,
    recorded_end: EndReason | None,
    stop_signs: Sequence[StopSign] = (),
) -> Findings:
    """Applies the `core` rules to the ticks, up to the first on which one of them ends the route."""
    endings = [ending for ending in (blocked(ticks, limits), deviation(ticks, road_ids, limits)) if ending]
    found: list[Infraction] = []
    reason = EndReason.ROUTE_TIMEOUT if recorded_end in _OUT_OF_TIME else recorded_end
    if endings:
        row, reason, infraction = min(endings, key=lambda ending: ending[0])
        ticks = ticks.head(row + 1)
        found.append(infraction)
    elif reason is EndReason.DEVIATED:
        found.append(Infraction.at(ticks, -1, "route_dev", "The executor found the ego too far from the route"))

    completion = float(ticks["completion"][-1]) if len(ticks) else 0.0
    completed = completion >= limits.completed_percent
    if reason in _OUT_OF_TIME and not completed:
        found.append(Infraction.at(ticks, -1, "route_timeout", "Route timeout.", route_completion=completion))
    found += [*collisions(ticks, limits), *red_lights(ticks, limits)]
    found += stop_signs_run(ticks, stop_signs, limits.stop_speed_mps)
    found += [*scenario_timeouts(ticks), *failures_to_yield(ticks)]
    return Findings(completion, found, completed, reason, len(ticks))


def collision_kind(actor_type: str | None) -> str:
    """Returns the kind of infraction for hitting such an actor.

    An unknown one counts as static, so it is never free.
    """
    name = (actor_type or "").lower()
    if "pedestrian" in name or "walker" in name:
        return "collisions_pedestrian"
    return "collisions_vehicle" if "vehicle" in name else "collisions_layout"


def collisions(ticks: TickTable, limits: CoreThresholds) -> Iterator[Infraction]:
    """Yields one infraction per physical contact, however many frames report it."""
    time = ticks["sim_time"]
    last_row: dict[tuple[int | None, str | None], int] = {}
    for contact in ticks.events.contacts:
        row = contact.row
        actor_id = contact.actor_id
        actor_type = contact.actor_type
        previous = last_row.get((actor_id, actor_type))
        last_row[actor_id, actor_type] = row
        if previous is None:
            continues_contact = False
        elif actor_id is None:
            continues_contact = row - previous == 1
        else:
            continues_contact = time[row] - time[previous] <= limits.contact_gap_s + _CLOCK_NOISE_S
        if continues_contact:
            continue
        message = f"Collided with {actor_type or 'an unknown object'}"
        yield collision_infraction(ticks, contact, collision_kind(actor_type), message, actor_id=actor_id)


def red_lights(ticks: TickTable, limits: CoreThresholds) -> Iterator[Infraction]:
    """Yields one infraction for each red period in which the ego moves through a junction and keeps moving."""
    if not len(ticks):
        return
    red = ticks["red"] == 1
    moving = np.append(ticks["speed"] > limits.red_light_speed_mps, np.ones(limits.red_light_ticks, bool))
    keeps_moving = sliding_window_view(moving, limits.red_light_ticks + 1).all(axis=1)
    rows = np.flatnonzero(red & (ticks["is_junction"] == 1) & keeps_moving)
    _, firsts = np.unique(np.cumsum(~red)[rows], return_index=True)
    for row in rows[firsts].tolist():
        speed = float(ticks["speed"][row])
        yield Infraction.at(ticks, row, "red_light", "Drove through a junction on red", ego_speed=speed)


def blocked(ticks: TickTable, limits: CoreThresholds) -> tuple[int, EndReason, Infraction] | None:
    """Returns the row, the reason and the infraction if the ego stands still for too long.

    A red light stops that clock without resetting it.
    """
    rows = np.arange(len(ticks))
    still = ticks["speed"] < limits.blocked_speed_mps
    since = np.minimum(np.maximum.accumulate(np.where(still, 0, rows + 1)), rows)
    clock = np.cumsum(np.diff(ticks["sim_time"], prepend=ticks["sim_time"][:1]) * (ticks["red"] == 0))
    stood_s = clock - clock[since]
    too_long = stood_s >= limits.blocked_s - _CLOCK_NOISE_S
    blocked_rows = np.flatnonzero(still & too_long & (ticks["completion"][since] < limits.completed_percent))
    if not blocked_rows.size:
        return None
    row = int(blocked_rows[0])
    values = {"since_tick": int(ticks["tick"][since[row]]), "stood_s": float(stood_s[row])}
    return row, EndReason.BLOCKED, Infraction.at(ticks, row, "vehicle_blocked", "Stood still too long", **values)


def deviation(
    ticks: TickTable, road_ids: Collection[int] | None, limits: CoreThresholds
) -> tuple[int, EndReason, Infraction] | None:
    """Returns the row, the reason and the infraction if the ego is on no road of the route for several ticks.

    Junction roads overlap, so they all count as on the route.
    """
    if not road_ids or len(ticks) < limits.deviation_ticks:
        return None
    off = ~np.isin(ticks["road_id"], list(road_ids)) & (ticks["is_junction"] == 0)
    starts = np.flatnonzero(sliding_window_view(off, limits.deviation_ticks).all(axis=1))
    if not starts.size:
        return None
    row = int(starts[0]) + limits.deviation_ticks - 1
    road = None if np.isnan(ticks["road_id"][row]) else int(ticks["road_id"][row])
    return row, EndReason.DEVIATED, Infraction.at(ticks, row, "route_dev", "Left the route's roads", road_id=road)


class LiveEndings:
    """Applies `blocked` and `deviation` while a route is driven, to as few of the latest ticks as they need."""

    at_goal = False
    """`core` has no rule that ends a route at its goal."""

    def __init__(self, plan: Plan, limits: CoreThresholds) -> None:
        self._road_ids = plan.road_ids
        self._limits = limits
        self._rows = tabulate([]).rows

    def step(self, tick: TickRecord) -> EndReason | None:
        """Takes the next tick, and returns why the route ends on it, or None if it goes on."""
        if tick.ego_speed >= self._limits.blocked_speed_mps:
            self._rows = self._rows[-self._limits.deviation_ticks :]
        latest = tabulate([(tick.tick, tick)])
        self._rows = np.concatenate([self._rows, latest.rows])
        ticks = TickTable(self._rows, latest.events)
        ending = blocked(ticks, self._limits) or deviation(ticks, self._road_ids, self._limits)
        return ending[1] if ending else None
