"""A road's centre lines and markings, as the HD map holds them."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import carla
import numpy as np

from executor.collect.poses import Floats

Line = dict[str, Any]
LaneKey = tuple[int, int]

STEP_M = 0.05
"""The points of a line are this far apart."""
_STRIDE_M = 0.5
"""Lanes are asked for this far apart, and more finely where anything changes. The points between are interpolated."""


class _Sample(NamedTuple):
    """One place on a lane, with what must stay the same along one line of the map."""

    waypoint: carla.Waypoint
    lane: LaneKey
    paints: tuple[tuple[str, str], ...]
    """The type and the colour of the left marking, the centre line and the right marking."""

    @classmethod
    def of(cls, waypoint: carla.Waypoint) -> "_Sample":
        markings = waypoint.left_lane_marking, waypoint.right_lane_marking
        left, right = ((str(each.type), str(each.color)) if each else ("NONE", "White") for each in markings)
        return cls(waypoint, _key(waypoint), (left, ("Center", "White"), right))


def road_lines(starts: Sequence[carla.Waypoint], known: Collection[LaneKey]) -> dict[int, list[Line]]:
    """Returns one road's lines by lane id.

    `starts` has the start of each of the road's lane sections, and `known` all the lanes of the map.
    """
    lines: dict[int, list[Line]] = defaultdict(list)
    seen: set[tuple[int, int]] = set()
    for start in sorted(starts, key=lambda start: start.s if start.lane_id < 0 else -start.s):
        if (start.section_id, start.lane_id) in seen:
            continue
        samples = list(_walk(start))
        seen |= {(sample.waypoint.section_id, sample.waypoint.lane_id) for sample in samples}
        for side in -1, 0, 1:
            for ((_, lane_id), paint), stretch in itertools.groupby(samples, lambda s: (s.lane, s.paints[side + 1])):  # noqa: B023
                lines[lane_id].append(_line([sample.waypoint for sample in stretch], side, paint, known))
    return dict(lines)


def _walk(start: carla.Waypoint) -> Iterator[_Sample]:
    """Yields samples from there to the end of the road, closer together where the lane or a marking changes."""
    here: _Sample | None = _Sample.of(start)
    while here:
        yield here
        ahead = _ahead(here.waypoint, _STRIDE_M)
        here = ahead if ahead and ahead[1:] == here[1:] else _ahead(here.waypoint, STEP_M)


def _ahead(waypoint: carla.Waypoint, distance: float) -> _Sample | None:
    """Returns the sample that far on, or None at the road's end, also where a ring road leads back to its start."""
    following = waypoint.next(distance)
    if not following:
        return None
    other = following[0]
    if other.road_id == waypoint.road_id and 0 < (other.s - waypoint.s) * -np.sign(waypoint.lane_id) < 2 * distance:
        return _Sample.of(other)
    return None


def _line(waypoints: list[carla.Waypoint], side: int, paint: tuple[str, str], known: Collection[LaneKey]) -> Line:
    """Returns one line of the map. `side` is -1 for the left marking, 0 for the centre and 1 for the right marking."""
    last = waypoints[-1]
    poses = _poses(waypoints, side)
    places, angles = (map(tuple, part.tolist()) for part in (poses[:, :3].round(4), poses[:, 3:].round(3)))
    beyond = (_key(each) for each in last.next(STEP_M) if each.lane_type == carla.LaneType.Driving)
    line = {"Type": paint[0], "Color": paint[1], "Topology": [lane for lane in dict.fromkeys(beyond) if lane in known]}
    if side:
        return {"Points": list(zip(places, angles, strict=True)), **line}
    beside = {"Left": last.get_left_lane(), "Right": last.get_right_lane()}
    return {
        "Points": list(zip(places, angles, itertools.repeat(last.is_junction))),
        **line,
        **{name: _key(lane) if lane else (None, None) for name, lane in beside.items()},
        # The format has more types, for lines that enter or leave a junction. A road never does.
        "TopologyType": "Junction" if last.is_junction else "Normal",
    }


def _poses(waypoints: list[carla.Waypoint], side: int) -> Floats:
    """Returns the x, y, z, roll, pitch and yaw of a line at every step."""
    rows = []
    for waypoint in waypoints:
        pose = waypoint.transform
        place = pose.transform(carla.Location(y=side * waypoint.lane_width / 2))
        rotation = pose.rotation
        along = abs(waypoint.s - waypoints[0].s)
        rows.append((along, place.x, place.y, place.z, rotation.roll, rotation.pitch, rotation.yaw))
    along, *columns = np.array(rows).T
    steps = STEP_M * np.arange(round(along[-1] / STEP_M) + 1)
    columns[3:] = (np.unwrap(angle, period=360) for angle in columns[3:])
    return np.column_stack([np.interp(steps, along, column) for column in columns])


def _key(waypoint: carla.Waypoint) -> LaneKey:
    return waypoint.road_id, waypoint.lane_id
