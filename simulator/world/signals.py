"""Builds lights, signs and their trigger boxes from a map's signals, as CARLA does for a level that has none.

The stop signs of CARLA's small towns were placed by hand, and most are not in the map.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import carla
import numpy as np

from simulator.world.actors import Body
from simulator.world.geometry import Box, Pose, Vector

# These are the type ids of the signals' actors.
LIGHT = "traffic.traffic_light"
STOP = "traffic.stop"
YIELD = "traffic.yield"
SPEED_LIMIT = "traffic.speed_limit"

_KINDS = {
    **dict.fromkeys(["1000001", "1000002", *map(str, range(1000007, 1000021)), "F", "W", "A"], LIGHT),
    "206": STOP,
    "205": YIELD,
    "274": SPEED_LIMIT,
}
"""A signal of one of these OpenDRIVE types becomes an actor of this kind. Other signals are left out."""
_SETBACK_M = 3.0
"""The trigger box of a light, a stop sign or a yield sign lies up to this far before it."""
_HALF_LENGTH_M = 1.5
"""A trigger box reaches this far along its lane, each way from its centre."""
_ON_THE_LANE_M = 0.5
"""A stop sign that was placed by hand fits the map if it is this close to the centre of a lane."""
_HOUSING_EXTENT_M = (0.25, 0.25, 0.6)
"""A light's housing has these half-extents."""
_PLATE_EXTENT_M = (0.34, 0.04, 0.34)
"""A sign's plate has these half-extents."""
_HOUSING_HEIGHT_M = 3.2
"""The centre of a light's housing is this high above the road."""
_PLATE_HEIGHT_M = 2.0
"""The centre of a sign's plate is this high above the road."""
_ROADSIDE_M = 2.5
"""The plate of a stop sign that was placed by hand is shown this far to the right of its lane's centre."""
_CELL_M = 20.0
"""Trigger boxes are looked up on a grid whose square cells have this side."""
_LONGEST_REACH_M = 8.0
"""A vehicle's centre is never further than this from the centre of a box that it touches."""


class Controller(NamedTuple):
    """A controller names the lights that switch together, and the group in which they take their turn."""

    signal_ids: list[str]
    group: str


@dataclass(frozen=True)
class Signal:
    """A signal is a light or a sign, with a trigger box on each lane that it governs."""

    id: str
    kind: str
    value: float
    """A speed limit sign shows this value."""
    pose: Pose
    boxes: list[Box]
    centre: Vector
    """The trigger volume, which encloses all the boxes, has its centre here in the signal's frame."""
    extent: Vector

    @property
    def type_id(self) -> str:
        return f"{self.kind}.{self.value:.0f}" if self.kind == SPEED_LIMIT else self.kind

    @property
    def head(self) -> tuple[Pose, Vector]:
        """Returns the centre and the half-extents of a light's housing, or of a sign's plate."""
        pose = self.pose._replace(z=self.boxes[0].z)
        if self.kind == LIGHT:
            return pose._replace(z=pose.z + _HOUSING_HEIGHT_M), _HOUSING_EXTENT_M
        if not self.id:  # a stop sign that was placed by hand stands in the middle of its lane
            pose = Pose(*pose.to_world((0.0, _ROADSIDE_M, 0.0)), yaw=pose.yaw + 90.0)
        return pose._replace(z=pose.z + _PLATE_HEIGHT_M), _PLATE_EXTENT_M


class Trigger(NamedTuple):
    """A trigger is one trigger box of a signal, with a number that is unique in its town."""

    number: int
    box: Box
    signal: int
    """The box belongs to the signal with this index in `TownSignals.all`."""


class TownSignals:
    """Holds a town's lights and signs, lights first, and finds the trigger boxes that a vehicle touches."""

    def __init__(self, lights: list[Signal], signs: list[Signal], groups: list[list[list[int]]]) -> None:
        self.lights = lights
        self.all = lights + signs
        self.places = np.reshape([signal.pose[:2] for signal in self.all], (-1, 2))
        self.groups = groups
        """The lights' indices are listed here by junction and by controller. A light may have no controller."""
        self._cells: dict[tuple[int, int], list[Trigger]] = defaultdict(list)
        boxes = ((box, index) for index, signal in enumerate(self.all) for box in signal.boxes)
        for number, (box, index) in enumerate(boxes):
            offsets = (-_LONGEST_REACH_M, _LONGEST_REACH_M)
            for cell in {_cell(box.x + dx, box.y + dy) for dx in offsets for dy in offsets}:
                self._cells[cell].append(Trigger(number, box, index))

    def touched_by(self, body: Body) -> list[Trigger]:
        """Returns the triggers whose boxes the body touches."""
        x, y = body.pose[:2]
        near = body.extent[0] + body.extent[1] + 2 * _HALF_LENGTH_M
        return [
            trigger
            for trigger in self._cells.get(_cell(x, y), ())
            if math.hypot(trigger.box.x - x, trigger.box.y - y) < near and trigger.box.touches(body.box())
        ]


def build_signals(
    road_map: carla.Map, controllers: list[Controller], stop_signs: list[tuple[float, float]]
) -> TownSignals:
    """Builds a map's lights and signs, and groups the lights by their controllers.

    `stop_signs` take the place of the map's own, unless they miss its lanes: then the map only has their town's name.
    """
    references = defaultdict(list)
    for landmark in road_map.get_all_landmarks():
        if landmark.type in _KINDS and landmark.name != "Stencil_STOP":
            references[landmark.id].append(landmark)
    signals = [_signal(road_map, landmarks) for _, landmarks in sorted(references.items())]
    signals = [signal for signal in signals if signal.boxes]
    placed = [_placed_stop_sign(road_map, x, y) for x, y in stop_signs]
    if placed and all(
        math.dist(s.pose[:2], place) < _ON_THE_LANE_M for s, place in zip(placed, stop_signs, strict=True)
    ):
        signals = [signal for signal in signals if signal.kind != STOP] + placed
    lights = [signal for signal in signals if signal.kind == LIGHT]

    unassigned = {light.id: index for index, light in enumerate(lights)}
    groups = defaultdict(list)
    for controller in controllers:
        members = []
        for name in controller.signal_ids:
            if name in unassigned:
                members.append(unassigned[name])
                del unassigned[name]
        if members:
            groups[controller.group].append(members)
    return TownSignals(lights, [signal for signal in signals if signal.kind != LIGHT], list(groups.values()))


def _signal(road_map: carla.Map, landmarks: list[carla.Landmark]) -> Signal:
    """Builds one signal from all the landmarks that refer to it."""
    first = landmarks[0]
    kind = _KINDS[first.type]
    lanes = [lane for landmark in landmarks for lane in _lanes(road_map, landmark)]
    if kind != SPEED_LIMIT:
        lanes = [_set_back(lane) for lane in lanes]
    boxes = [_box(lane) for lane in {(lane.road_id, lane.lane_id): lane for lane in lanes}.values()]
    # Consumers find a light's lanes by sampling its volume along the actor's x axis, so that axis crosses
    # them. They take a sign's extents to be along the world's axes.
    yaw = lanes[0].transform.rotation.yaw if lanes and kind == LIGHT else first.transform.rotation.yaw
    place = first.transform.location
    pose = Pose(place.x, place.y, place.z, yaw=yaw + 90.0)
    centre, extent = _enclose(boxes, pose.yaw if kind == LIGHT else 0.0) if boxes else (pose[:3], (0.0, 0.0, 0.0))
    return Signal(first.id, kind, first.value, pose, boxes, pose.to_local(centre), extent)


def _placed_stop_sign(road_map: carla.Map, x: float, y: float) -> Signal:
    """Builds a stop sign that was placed by hand, in the middle of its lane.

    The real box's size is unknown, so it has that of a generated one.
    """
    lane = road_map.get_waypoint(carla.Location(x, y))
    box = _box(lane)
    pose = Pose(box.x, box.y, box.z, yaw=lane.transform.rotation.yaw)
    return Signal("", STOP, 0.0, pose, [box], (0.0, 0.0, 0.0), _enclose([box], 0.0)[1])


def _lanes(road_map: carla.Map, landmark: carla.Landmark) -> Iterator[carla.Waypoint]:
    """Yields a waypoint at the landmark on each driving lane for which it is valid."""
    for ends in landmark.get_lane_validities():
        for lane_id in range(min(ends), max(ends) + 1):
            if lane_id == 0:  # this is the road's centre line, and no lane
                continue
            lane = road_map.get_waypoint_xodr(landmark.road_id, lane_id, landmark.s)
            if lane is None:  # the lookup refuses an s at the very end of the road
                lane = road_map.get_waypoint_xodr(landmark.road_id, lane_id, landmark.s - 1e-3)
            if lane is not None and lane.lane_type == carla.LaneType.Driving:
                yield lane


def _set_back(lane: carla.Waypoint) -> carla.Waypoint:
    """Returns where the box of a light or sign goes: a little before it, and before the junction if possible."""
    if lane.is_junction:
        entry = _back(lane, math.inf).previous(0.2)
        if len(entry) == 1 and not entry[0].is_junction:
            lane = entry[0]
    return _back(lane, _SETBACK_M)


def _back(lane: carla.Waypoint, distance: float) -> carla.Waypoint:
    """Returns the waypoint up to `distance` back along the lane, without leaving the road."""
    start = lane.s
    while abs(lane.s - start) < distance - 0.05:
        previous = lane.previous(0.1)
        if not previous or previous[0].road_id != lane.road_id or abs(previous[0].s - lane.s) > 0.2:
            break
        lane = previous[0]
    return lane


def _box(lane: carla.Waypoint) -> Box:
    """Returns a trigger box at the waypoint, which is half as wide as its lane."""
    place = lane.transform.location
    yaw = lane.transform.rotation.yaw
    return Box.at((place.x, place.y, place.z), yaw, (_HALF_LENGTH_M, max(lane.lane_width / 4, 0.01), 1.0))


def _enclose(boxes: list[Box], yaw: float) -> tuple[Vector, Vector]:
    """Returns the world centre and the half-extents of the smallest box with this yaw around all the others."""
    frame = Box.at((0.0, 0.0, 0.0), yaw, (0.0, 0.0, 0.0))
    spans = [[(b.x * ux + b.y * uy, b.reach(ux, uy)) for b in boxes] for ux, uy in frame.axes()]
    spans.append([(b.z, b.half_height) for b in boxes])
    bounds = [(min(c - r for c, r in span), max(c + r for c, r in span)) for span in spans]
    x, y, z = ((low + high) / 2 for low, high in bounds)
    length, width, height = ((high - low) / 2 for low, high in bounds)
    return Pose(yaw=yaw).to_world((x, y, z)), (length, width, height)


def _cell(x: float, y: float) -> tuple[int, int]:
    return math.floor(x / _CELL_M), math.floor(y / _CELL_M)
