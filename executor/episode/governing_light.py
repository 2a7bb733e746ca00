"""Picks the one traffic light that governs the ego."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import carla

from recorder import LightState
from recorder.attempt import MapLane
from recorder.ticks import EgoState
from scenarios.lane_graph import LaneKey, lane_key
from scenarios.stage.signals import SurveyedLight

REACH_M = 50.0
"""A light governs the ego from this far before its stop line."""
_STEP_M = 0.5
"""The lanes are followed back from a stop line in steps of this length."""


class _Approach(NamedTuple):
    """A lane that leads to a stop line."""

    light: int
    line: MapLane
    s: float
    distance: float
    """The distance from that `s` on the lane to the line."""


class GoverningLight:
    """Follows the ego from tick to tick. A light governs it on the approach, and until it leaves the junction."""

    def __init__(self, lights: Sequence[SurveyedLight]) -> None:
        self._approaches: dict[LaneKey, list[_Approach]] = defaultdict(list)
        for light in lights:
            for line, waypoint in light.own_lines():
                for key, s, distance in _lanes_before(waypoint):
                    self._approaches[key].append(_Approach(light.record.id, line, s, distance))
        self._current: _Approach | None = None
        self._kept: LightState | None = None
        """The state in which the ego has crossed the line, unless that was red."""
        self._been_inside = False

    def step(
        self, ego: EgoState, lane: carla.Waypoint, states: Mapping[int, LightState]
    ) -> tuple[int | None, LightState]:
        """Returns the governing light's id, or None, and the state that counts for the ego."""
        crossed = self._current is not None and self._is_beyond(self._current.line, ego, lane)
        if not crossed:
            self._current = self._next_on(lane, ego)
            self._kept = None
            self._been_inside = False
        if self._current is None:
            return None, LightState.UNKNOWN
        state = self._kept or states[self._current.light]
        if crossed:
            self._been_inside |= lane.is_junction
            # Red follows the live light, so that a car that overshot can still wait for green.
            self._kept = None if state is LightState.RED else state
        return self._current.light, state

    def _is_beyond(self, line: MapLane, ego: EgoState, lane: carla.Waypoint) -> bool:
        """Returns whether the ego is past the line, and not yet out of the junction."""
        if lane.is_junction:
            return True
        dx, dy = ego.location[0] - line.location[0], ego.location[1] - line.location[1]
        past = dx * math.cos(math.radians(line.yaw)) + dy * math.sin(math.radians(line.yaw)) > 0
        return past and not self._been_inside and math.hypot(dx, dy) < 2 * line.width

    def _next_on(self, lane: carla.Waypoint, ego: EgoState) -> _Approach | None:
        """Returns the nearest approach on that lane, if it is within reach and the ego drives the lane's way."""
        approaches = self._approaches.get(lane_key(lane))
        if not approaches or math.cos(math.radians(ego.rotation[1] - lane.transform.rotation.yaw)) <= 0:
            return None
        nearest = min(approaches, key=lambda approach: approach.distance + abs(lane.s - approach.s))
        return nearest if nearest.distance + abs(lane.s - nearest.s) <= REACH_M else None


def _lanes_before(line: carla.Waypoint) -> Iterator[tuple[LaneKey, float, float]]:
    """Yields each lane that leads to a stop line, with an `s` on it and the distance from there to the line.

    The search ends at the previous junction, inside which no later light may govern.
    """
    seen = set()
    frontier = [line]
    for step in range(int(REACH_M / _STEP_M) + 1):
        for waypoint in frontier:
            if not waypoint.is_junction and lane_key(waypoint) not in seen:
                seen.add(lane_key(waypoint))
                yield lane_key(waypoint), waypoint.s, step * _STEP_M
        # A line that lies inside its junction is approached through it.
        frontier = [w for waypoint in frontier for w in waypoint.previous(_STEP_M) if not (seen and w.is_junction)]
