"""Knows where a town's roads are level, so that the map need not be searched for every car on every frame."""

import itertools
import math
from collections import defaultdict

import carla

_CELL_M = 1.0
"""The roads are sampled at this interval, and sorted into square cells with this side."""
_NARROWEST_M = 2 * math.sqrt(2) * _CELL_M
"""A lane of this width covers the whole of any cell that its centre line passes through."""
_NEIGHBOURS = tuple(itertools.product(range(-3, 4), repeat=2))
"""The lane that is nearest to a point of a cell has its samples in these cells around that one."""
_ON_THE_ROAD_M = 0.5
"""A point that is further above or below a road may be nearer to another one."""

_Cell = tuple[int, int]


class LevelRoads:
    """Holds the cells on the centre lines of driving lanes around which all roads are level, and of one height."""

    def __init__(self, road_map: carla.Map) -> None:
        self._samples: dict[_Cell, set[float | None]] = defaultdict(set)
        """Each cell has the heights of its samples. None stands for one on a slope, or on a narrow lane."""
        for waypoint in road_map.generate_waypoints(_CELL_M):
            pose = waypoint.transform
            place = pose.location
            is_plain = pose.rotation.pitch % 360 == 0 and waypoint.lane_width >= _NARROWEST_M
            self._samples[_cell(place.x, place.y)].add(place.z if is_plain else None)
        self._heights: dict[_Cell, float | None] = {}
        """Each cell that has been asked about has its height here, or None if it is not known to be level."""

    def height_at(self, x: float, y: float, z: float) -> float | None:
        """Returns the height of the level road on which that point lies, or None if the map must be searched."""
        cell = _cell(x, y)
        if cell not in self._samples:
            return None
        if cell not in self._heights:
            column, row = cell
            around = (self._samples.get((column + dx, row + dy), ()) for dx, dy in _NEIGHBOURS)
            heights = set(itertools.chain.from_iterable(around))
            self._heights[cell] = heights.pop() if len(heights) == 1 else None
        height = self._heights[cell]
        return height if height is not None and abs(z - height) < _ON_THE_ROAD_M else None


def _cell(x: float, y: float) -> _Cell:
    return math.floor(x / _CELL_M), math.floor(y / _CELL_M)
