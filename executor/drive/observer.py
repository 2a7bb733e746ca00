"""Reads from the world what the rules will need to know about one tick."""

import math
from dataclasses import dataclass
from typing import Any

import carla

from executor.drive.convert import lane_point, vector
from executor.drive.governing import GoverningLight
from executor.drive.surroundings import Surroundings
from executor.drive.survey import SurveyedLight
from executor.errors import ServerError
from recorder import LightState, Meta
from recorder.ticks import MAX_PROBES, EgoState, NearbyActor
from scenarios.path import Path
from scoring.bench2drive.red_lights import TAIL_OVERHANG_M
from scoring.bench2drive.stop_signs import PROBE_STEP_M

_STATES = {getattr(carla.TrafficLightState, state.value): state for state in LightState}


@dataclass(frozen=True)
class Observation:
    ego: EgoState
    speed: float
    completion: float
    core: dict[str, Any]
    """Further fields of `TickRecord`."""
    detail: dict[str, Any]
    """Further fields of `TickDetail`."""
    actors: list[NearbyActor]


class Observer:
    def __init__(
        self, world: carla.World, road_map: carla.Map, ego: carla.Vehicle, meta: Meta, lights: list[SurveyedLight]
    ) -> None:
        self._map = road_map
        self._ego = ego
        self._tail_m = meta.ego.extent[0] + TAIL_OVERHANG_M
        self._lights = {light.record.id: light.actor for light in lights}
        self._light_states: dict[int, LightState] = {}
        self._governing = GoverningLight(lights)
        self._surroundings = Surroundings(world, ego.id)
        self._path = Path(point.location for point in meta.plan.points)
        self._distance = 0.0
        # In a town without parking lanes, each search for one would go through the whole map.
        self._has_parking = road_map.get_waypoint(ego.get_location(), lane_type=carla.LaneType.Parking) is not None

    def observe(self, snapshot: carla.WorldSnapshot) -> Observation:
        ego = self._ego_state(snapshot)
        x, y, z = ego.location
        location, yaw = carla.Location(x, y, z), math.radians(ego.rotation[1])
        lane = self._map.get_waypoint(location)
        parking = self._has_parking and self._map.get_waypoint(location, lane_type=carla.LaneType.Parking)
        tail = self._map.get_waypoint(
            carla.Location(x - self._tail_m * math.cos(yaw), y - self._tail_m * math.sin(yaw), z)
        )

        states = {light_id: _STATES[actor.state] for light_id, actor in self._lights.items()}
        changes = [item for item in states.items() if self._light_states.get(item[0]) is not item[1]]
        self._light_states = states
        light_id, light_state = self._governing.step(ego, lane, states)

        actors, background_count, background_speed = self._surroundings.step(snapshot, ego.location)
        self._distance, _ = self._path.locate(x, y, self._distance)
        return Observation(
            ego,
            speed=math.hypot(ego.velocity[0], ego.velocity[1]),
            completion=100 * min(max(self._distance / self._path.length, 0.0), 1.0),
            core={
                "traffic_light_state": light_state,
                "road_id": lane.road_id,
                "lane_id": lane.lane_id,
                "is_junction": lane.is_junction,
            },
            detail={
                "frame": snapshot.frame,
                "lane": lane_point(lane),
                "parking": lane_point(parking) if parking else None,
                "probes": _probes(lane),
                "tail_lane": (tail.road_id, tail.lane_id),
                "governing_light": light_id,
                "light_changes": changes,
                "background_count": background_count,
                "background_speed": background_speed,
            },
            actors=actors,
        )

    def _ego_state(self, snapshot: carla.WorldSnapshot) -> EgoState:
        state = snapshot.find(self._ego.id)
        if state is None:
            raise ServerError("the ego vanished from the world")
        pose = state.get_transform()
        rotation = pose.rotation
        return EgoState(
            location=vector(pose.location),
            rotation=(rotation.pitch, rotation.yaw, rotation.roll),
            velocity=vector(state.get_velocity()),
            acceleration=vector(state.get_acceleration()),
            angular_velocity=vector(state.get_angular_velocity()),
            speed_limit=self._ego.get_speed_limit(),
        )


def _probes(lane: carla.Waypoint) -> list[tuple[float, float]]:
    points: list[tuple[float, float]] = []
    while len(points) < MAX_PROBES and (ahead := lane.next(PROBE_STEP_M)):
        lane = ahead[0]
        location = lane.transform.location
        points.append((location.x, location.y))
    return points
