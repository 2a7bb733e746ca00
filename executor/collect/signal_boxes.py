"""The boxes of the lights and signs around the ego, and which of them bear on it."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import carla
import numpy as np

from executor.collect.boxes import WITHIN_M, Box, labels
from executor.collect.poses import Floats, Pose, inverse
from scenarios.stage.convert import vector
from scenarios.stage.signals import junction_edge
from scenarios.stage.stage import Stage

_LIGHT = "traffic_light"
_SIGN = "traffic_sign"
_TYPES = {
    _LIGHT: (re.compile("traffic_light"), carla.CityObjectLabel.TrafficLight),
    _SIGN: (re.compile("speed_limit|stop|yield"), carla.CityObjectLabel.TrafficSigns),
}
"""The pattern of each class's actor types, and the label under which the level lists its boxes."""
_SURVEY_EVERY_M = 100.0
"""The boxes are listed again after this distance, since a large map lists only those of loaded tiles."""
_FARTHEST_BOX_M = 20.0
"""A box further than this from an actor is not taken for that actor's."""
_TRIGGER_WIDENING = 1.5
"""A trigger volume is widened by this factor in testing whether the route passes it."""


@dataclass(frozen=True)
class _Signal:
    """A traffic light or a traffic sign, with the part of its box that never changes."""

    actor: carla.Actor
    origin: Sequence[float]
    box: Box
    junction_edge: Sequence[float]
    """Where the lane under its trigger volume meets the next junction."""


class SignalBoxes:
    """Annotates the traffic lights and signs near the ego."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._actors = sorted(stage.world.get_actors().filter("traffic.*"), key=lambda actor: actor.id)
        self._surveyed_at = math.inf, math.inf
        self._near: list[_Signal] = []

    def boxes(self, props: list[Box], route_ahead: Floats) -> list[Box]:
        """Returns the boxes of the lights and signs near the ego.

        It sets `affects_ego` for the nearest light and the nearest sign on the ego's way. That sign may be among
        `props`.
        """
        ego = self._stage.ego
        if math.dist(self._surveyed_at, (ego.x, ego.y)) > _SURVEY_EVERY_M:
            self._surveyed_at = ego.x, ego.y
            self._near = [signal for kind in _TYPES for signal in self._survey(kind)]
        boxes: list[Box] = []
        candidates = [prop for prop in props if self._is_ahead(self._lane_point(prop["location"]))]
        for signal in self._near:
            distance = math.dist(signal.origin, (ego.x, ego.y))
            if distance <= WITHIN_M:
                box: Box = {**signal.box, "distance": distance, "affects_ego": False}
                boxes.append(box)
                if box["class"] == _LIGHT:
                    box["state"] = int(signal.actor.state)
                reach = _TRIGGER_WIDENING * np.array(box["trigger_volume_extent"][:2])
                is_on_route = (np.abs(route_ahead - signal.junction_edge) < reach).all(axis=1).any()
                if is_on_route and (box["class"] == _SIGN or self._is_ahead(box["trigger_volume_location"])):
                    candidates.append(box)
        for kind in _TYPES:
            if of_kind := [box for box in candidates if box["class"] == kind]:
                min(of_kind, key=lambda box: box["distance"])["affects_ego"] = True
        return boxes

    def _survey(self, kind: str) -> Iterator[_Signal]:
        """Yields the nearby signals of one kind, each with the level's box for its lamp housing or its plate.

        Actors and boxes are paired by distance, the closest pairs first.
        """
        (pattern, label) = _TYPES[kind]
        reach = WITHIN_M + _SURVEY_EVERY_M
        origins = {actor: vector(actor.get_location())[:2] for actor in self._actors if pattern.search(actor.type_id)}
        actors = [actor for actor, origin in origins.items() if math.dist(origin, self._surveyed_at) < reach]
        level = [(vector(box.location)[:2], box) for box in self._stage.world.get_level_bbs(label)] if actors else []
        level = [(place, box) for place, box in level if math.dist(place, self._surveyed_at) < reach + _FARTHEST_BOX_M]
        pairs = [
            (math.dist(origins[a], place), i, j) for i, a in enumerate(actors) for j, (place, _) in enumerate(level)
        ]
        chosen: dict[int, int] = {}
        for apart, i, j in sorted(pairs):
            if apart <= _FARTHEST_BOX_M and i not in chosen and j not in chosen.values():
                chosen[i] = j
        for i, j in sorted(chosen.items()):
            yield self._signal(kind, actors[i], level[j][1])

    def _signal(self, kind: str, actor: carla.TrafficSign, level_box: carla.BoundingBox) -> _Signal:
        road_map = self._stage.road_map
        pose = Pose.of(level_box)
        volume = actor.trigger_volume
        trigger = vector(actor.get_transform().transform(volume.location))
        box = labels(road_map, actor, kind, actor.type_id, pose) | {
            "center": pose.location,
            "extent": vector(level_box.extent),
            "trigger_volume_location": trigger,
            "trigger_volume_rotation": (np.add(pose.rotation, Pose.of(volume).rotation) % 360).tolist(),
            "trigger_volume_extent": vector(volume.extent),
        }
        if kind == _SIGN:
            box["world2sign"] = inverse(pose.matrix()).tolist()
        edge = junction_edge(road_map.get_waypoint(carla.Location(*trigger))).transform.location
        return _Signal(actor, vector(actor.get_location())[:2], box, vector(edge)[:2])

    def _lane_point(self, place: Sequence[float]) -> Sequence[float]:
        """Returns the nearest point on the centre of a driving lane."""
        return vector(self._stage.road_map.get_waypoint(carla.Location(*place)).transform.location)

    def _is_ahead(self, place: Sequence[float]) -> bool:
        return self._stage.ego.spot.offset_of(place[0], place[1])[0] >= 0
