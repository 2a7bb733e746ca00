"""The lanes and their markings as flat faces. A road's are built when a camera first comes near it."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import carla
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SIGHT_M = 130.0
KERB_M = 0.152
"""CARLA raises a sidewalk's mesh by this much, but not its waypoints."""
ROAD, SIDEWALK, ROAD_LINE = 1, 2, 24

_ASPHALT, _PAVING, _WHITE, _YELLOW = (88, 88, 92), (165, 160, 150), (240, 240, 240), (235, 200, 50)
_STEP_M, _LONGEST_STEPS = 1.5, 6
_STRAIGHT_M = 0.02
"""Samples that lie this close to a straight line are joined into one face."""
_DASH_STEPS = 2
_LINE_HALF_WIDTH_M = 0.07
_INDEX_STEP_M = 25.0
_CELL_M = 20.0
_UNPAINTED = carla.LaneMarkingType.NONE, carla.LaneMarkingType.Curb, carla.LaneMarkingType.Grass


class Faces(NamedTuple):
    corners: Floats
    """Four corners for each face, in order around it."""
    looks: NDArray[np.int64]
    """For each face its red, green and blue, its semantic tag, and its actor's id."""

    @classmethod
    def joined(cls, parts: "list[Faces]") -> "Faces":
        corners, looks = zip((np.zeros((0, 4, 3)), np.zeros((0, 5), np.int64)), *parts, strict=True)
        return cls(np.concatenate(corners), np.concatenate(looks))


class RoadMesh:
    def __init__(self, road_map: carla.Map) -> None:
        self._map = road_map
        samples = [(lane.road_id, lane.transform.location) for lane in road_map.generate_waypoints(_INDEX_STEP_M)]
        self._index = np.array([(road, place.x, place.y) for road, place in samples])
        self._roads: dict[int, Faces] = {}
        self._cells: dict[tuple[int, int], Faces] = {}

    def around(self, x: float, y: float) -> Faces:
        cell = round(x / _CELL_M), round(y / _CELL_M)
        if cell not in self._cells:
            centre = np.multiply(cell, _CELL_M)
            is_near = np.linalg.norm(self._index[:, 1:] - centre, axis=1) < SIGHT_M + _INDEX_STEP_M
            faces = Faces.joined([self._road(int(road)) for road in np.unique(self._index[is_near, 0])])
            kept = np.linalg.norm(faces.corners[:, 0, :2] - centre, axis=1) < SIGHT_M
            self._cells = dict(list(self._cells.items())[-3:]) | {cell: Faces(faces.corners[kept], faces.looks[kept])}
        return self._cells[cell]

    def _road(self, road_id: int) -> Faces:
        if road_id not in self._roads:
            strips: dict[tuple[object, ...], list[tuple[int, Floats]]] = defaultdict(list)
            for number, lanes in enumerate(self._cross_sections(road_id)):
                for lane in lanes:
                    for name, edges in _strips_across(lane, number):
                        strips[(lane.section_id, lane.lane_id, *name)].append((number, edges))
            self._roads[road_id] = Faces.joined([_faces(samples, name[-4:]) for name, samples in strips.items()])
        return self._roads[road_id]

    def _cross_sections(self, road_id: int) -> Iterator[list[carla.Waypoint]]:
        """Goes from the road's start to its end, which the client does not tell and is found by halving."""

        def across(s: float) -> list[carla.Waypoint]:
            sides = ((self._map.get_waypoint_xodr(road_id, n, s) for n in itertools.count(d, d)) for d in (-1, 1))
            return [lane for side in sides for lane in itertools.takewhile(bool, side)]

        s, step = 0.0, _STEP_M
        while lanes := across(s):
            yield lanes
            s += step
        s -= step
        while (step := step / 2) > _STRAIGHT_M:
            s += step if across(s + step) else 0.0
        yield across(s)


def _strips_across(lane: carla.Waypoint, number: int) -> Iterator[tuple[tuple[object, ...], Floats]]:
    """The left and right edge of the lane and of each marking. A strip's name ends with its colour and its tag."""
    pose, half = lane.transform, lane.lane_width / 2
    place, yaw, is_sidewalk = pose.location, math.radians(pose.rotation.yaw), lane.lane_type == carla.LaneType.Sidewalk

    def edges(*offsets: float) -> Floats:
        z = place.z + KERB_M * is_sidewalk
        return np.array([(place.x - right * math.sin(yaw), place.y + right * math.cos(yaw), z) for right in offsets])

    yield (*_PAVING, SIDEWALK) if is_sidewalk else (*_ASPHALT, ROAD), edges(-half, half)
    if lane.lane_type == carla.LaneType.Driving and not lane.is_junction:
        for side, marking in (-1, lane.left_lane_marking), (1, lane.right_lane_marking):
            is_gap = (
                marking and marking.type == carla.LaneMarkingType.Broken and number % (2 * _DASH_STEPS) > _DASH_STEPS
            )
            if marking and marking.type not in _UNPAINTED and not is_gap:
                colour = _YELLOW if marking.color == carla.LaneMarkingColor.Yellow else _WHITE
                middle = side * half
                yield (side, *colour, ROAD_LINE), edges(middle - _LINE_HALF_WIDTH_M, middle + _LINE_HALF_WIDTH_M)


def _faces(samples: list[tuple[int, Floats]], look: tuple[object, ...]) -> Faces:
    quads, start = [], 0
    for index in range(1, len(samples)):
        if samples[index][0] != samples[index - 1][0] + 1:
            start = index
            continue
        goes_on = index + 1 < len(samples) and samples[index + 1][0] == samples[index][0] + 1
        first, here = samples[start][1], samples[index][1]
        if goes_on and index - start < _LONGEST_STEPS:
            expected = here + (here - first) / (index - start)
            if np.abs(expected - samples[index + 1][1]).max() < _STRAIGHT_M:
                continue
        quads.append([*first, *here[::-1]])
        start = index
    return Faces(np.reshape(quads, (-1, 4, 3)), np.tile(np.array([*look, 0], np.int64), (len(quads), 1)))
