"""Finds the lights and stop signs near the route, what they show, and where on a path they stop a vehicle."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import carla
import numpy as np

from recorder import LightState
from recorder.attempt import Light, MapLane, Plan, StopSign
from recorder.base import Vector
from scenarios.stage.convert import map_lane, vector
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import STEP_M, turn_between

_STATES = {getattr(carla.TrafficLightState, state.value): state for state in LightState}
_SIGN_REACH_M = 4.0
"""A stop sign can govern a path only if its box's centre is this close to it."""
_NEAR_M = 120.0
"""Signals this close to the route are surveyed.

The ego stays within 30 m of the route, a light governs from 50 m, and its pole may stand across the junction.
"""
_WALK_STEP_M = 0.5
"""A lane is followed to its junction in steps of this length."""
_LONGEST_WALK_M = 200.0
"""A lane is followed no further than this in search of its junction."""
_OWN_LINE_M = 20.0
"""A stop line that is further from a light's trigger volume belongs to another junction."""
_LINE_ASIDE_M = 1.9
"""A path crosses a stop line if it passes this close to the line's middle."""
_LINE_DEG = 45
"""A stop line governs a path only if its lane's heading is this close to the path's."""


class Stop(NamedTuple):
    """A stop is a place on a path at which a light or a stop sign can halt a vehicle."""

    distance: float
    """A light's stop line, or the middle of a sign's box, lies at this distance along the path."""
    light: int | None
    """The light has this id. A stop sign has None."""


class SurveyedLight(NamedTuple):
    """Holds a traffic light's actor, its record for the log, and the waypoints of its stop lines."""

    actor: carla.TrafficLight
    record: Light
    stop_lines: list[carla.Waypoint]

    def own_lines(self) -> list[tuple[MapLane, carla.Waypoint]]:
        """Returns the stop lines at the light's own junction, each as its record and its waypoint.

        A trigger volume can spill onto the opposite lane, whose stop line is then at some other junction.
        """
        lines = zip(self.record.stop_lines, self.stop_lines, strict=True)
        return [pair for pair in lines if math.dist(pair[0].location, self.record.centre) <= _OWN_LINE_M]


class Signals:
    """Holds the lights and stop signs near one route, and the state of each light on this tick."""

    def __init__(self, world: carla.World, road_map: carla.Map, plan: Plan) -> None:
        self.lights, self.stop_signs = _survey(world, road_map, plan)
        self.actors = {light.record.id: light.actor for light in self.lights}
        self.states: dict[int, LightState] = {}
        self._lines = sorted(
            ((light.record.id, line) for light in self.lights for line, _ in light.own_lines()),
            key=lambda item: item[0],
        )

    def refresh(self) -> None:
        self.states = {light_id: _STATES[actor.state] for light_id, actor in self.actors.items()}

    def must_stop(self, light: int) -> bool:
        """Returns whether the light with that id shows red or yellow."""
        return self.states[light] in (LightState.RED, LightState.YELLOW)

    def stops_on(self, path: LanePath) -> list[Stop]:
        """Returns the lights and stop signs that govern a path, in the order of driving."""
        stops = [
            Stop(distance, self._lines[index][0])
            for index, distance, right in _passes(path, [line.location for _, line in self._lines])
            if abs(right) < _LINE_ASIDE_M
            and abs(turn_between(path.yaw(distance), self._lines[index][1].yaw)) < _LINE_DEG
        ]
        stops += [
            Stop(distance, None)
            for index, distance, right in _passes(path, [sign.centre for sign in self.stop_signs])
            if abs(right) < _SIGN_REACH_M
            and any(_within(self.stop_signs[index], path.at(distance + d)) for d in range(-3, 4))
        ]
        return sorted(stops, key=lambda stop: stop.distance)


def _survey(world: carla.World, road_map: carla.Map, plan: Plan) -> tuple[list[SurveyedLight], list[StopSign]]:
    """Finds the lights and stop signs near a route, with the geometry that the official criteria give them."""
    route = np.array([point.location[:2] for point in plan.points])
    low, high = route.min(axis=0) - _NEAR_M, route.max(axis=0) + _NEAR_M

    def is_near(actor: carla.Actor) -> bool:
        x, y, _ = vector(actor.get_location())
        in_box = low[0] < x < high[0] and low[1] < y < high[1]
        return bool(in_box and np.hypot(route[:, 0] - x, route[:, 1] - y).min() < _NEAR_M)

    actors = world.get_actors()
    lights = [survey_light(actor, road_map) for actor in actors.filter("*traffic_light*") if is_near(actor)]
    return lights, [survey_stop_sign(actor) for actor in actors.filter("*traffic.stop*") if is_near(actor)]


def survey_light(actor: carla.TrafficLight, road_map: carla.Map) -> SurveyedLight:
    """Finds a light's stop lines, by following each lane under its trigger volume to the junction."""
    pose = actor.get_transform()
    volume = actor.trigger_volume
    centre = vector(pose.transform(volume.location))
    cos, sin = math.cos(math.radians(pose.rotation.yaw)), math.sin(math.radians(pose.rotation.yaw))
    samples = (
        road_map.get_waypoint(carla.Location(centre[0] + offset * cos, centre[1] + offset * sin, centre[2]))
        for offset in np.arange(-0.9 * volume.extent.x, 0.9 * volume.extent.x, 1.0).tolist()
    )
    lanes = itertools.groupby(samples, key=lambda waypoint: (waypoint.road_id, waypoint.lane_id))
    lines = [junction_edge(next(waypoints)) for _, waypoints in lanes]
    record = Light(id=actor.id, location=vector(pose.location), centre=centre, stop_lines=tuple(map(map_lane, lines)))
    return SurveyedLight(actor, record, lines)


def junction_edge(waypoint: carla.Waypoint) -> carla.Waypoint:
    """Returns the lane's last waypoint before the next junction, or the waypoint itself if it is in one."""
    for _ in range(int(_LONGEST_WALK_M / _WALK_STEP_M)):
        ahead = waypoint.next(_WALK_STEP_M)
        if waypoint.is_junction or not ahead or ahead[0].is_junction:
            break
        waypoint = ahead[0]
    return waypoint


def survey_stop_sign(actor: carla.TrafficSign) -> StopSign:
    """Returns a stop sign's record for the log, with the centre and the size of its trigger box."""
    pose = actor.get_transform()
    volume = actor.trigger_volume
    extent = volume.extent.x, volume.extent.y
    return StopSign(
        id=actor.id, location=vector(pose.location), centre=vector(pose.transform(volume.location)), extent=extent
    )


def _passes(path: LanePath, points: list[Vector]) -> Iterator[tuple[int, float, float]]:
    """Yields a point's index, distance along the path and offset to the right, each time the path passes near it."""
    if not points:
        return
    samples = path.samples[: math.ceil(path.length / STEP_M) + 1]
    apart = np.full((len(points), len(samples) + 2), np.inf)
    here = apart[:, 1:-1]
    here[:] = np.linalg.norm(np.array(points)[:, None] - samples, axis=2)
    for index, sample in np.argwhere(
        (here < _SIGN_REACH_M + 1) & (here < apart[:, :-2]) & (here <= apart[:, 2:])
    ).tolist():
        yield index, *path.locate(*points[index][:2], STEP_M * sample)


def _within(sign: StopSign, point: Vector) -> bool:
    """Returns whether a point is in a stop sign's box, which is enlarged a little and lies along the world's axes."""
    return all(abs(point[axis] - sign.centre[axis]) < 1.2 * sign.extent[axis] + 0.1 for axis in (0, 1))
