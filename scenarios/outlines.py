"""Traces the lanes around a route."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

import carla

from recorder.attempt import Plan
from recorder.cache import CacheEntry
from recorder.lanes import LaneOutline, Lanes
from scenarios.planner import Planner
from scenarios.stage.lanes import Spot, is_drivable

_CACHE_VERSION = b"1"
_CELL_M = 12.0
_REACH_CELLS = 5
_STEP_M, _JUNCTION_STEP_M = 4.0, 2.0
_FINEST_M = 0.05
_OVER_THE_END_M = 0.25
_JUMP_M = 1.0
"""A lane that moves this far sideways in one step is another lane under the same number."""

Cell = tuple[int, int]


def outlines_json(planner: Planner, plan: Plan) -> bytes:
    entry = CacheEntry("lanes", _CACHE_VERSION, planner.map_sha256.encode(), plan.model_dump_json().encode())
    if (data := entry.load()) is None:
        entry.store(data := Lanes(lanes=tuple(_outlines(planner.road_map, plan))).model_dump_json().encode())
    return data


def _outlines(road_map: carla.Map, plan: Plan) -> Iterator[LaneOutline]:
    on_route = {_cell(*point.location[:2]): point.location[2] for point in plan.points}
    around = list(itertools.product(range(-_REACH_CELLS, _REACH_CELLS + 1), repeat=2))
    cells = {(x + dx, y + dy): z for (x, y), z in on_route.items() for dx, dy in around}
    probes = [road_map.get_waypoint(carla.Location(x * _CELL_M, y * _CELL_M, z)) for (x, y), z in cells.items()]
    for inside in {probe.junction_id: probe for probe in probes if probe.is_junction}.values():
        probes += [start for start, _ in inside.get_junction().get_waypoints(carla.LaneType.Sidewalk)]
    seen = set()
    for road in probes:
        if road.road_id in seen:
            continue
        seen.add(road.road_id)
        near = [section for section in _cross_sections(road_map, road) if _cell(*Spot.of(section[0])[:2]) in cells]
        # The roads of a junction overlap, and short ones can lie between the probes.
        ends = [lane for section in near[:1] + near[-1:] for lane in section if is_drivable(lane)]
        probes += [other for lane in ends for other in (*lane.previous(_OVER_THE_END_M), *lane.next(_OVER_THE_END_M))]
        lanes = defaultdict(list)
        for lane in itertools.chain.from_iterable(near):
            lanes[lane.lane_id, str(lane.lane_type)].append((lane.s, Spot.of(lane)))
        for (_, kind), samples in lanes.items():
            for strip in _strips(samples):
                left, right = ([_edge(spot, side) for spot in strip] for side in (-1, 1))
                yield LaneOutline(type=kind, is_junction=road.is_junction, left=tuple(left), right=tuple(right))


def _cross_sections(road_map: carla.Map, road: carla.Waypoint) -> Iterator[list[carla.Waypoint]]:
    """From the road's start to its end, which the client does not tell and is found by halving."""

    def across(s: float) -> list[carla.Waypoint]:
        lanes = []
        for lane_id in -1, 1:
            while lane := road_map.get_waypoint_xodr(road.road_id, lane_id, s):
                lanes.append(lane)
                lane_id += 1 if lane_id > 0 else -1
        return lanes

    s, step = 0.0, _JUNCTION_STEP_M if road.is_junction else _STEP_M
    while section := across(s):
        yield section
        s += step
    s -= step
    while (step := step / 2) > _FINEST_M:
        s += step if across(s + step) else 0.0
    yield from filter(None, [across(s)])


def _strips(samples: list[tuple[float, Spot]]) -> Iterator[list[Spot]]:
    strips = [[samples[0][1]]]
    for (before, last), (s, spot) in itertools.pairwise(samples):
        if s - before > 1.1 * _STEP_M or abs(last.offset_of(spot.x, spot.y)[1]) > _JUMP_M + (s - before) / 3:
            strips.append([])
        strips[-1].append(spot)
    return (strip for strip in strips if len(strip) > 1)


def _edge(spot: Spot, side: int) -> tuple[float, float]:
    x, y = spot.moved(right=side * spot.width / 2)[:2]
    return round(x, 2), round(y, 2)


def _cell(x: float, y: float) -> Cell:
    return math.floor(x / _CELL_M), math.floor(y / _CELL_M)
