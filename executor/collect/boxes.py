"""The boxes of the ego and of the vehicles, walkers and props around it."""

import itertools
import math
import re
from typing import Any

import carla
import numpy as np

from executor.collect.poses import Floats, Pose, inverse, moved
from executor.collect.zoo_types import zoo_type
from executor.sensors.rig import forward_speed
from scenarios.stage.actors import ActorState
from scenarios.stage.convert import vector
from scenarios.stage.props import MESH
from scenarios.stage.stage import Stage

Box = dict[str, Any]

WITHIN_M = 100.0
"""Actors within this distance of the ego are annotated."""
_SKIN_M = 0.01
"""A point on a box's very surface counts as inside it."""
_CORNERS = np.array(list(itertools.product((1.0, -1.0), repeat=3)))
"""The corners of a box whose half-extents are 1."""
_PARKED = re.compile(r"/Game/Carla/.*(Car|Truck|Bus|Motorcycle|Bicycle)")
"""Matches the mesh of a prop that is a parked vehicle."""
_SIGN_PROPS = re.compile(r"warning|dirtdebris|cone")
"""Matches the props that the data set counts as traffic signs."""
_CLASSES = "vehicle", "parked", "walker", "traffic_sign"
"""The boxes are listed in this order of their kinds."""


def actor_boxes(stage: Stage, lidar: Floats | None) -> list[Box]:
    """Returns the boxes of the ego, which comes first, and of the actors near it.

    `lidar` has its points in the ego's frame. If it is None, no box has a count of points.
    """
    ego = stage.ego
    boxes = [_body(stage, ego, "ego_vehicle", ego.type_id, "world2ego") | _vehicle(ego.carla_actor)]
    boxes[0]["semantic_tags"] = [boxes[0]["semantic_tags"]]
    near = []
    for actor in stage.actor_cache.others():
        if actor.distance(ego) <= WITHIN_M:
            kind = _kind(actor)
            if kind:
                near.append((kind, actor))
    for kind, actor in sorted(near, key=lambda pair: _CLASSES.index(pair[0])):
        box = _other(stage, actor, kind) | {"distance": actor.distance(ego)}
        if lidar is not None and kind != "traffic_sign":
            box["num_points"] = _count_points(lidar, box, boxes[0])
        boxes.append(box)
    return boxes


def labels(road_map: carla.Map, actor: carla.Actor, kind: str, type_id: str, pose: Pose) -> Box:
    """Returns the keys that every box has, besides its centre and its extent."""
    lane = road_map.get_waypoint(carla.Location(*pose.location))
    return {
        "class": kind,
        "id": str(actor.id),
        "type_id": zoo_type(type_id, actor.attributes),
        "carla_type_id": type_id,
        "location": pose.location,
        "rotation": pose.rotation,
        "semantic_tags": list(actor.semantic_tags),
        "road_id": lane.road_id,
        "lane_id": lane.lane_id,
        "section_id": lane.section_id,
    }


def _kind(actor: ActorState) -> str | None:
    """Returns which of `_CLASSES` the actor belongs to, or None for a prop that is not annotated."""
    if actor.type_id == MESH:
        return "parked" if _PARKED.match(actor.carla_actor.attributes.get("mesh_path", "")) else None
    if actor.type_id.startswith("static."):
        return "traffic_sign" if _SIGN_PROPS.search(actor.type_id) else None
    return actor.type_id.partition(".")[0]


def _other(stage: Stage, actor: ActorState, kind: str) -> Box:
    """Returns the box of an actor other than the ego."""
    live = actor.carla_actor
    attributes = actor.carla_actor.attributes
    if kind == "vehicle":
        motion = {"state": "dynamic", "light_state": str(live.get_light_state())}
        return _body(stage, actor, kind, actor.type_id, "world2vehicle") | _vehicle(live) | motion
    if kind == "parked":
        motion = {"state": "static", "light_state": "NONE"}
        return (
            _body(stage, actor, "vehicle", attributes["mesh_path"], "world2vehicle")
            | motion
            | {"speed": 0.0, "brake": 1.0}
        )
    if kind == "walker":
        person = {"gender": attributes.get("gender", ""), "age": attributes.get("age", ""), "bone": []}
        return _body(stage, actor, kind, actor.type_id, "world2ped") | person | {"speed": float(forward_speed(live))}
    return _body(stage, actor, kind, actor.type_id, "world2sign") | {"affects_ego": False}


def _body(stage: Stage, actor: ActorState, kind: str, type_id: str, inverse_key: str) -> Box:
    """Returns an actor's labels and geometry. The matrix from the world to the actor goes under `inverse_key`."""
    live = actor.carla_actor
    pose = Pose.of(live.get_transform())
    centre = vector(live.bounding_box.location)
    matrix = pose.matrix()
    return labels(stage.road_map, live, kind, type_id, pose) | {
        "bbx_loc": centre,
        "center": moved(matrix, centre).tolist(),
        "extent": actor.extent,
        "world_cord": moved(matrix, _CORNERS * actor.extent + centre).tolist(),
        inverse_key: inverse(matrix).tolist(),
    }


def _vehicle(vehicle: carla.Vehicle) -> Box:
    """Returns the keys that only a vehicle's box has."""
    return {
        "base_type": vehicle.attributes.get("base_type", ""),
        "color": vehicle.attributes.get("color", ""),
        "speed": float(forward_speed(vehicle)),
        "brake": vehicle.get_control().brake,
    }


def _count_points(lidar: Floats, box: Box, ego: Box) -> int:
    """Counts the lidar's points in the box.

    As officially, the box is centred on the actor's origin. For a car that leaves out its upper half.
    """
    origin = moved(np.array(ego["world2ego"]), box["location"])
    near = lidar[np.abs(lidar[:, 0] - origin[0]) < math.hypot(*box["extent"])]
    frame = Pose(origin.tolist(), (0.0, 0.0, box["rotation"][2] - ego["rotation"][2])).matrix()
    return int((np.abs(moved(inverse(frame), near)) < np.add(box["extent"], _SKIN_M)).all(axis=1).sum())
