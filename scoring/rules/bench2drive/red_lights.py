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
"""The tail is a line along the ego's axis, which ends this far behind its rear bumper."""
_TAIL_START_HALF_LENGTHS = 0.8
"""The tail begins this far behind the ego's centre."""
_LINE_REACH_LANE_WIDTHS = 0.6
"""A stop line reaches this far to either side of its lane's centre."""


def red_lights_run(
    ticks: TickTable, lights: Sequence[Light], half_length: float, reach_m: float
) -> Iterator[Infraction]:
    """Yields an infraction for each red light that was run. The same light does not count twice in a row."""
    crossings = {
        (row, order)
        for order, light in enumerate(lights)
        for line in light.stop_lines
        for row in _rows_crossing(ticks, line, half_length).tolist()
    }
    last_row = -1
    last_light = None
    for row, order in sorted(crossings):
        light = lights[order]
        # After a hit, the official code measures that tick's other lights from the light, not from the ego.
        origin = last_light.location if last_light and row == last_row else ticks["location"][row]
        distance = math.dist(origin, light.centre)
        if light is not last_light and distance <= reach_m and _state(ticks, light, row) is LightState.RED:
            last_row = row
            last_light = light
            message = f"Agent ran a red light {light.id} at {place(light.location)}"
            values = {"distance_m": distance, "ego_speed": float(ticks["speed"][row])}
            yield replace(Infraction.at(ticks, row, "red_light", message, **values), actor_id=light.id)


def _rows_crossing(ticks: TickTable, line: MapLane, half_length: float) -> NDArray[np.intp]:
    """Returns the ticks on which the tail is in the line's lane, heads its way, and touches it."""
    rows = np.flatnonzero((ticks["tail_road_id"] == line.road_id) & (ticks["tail_lane_id"] == line.lane_id))
    if not rows.size:
        return rows
    pitch, yaw, _ = ticks["rotation"][rows].T
    centre = ticks["location"][rows, :2]
    heading = forward(0 * yaw, yaw)[:, :2]
    near = centre - _TAIL_START_HALF_LENGTHS * half_length * heading
    far = centre - (half_length + TAIL_OVERHANG_M) * heading
    across = _LINE_REACH_LANE_WIDTHS * line.width * forward(0, line.yaw + 90)[:2]
    left = line.location[:2] - across
    right = line.location[:2] + across
    touching = (_side(left, right, near) * _side(left, right, far) <= 0) & (
        _side(near, far, left) * _side(near, far, right) <= 0
    )
    same_way = forward(pitch, yaw) @ forward(line.pitch, line.yaw) > 0
    return rows[np.flatnonzero(touching & same_way)]


def _side(start: Floats, end: Floats, point: Floats) -> Floats:
    """Returns a number whose sign tells on which side of the line from `start` to `end` the point lies."""
    along = end - start
    to_point = point - start
    return np.asarray(along[..., 0] * to_point[..., 1] - along[..., 1] * to_point[..., 0])


def _state(ticks: TickTable, light: Light, row: int) -> LightState:
    """Returns what the light showed on that row's tick."""
    changes = reversed(ticks.events.light_changes)
    return next((state for at, which, state in changes if which == light.id and at <= row), LightState.UNKNOWN)
