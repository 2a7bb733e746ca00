"""The lights and stop signs near the route: what they show, and where on a path they stop a vehicle."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import carla
import numpy as np

from recorder import LightState
from recorder.attempt import Plan, StopSign
from recorder.base import Vector
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import STEP_M, turn_between
from scenarios.stage.survey import survey

_STATES = {getattr(carla.TrafficLightState, state.value): state for state in LightState}
_SIGN_REACH_M = 4.0


class Stop(NamedTuple):
    distance: float
    """Along the path: of a light's stop line, or of the middle of a sign's box."""
    light: int | None
    """None for a stop sign."""


class Signals:
    def __init__(self, world: carla.World, road_map: carla.Map, plan: Plan) -> None:
        self.lights, self.stop_signs = survey(world, road_map, plan)
        self.actors = {light.record.id: light.actor for light in self.lights}
        self.states: dict[int, LightState] = {}
        self._lines = sorted(
            ((light.record.id, line) for light in self.lights for line, _ in light.own_lines()),
            key=lambda item: item[0],
        )

    def refresh(self) -> None:
        self.states = {light_id: _STATES[actor.state] for light_id, actor in self.actors.items()}

    def must_stop(self, light: int) -> bool:
        return self.states[light] in (LightState.RED, LightState.YELLOW)

    def stops_on(self, path: LanePath) -> list[Stop]:
        stops = [
            Stop(distance, self._lines[index][0])
            for index, distance, right in _passes(path, [line.location for _, line in self._lines])
            if abs(right) < 1.9 and abs(turn_between(path.yaw(distance), self._lines[index][1].yaw)) < 45
        ]
        stops += [
            Stop(distance, None)
            for index, distance, right in _passes(path, [sign.centre for sign in self.stop_signs])
            if abs(right) < _SIGN_REACH_M
            and any(_within(self.stop_signs[index], path.at(distance + d)) for d in range(-3, 4))
        ]
        return sorted(stops, key=lambda stop: stop.distance)


def _passes(path: LanePath, points: list[Vector]) -> Iterator[tuple[int, float, float]]:
    """Each time that the path comes close to a point: the point's index, and where it lies."""
    if not points:
        return
    samples = path.samples[: math.ceil(path.length / STEP_M) + 1]
    apart = np.pad(
        np.linalg.norm(np.array(points)[:, None] - samples, axis=2), ((0, 0), (1, 1)), constant_values=np.inf
    )
    here = apart[:, 1:-1]
    for index, sample in np.argwhere(
        (here < _SIGN_REACH_M + 1) & (here < apart[:, :-2]) & (here <= apart[:, 2:])
    ).tolist():
        yield index, *path.locate(*points[index][:2], STEP_M * sample)


def _within(sign: StopSign, point: Vector) -> bool:
    return all(abs(point[axis] - sign.centre[axis]) < 1.2 * sign.extent[axis] + 0.1 for axis in (0, 1))
