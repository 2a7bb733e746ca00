"""A light is run when it shows red while the ego's tail crosses one of its stop lines."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recorder import LightState
from recorder.attempt import Light, MapLane
from recorder.table import Floats, TickTable
from scoring.rules.bench2drive.route import forward
from scoring.rules.score import Infraction, place

TAIL_OVERHANG_M = 1.0
"""The tail runs from 0.8 half-lengths behind the ego's centre to this far behind its bumper."""
_TAIL_START = 0.8
_LINE_REACH = 0.6
"""Lane widths to either side of the lane's centre."""


def red_lights_run(
    ticks: TickTable, lights: Sequence[Light], half_length: float, reach_m: float
) -> Iterator[Infraction]:
    crossings = {
        (row, order)
        for order, light in enumerate(lights)
        for line in light.stop_lines
        for row in _rows_crossing(ticks, line, half_length).tolist()
    }
    last_row, last_light = -1, None
    for row, order in sorted(crossings):
        light = lights[order]
        # After a hit, the official code measures that tick's other lights from the light, not from the ego.
        origin = last_light.location if last_light and row == last_row else ticks["location"][row]
        distance = math.dist(origin, light.centre)
        if light is not last_light and distance <= reach_m and _state(ticks, light, row) is LightState.RED:
            last_row, last_light = row, light
            message = f"Agent ran a red light {light.id} at {place(light.location)}"
            values = {"distance_m": distance, "ego_speed": float(ticks["speed"][row])}
            yield replace(Infraction.at(ticks, row, "red_light", message, **values), actor_id=light.id)


def _rows_crossing(ticks: TickTable, line: MapLane, half_length: float) -> NDArray[np.intp]:
    """The ticks on which the tail is in the line's lane, heads its way, and touches it."""
    rows = np.flatnonzero((ticks["tail_road_id"] == line.road_id) & (ticks["tail_lane_id"] == line.lane_id))
    if not rows.size:
        return rows
    pitch, yaw, _ = ticks["rotation"][rows].T
    centre, heading = ticks["location"][rows, :2], forward(0 * yaw, yaw)[:, :2]
    near, far = (centre - _TAIL_START * half_length * heading, centre - (half_length + TAIL_OVERHANG_M) * heading)
    across = _LINE_REACH * line.width * forward(0, line.yaw + 90)[:2]
    left, right = line.location[:2] - across, line.location[:2] + across
    touching = (_side(left, right, near) * _side(left, right, far) <= 0) & (
        _side(near, far, left) * _side(near, far, right) <= 0
    )
    same_way = forward(pitch, yaw) @ forward(line.pitch, line.yaw) > 0
    return rows[np.flatnonzero(touching & same_way)]


def _side(start: Floats, end: Floats, point: Floats) -> Floats:
    along, to_point = end - start, point - start
    return np.asarray(along[..., 0] * to_point[..., 1] - along[..., 1] * to_point[..., 0])


def _state(ticks: TickTable, light: Light, row: int) -> LightState:
    changes = reversed(ticks.events.light_changes)
    return next((state for at, which, state in changes if which == light.id and at <= row), LightState.UNKNOWN)
