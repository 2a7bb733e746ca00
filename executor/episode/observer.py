"""Reads from the world what the rules will need to know about one tick."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import carla

from executor.episode.governing_light import GoverningLight
from executor.errors import ServerError
from recorder import LightState, TickDetail, TickRecord
from recorder.base import Vector
from recorder.ticks import MAX_PROBES, EgoState, LanePoint, NearbyActor
from scenarios.stage.actors import ActorState
from scenarios.stage.convert import lane_point, vector
from scenarios.stage.stage import Stage
from scenarios.traffic.vehicles import ROLE as BACKGROUND
from scoring.rules.bench2drive.red_lights import TAIL_OVERHANG_M
from scoring.rules.bench2drive.stop_signs import PROBE_STEP_M

NEARBY_M = 60.0
"""The actors within this distance of the ego are recorded."""
_FALLEN_M = 10.0
"""An ego this far below the nearest lane has fallen."""
_AT_ROAD_LEVEL_M = 1.0
"""An ego that is less than this below the nearest lane has not begun to fall."""
_PARKING_STRIDE_M = 10.0
"""While the nearest parking lane is far away, it is searched for again only after this distance."""


@dataclass(frozen=True)
class Observation:
    """What is known of one tick before the agent answers it."""

    tick: TickRecord
    """The tick's line of the log, so far without the controls and what the scenarios did."""
    detail: TickDetail
    """The `detail` of that line, which here is never None."""
    actors: list[NearbyActor]
    """The other actors within `NEARBY_M` of the ego."""
    sensors: Mapping[str, Any]
    """The data of the episode's own sensors, by id."""


class Observer:
    """Makes each tick's `Observation`. It changes nothing in the stage or the world."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._map = stage.road_map
        self._ego = stage.ego.carla_actor
        self._tail_m = stage.ego.extent[0] + TAIL_OVERHANG_M
        self._light_states: dict[int, LightState] = {}
        self._last_on_a_lane = True
        self._governing = GoverningLight(stage.signals.lights)
        # In a town without parking lanes, each search for one would go through the whole map.
        self._has_parking = self._map.get_waypoint(carla.Location(), lane_type=carla.LaneType.Parking) is not None
        self._parking: tuple[Vector, LanePoint] | None = None
        """The place from which the nearest parking lane was last searched for, and what was found."""

    def observe(self, number: int, ego: EgoState, sensors: Mapping[str, Any]) -> Observation:
        """Returns the observation of the tick to which the stage has been refreshed.

        Each tick must be observed once, since the lights' changes are counted from the last call.
        """
        stage = self._stage
        x, y, z = ego.location
        location = carla.Location(x, y, z)
        yaw = math.radians(ego.rotation[1])
        lane = self._map.get_waypoint(location)
        driving = lane_point(lane)
        self._check_ground(ego, driving)
        tail = self._map.get_waypoint(
            carla.Location(x - self._tail_m * math.cos(yaw), y - self._tail_m * math.sin(yaw), z)
        )

        states = stage.signals.states
        changes = [item for item in states.items() if self._light_states.get(item[0]) is not item[1]]
        self._light_states = states
        light_id, light_state = self._governing.step(ego, lane, states)

        others = stage.actor_cache.others()
        background = [actor.speed for actor in others if actor.role == BACKGROUND and actor.is_vehicle]
        done = (stage.progress - stage.route.start) / (stage.route.end - stage.route.start)
        detail = TickDetail(
            frame=stage.frame,
            ego=ego,
            lane=driving,
            parking=self._closest_parking(ego.location, driving) if self._has_parking else None,
            probes=_probes(lane),
            tail_lane=(tail.road_id, tail.lane_id),
            governing_light=light_id,
            light_changes=tuple(changes),
            background_count=len(background),
            background_speed=statistics.fmean(background) if background else None,
        )
        tick = TickRecord(
            tick=number,
            sim_time=stage.time,
            ego_speed=math.hypot(ego.velocity[0], ego.velocity[1]),
            route_completion=100 * min(max(done, 0.0), 1.0),
            traffic_light_state=light_state,
            road_id=lane.road_id,
            lane_id=lane.lane_id,
            is_junction=lane.is_junction,
            detail=detail,
        )
        nearby = [_nearby(actor) for actor in others if actor.distance(stage.ego) <= NEARBY_M]
        return Observation(tick, detail, nearby, sensors)

    def _closest_parking(self, here: Vector, driving: LanePoint) -> LanePoint:
        """Returns the nearest point of a parking lane.

        The search for a distant one takes a millisecond, so it is put off while none can be the nearer lane.
        Meanwhile, the point that was found last is returned.
        """
        if self._parking:
            there, found = self._parking
            margin = math.dist(there, found.location) - math.dist(here, driving.location)
            if margin > 2 * _PARKING_STRIDE_M and math.dist(here, there) < _PARKING_STRIDE_M:
                return found
        found = lane_point(self._map.get_waypoint(carla.Location(*here), lane_type=carla.LaneType.Parking))
        self._parking = here, found
        return found

    def _check_ground(self, ego: EgoState, lane: LanePoint) -> None:
        """Raises `ServerError` if the ego has fallen through the road.

        To drive off a bridge is the agent's doing. To sink where there is a lane is the server's.
        """
        *centre, level = lane.location
        if level - ego.location[2] < _AT_ROAD_LEVEL_M:
            self._last_on_a_lane = math.dist(centre, ego.location[:2]) < lane.width / 2
        elif level - ego.location[2] > _FALLEN_M and self._last_on_a_lane:
            raise ServerError("the ego fell through the map")

    def ego_state(self, snapshot: carla.WorldSnapshot) -> EgoState:
        """Returns the ego's pose and motion in that snapshot."""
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


def _nearby(actor: ActorState) -> NearbyActor:
    return NearbyActor(
        id=actor.id,
        type_id=actor.type_id,
        role=actor.role,
        location=(actor.x, actor.y, actor.z),
        yaw=actor.yaw,
        speed=actor.speed,
        extent=actor.extent,
    )


def _probes(lane: carla.Waypoint) -> tuple[tuple[float, float], ...]:
    """Returns points along the lane ahead, at which the rule for stop signs looks for a sign."""
    points: list[tuple[float, float]] = []
    while len(points) < MAX_PROBES:
        ahead = lane.next(PROBE_STEP_M)
        if not ahead:
            break
        lane = ahead[0]
        location = lane.transform.location
        points.append((location.x, location.y))
    return tuple(points)
