"""Finds the lights and stop signs near a route, with the geometry that the official criteria give them."""

import itertools
import math
from dataclasses import dataclass

import carla
import numpy as np

from recorder.attempt import Light, MapLane, Plan, StopSign
from scenarios.stage.convert import map_lane, vector

NEAR_M = 120.0
"""The ego stays within 30 m of the route, a light governs from 50 m, and its pole may stand across the junction."""

_WALK_STEP_M = 0.5
_LONGEST_WALK_M = 200.0
_OWN_LINE_M = 20.0


@dataclass(frozen=True)
class SurveyedLight:
    actor: carla.TrafficLight
    record: Light
    stop_lines: list[carla.Waypoint]

    def own_lines(self) -> list[tuple[MapLane, carla.Waypoint]]:
        """A trigger volume can spill onto the opposite lane, whose stop line is then at some other junction."""
        lines = zip(self.record.stop_lines, self.stop_lines, strict=True)
        return [pair for pair in lines if math.dist(pair[0].location, self.record.centre) <= _OWN_LINE_M]


def survey(world: carla.World, road_map: carla.Map, plan: Plan) -> tuple[list[SurveyedLight], list[StopSign]]:
    route = np.array([point.location[:2] for point in plan.points])
    low, high = route.min(axis=0) - NEAR_M, route.max(axis=0) + NEAR_M

    def is_near(actor: carla.Actor) -> bool:
        x, y, _ = vector(actor.get_location())
        in_box = low[0] < x < high[0] and low[1] < y < high[1]
        return bool(in_box and np.hypot(route[:, 0] - x, route[:, 1] - y).min() < NEAR_M)

    actors = world.get_actors()
    lights = [survey_light(actor, road_map) for actor in actors.filter("*traffic_light*") if is_near(actor)]
    return lights, [survey_stop_sign(actor) for actor in actors.filter("*traffic.stop*") if is_near(actor)]


def survey_light(actor: carla.TrafficLight, road_map: carla.Map) -> SurveyedLight:
    pose, volume = actor.get_transform(), actor.trigger_volume
    centre = vector(pose.transform(volume.location))
    cos, sin = math.cos(math.radians(pose.rotation.yaw)), math.sin(math.radians(pose.rotation.yaw))
    samples = (
        road_map.get_waypoint(carla.Location(centre[0] + offset * cos, centre[1] + offset * sin, centre[2]))
        for offset in np.arange(-0.9 * volume.extent.x, 0.9 * volume.extent.x, 1.0).tolist()
    )
    lanes = itertools.groupby(samples, key=lambda waypoint: (waypoint.road_id, waypoint.lane_id))
    lines = [_junction_edge(next(waypoints)) for _, waypoints in lanes]
    record = Light(id=actor.id, location=vector(pose.location), centre=centre, stop_lines=tuple(map(map_lane, lines)))
    return SurveyedLight(actor, record, lines)


def _junction_edge(waypoint: carla.Waypoint) -> carla.Waypoint:
    for _ in range(int(_LONGEST_WALK_M / _WALK_STEP_M)):
        ahead = waypoint.next(_WALK_STEP_M)
        if waypoint.is_junction or not ahead or ahead[0].is_junction:
            break
        waypoint = ahead[0]
    return waypoint


def survey_stop_sign(actor: carla.TrafficSign) -> StopSign:
    pose, volume = actor.get_transform(), actor.trigger_volume
    extent = volume.extent.x, volume.extent.y
    return StopSign(
        id=actor.id, location=vector(pose.location), centre=vector(pose.transform(volume.location)), extent=extent
    )
