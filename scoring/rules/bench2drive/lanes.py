"""This rule measures the share of the route that was passed off the road, or against the traffic."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recorder.attempt import MapLane
from recorder.table import TickTable
from scoring.rules.bench2drive.endings import BUDGET_WINDOW_POINTS
from scoring.rules.bench2drive.route import RouteLine, distances
from scoring.rules.score import Infraction

_WRONG_WAY_DEG = 120
"""An ego that leaves a junction at this angle to its lane, or more, drives against the traffic."""
_OPPOSITE_LANE_DEG = 150
"""A lane at more than this angle to the ego's last one runs the other way."""


def outside_route_lanes(
    ticks: TickTable, line: RouteLine, indices: Sequence[int], spawn_lane: MapLane, margin_m: float
) -> Iterator[Infraction]:
    """Yields one infraction for all the distance that was passed outside the route's lanes, if any was.

    `indices` holds, per tick, the route point that `Budget` had reached; this rule advances alike.
    """
    is_outside = _off_road(ticks, margin_m) | (_wrong_way(ticks, spawn_lane) & _direction_checked(ticks))
    steps: list[tuple[int, int, int]] = []
    index = 0
    for row in np.flatnonzero(np.diff(indices, prepend=0)).tolist():
        for passed in line.passed(index, BUDGET_WINDOW_POINTS, *ticks["location"][row].tolist()):
            steps.append((row, index, passed))
            index = passed
    if not steps:
        return
    rows, starts, ends = np.array(steps).T
    metres = distances(np.array(line.points)[starts], np.array(line.points)[ends])
    outside = is_outside[rows] & (metres > 0)
    if outside.any():
        outside_m = float(metres[outside].sum())
        passed_m = float(metres.sum())
        percent = outside_m / passed_m * 100
        message = (
            f"Agent went outside its route lanes for about {round(outside_m, 3)} meters "
            f"({round(percent, 2)}% of the completed route)"
        )
        values = {"outside_m": outside_m, "passed_m": passed_m, "last_tick": int(ticks["tick"][rows[outside][-1]])}
        infraction = Infraction.at(ticks, int(rows[outside][0]), "outside_route_lanes", message, **values)
        yield replace(infraction, percent=min(percent, 100.0), amount=round(outside_m, 3))


def _off_road(ticks: TickTable, margin_m: float) -> NDArray[np.bool_]:
    """Returns, for each tick, whether the ego is more than the margin outside the nearest driving or parking lane."""
    driving = distances(ticks["location"], ticks["lane"])
    parking = distances(ticks["location"], ticks["parking"])
    return np.where(
        parking <= driving,
        parking > ticks["parking_width"] / 2 + margin_m,
        driving > ticks["lane_width"] / 2 + margin_m,
    )


def _wrong_way(ticks: TickTable, spawn_lane: MapLane) -> NDArray[np.bool_]:
    """Returns whether the ego drives against the traffic, per tick. That changes only when the closest lane does."""
    lanes = np.stack([ticks["road_id"], ticks["lane_id"]], axis=1)
    junction = ticks["is_junction"] == 1
    lane_yaw = ticks["lane_yaw"]
    flags = np.zeros(len(ticks), bool)
    wrong = False
    for row in np.flatnonzero(np.diff(lanes, axis=0, prepend=np.nan).any(axis=1)).tolist():
        from_junction = junction[row - 1] if row else spawn_lane.is_junction
        last_yaw = lane_yaw[row - 1] if row else spawn_lane.yaw
        if junction[row]:
            wrong = False
        elif from_junction:
            wrong = _WRONG_WAY_DEG <= (lane_yaw[row] - ticks["rotation"][row, 1]) % 360 <= 360 - _WRONG_WAY_DEG
        elif _OPPOSITE_LANE_DEG < (last_yaw - lane_yaw[row]) % 360 < 360 - _OPPOSITE_LANE_DEG:
            wrong = not wrong
        flags[row:] = wrong
    return flags


def _direction_checked(ticks: TickTable) -> NDArray[np.bool_]:
    """Returns, for each tick, whether driving against the traffic counts. A scenario may allow it."""
    checked = np.ones(len(ticks), bool)
    for row, switch in ticks.events.switches:
        if switch.check == "wrong_direction":
            checked[row:] = switch.on
    return checked
