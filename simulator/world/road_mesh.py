"""Turns the lanes and their markings into flat faces. A road's are built when a camera first comes near it."""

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
"""A camera sees roads and boxes up to this far away."""
KERB_M = 0.152
"""CARLA raises a sidewalk's mesh by this much, but not its waypoints."""

# These are CARLA's semantic tags.
ROAD = 1
SIDEWALK = 2
ROAD_LINE = 24

_ASPHALT_RGB = (88, 88, 92)
_PAVING_RGB = (165, 160, 150)
_WHITE_RGB = (240, 240, 240)
_YELLOW_RGB = (235, 200, 50)

_STEP_M = 1.5
"""A lane is sampled at this interval."""
_LONGEST_STEPS = 6
"""One face spans no more than this many steps of a lane."""
_STRAIGHT_M = 0.02
"""Samples that lie this close to a straight line are joined into one face."""
_DASH_STEPS = 2
"""The dashes of a broken line, and the gaps between them, are this many steps long."""
_LINE_HALF_WIDTH_M = 0.07
"""A marking reaches this far to each side of its lane's edge."""
_INDEX_STEP_M = 25.0
"""The index that finds the roads near a place has a point at this interval along each lane."""
_CELL_M = 20.0
"""The faces around a camera are gathered once for each square cell with this side."""
_EARLIER_CELLS = 3
"""The faces of this many earlier cells are kept beside those of the newest."""
_UNPAINTED = carla.LaneMarkingType.NONE, carla.LaneMarkingType.Curb, carla.LaneMarkingType.Grass
"""Markings of these types are not drawn."""


class Faces(NamedTuple):
    """Holds flat, four-cornered faces for a camera to paint."""

    corners: Floats
    """Each face has these four corners, in order around it."""
    looks: NDArray[np.int64]
    """Each face has this red, green, blue, semantic tag and actor id."""

    @classmethod
    def joined(cls, parts: "list[Faces]") -> "Faces":
        corners, looks = zip((np.zeros((0, 4, 3)), np.zeros((0, 5), np.int64)), *parts, strict=True)
        return cls(np.concatenate(corners), np.concatenate(looks))


class RoadMesh:
    """Builds the faces of a town's roads on demand, and keeps them."""

    def __init__(self, road_map: carla.Map) -> None:
        self._map = road_map
        samples = [(lane.road_id, lane.transform.location) for lane in road_map.generate_waypoints(_INDEX_STEP_M)]
        self._index = np.array([(road, place.x, place.y) for road, place in samples])
        self._roads: dict[int, Faces] = {}
        self._cells: dict[tuple[int, int], Faces] = {}

    def around(self, x: float, y: float) -> Faces:
        """Returns the faces that are within sight of a place."""
        cell = round(x / _CELL_M), round(y / _CELL_M)
        if cell not in self._cells:
            centre = np.multiply(cell, _CELL_M)
            is_near = np.linalg.norm(self._index[:, 1:] - centre, axis=1) < SIGHT_M + _INDEX_STEP_M
            faces = Faces.joined([self._road(int(road)) for road in np.unique(self._index[is_near, 0])])
            kept = np.linalg.norm(faces.corners[:, 0, :2] - centre, axis=1) < SIGHT_M
            self._cells = dict(list(self._cells.items())[-_EARLIER_CELLS:])
            self._cells[cell] = Faces(faces.corners[kept], faces.looks[kept])
        return self._cells[cell]

    def _road(self, road_id: int) -> Faces:
        """Returns the faces of one road's lanes and markings."""
        if road_id not in self._roads:
            strips: dict[tuple[object, ...], list[tuple[int, Floats]]] = defaultdict(list)
            for number, lanes in enumerate(self._cross_sections(road_id)):
                for lane in lanes:
                    for name, edges in _strips_across(lane, number):
                        strips[(lane.section_id, lane.lane_id, *name)].append((number, edges))
            self._roads[road_id] = Faces.joined([_faces(samples, name[-4:]) for name, samples in strips.items()])
        return self._roads[road_id]

    def _cross_sections(self, road_id: int) -> Iterator[list[carla.Waypoint]]:
        """Yields the lanes across a road at each step from its start to its end.

        The client does not tell a road's length, so the end is found by halving the step.
        """

        def across(s: float) -> list[carla.Waypoint]:
            sides = ((self._map.get_waypoint_xodr(road_id, n, s) for n in itertools.count(d, d)) for d in (-1, 1))
            return [lane for side in sides for lane in itertools.takewhile(bool, side)]

        s = 0.0
        step = _STEP_M
        while lanes := across(s):
            yield lanes
            s += step
        s -= step
        step /= 2
        while step > _STRAIGHT_M:
            if across(s + step):
                s += step
            step /= 2
        yield across(s)


def _strips_across(lane: carla.Waypoint, number: int) -> Iterator[tuple[tuple[object, ...], Floats]]:
    """Yields the name and the left and right edge of a lane's strip, and of each of its markings.

    A strip's name ends with its colour and its tag. `number` counts the cross-sections, and places the dashes.
    """
    pose = lane.transform
    half = lane.lane_width / 2
    place = pose.location
    yaw = math.radians(pose.rotation.yaw)
    is_sidewalk = lane.lane_type == carla.LaneType.Sidewalk

    def edges(*offsets: float) -> Floats:
        z = place.z + (KERB_M if is_sidewalk else 0.0)
        return np.array([(place.x - right * math.sin(yaw), place.y + right * math.cos(yaw), z) for right in offsets])

    yield (*_PAVING_RGB, SIDEWALK) if is_sidewalk else (*_ASPHALT_RGB, ROAD), edges(-half, half)
    if lane.lane_type == carla.LaneType.Driving and not lane.is_junction:
        for side, marking in (-1, lane.left_lane_marking), (1, lane.right_lane_marking):
            is_gap = (
                marking and marking.type == carla.LaneMarkingType.Broken and number % (2 * _DASH_STEPS) > _DASH_STEPS
            )
            if marking and marking.type not in _UNPAINTED and not is_gap:
                colour = _YELLOW_RGB if marking.color == carla.LaneMarkingColor.Yellow else _WHITE_RGB
                middle = side * half
                yield (side, *colour, ROAD_LINE), edges(middle - _LINE_HALF_WIDTH_M, middle + _LINE_HALF_WIDTH_M)


def _faces(samples: list[tuple[int, Floats]], look: tuple[object, ...]) -> Faces:
    """Joins a strip's numbered samples into faces, which are longer where it runs straight."""
    quads = []
    start = 0
    for index in range(1, len(samples)):
        if samples[index][0] != samples[index - 1][0] + 1:
            start = index
            continue
        goes_on = index + 1 < len(samples) and samples[index + 1][0] == samples[index][0] + 1
        first = samples[start][1]
        here = samples[index][1]
        if goes_on and index - start < _LONGEST_STEPS:
            expected = here + (here - first) / (index - start)
            if np.abs(expected - samples[index + 1][1]).max() < _STRAIGHT_M:
                continue
        quads.append([*first, *here[::-1]])
        start = index
    return Faces(np.reshape(quads, (-1, 4, 3)), np.tile(np.array([*look, 0], np.int64), (len(quads), 1)))
