"""Traces the outlines of the lanes around a route, so that a drive can be drawn without its map."""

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
"""Change this version whenever the same map and plan would give other outlines."""
_CELL_M = 12.0
"""Roads are looked for on a grid whose square cells have this side."""
_REACH_CELLS = 5
"""Lanes are traced up to this many cells from the route."""
_STEP_M = 4.0
"""A lane outside the junctions is sampled at this interval."""
_JUNCTION_STEP_M = 2.0
"""A lane inside a junction is sampled at this interval."""
_FINEST_M = 0.05
"""The search for a road's end stops at a step of this length."""
_OVER_THE_END_M = 0.25
"""The roads that adjoin a lane are looked for this far beyond its ends."""
_JUMP_M = 1.0
"""A lane that moves this far sideways in one step is another lane under the same number."""

Cell = tuple[int, int]


def outlines_json(planner: Planner, plan: Plan) -> bytes:
    """Returns the outlines of the lanes near a plan as JSON, from the cache if they are there."""
    entry = CacheEntry("lanes", _CACHE_VERSION, planner.map_sha256.encode(), plan.model_dump_json().encode())
    data = entry.load()
    if data is None:
        data = Lanes(lanes=tuple(_outlines(planner.road_map, plan))).model_dump_json().encode()
        entry.store(data)
    return data


def _outlines(road_map: carla.Map, plan: Plan) -> Iterator[LaneOutline]:
    """Yields an outline for each unbroken strip of lane near the plan, sidewalks included."""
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
    """Yields the lanes across a road at each step from its start to its end.

    The client does not tell a road's length, so the end is found by halving the step.
    """

    def across(s: float) -> list[carla.Waypoint]:
        lanes = []
        for lane_id in -1, 1:
            while lane := road_map.get_waypoint_xodr(road.road_id, lane_id, s):
                lanes.append(lane)
                lane_id += 1 if lane_id > 0 else -1
        return lanes

    s = 0.0
    step = _JUNCTION_STEP_M if road.is_junction else _STEP_M
    while section := across(s):
        yield section
        s += step
    s -= step
    step /= 2
    while step > _FINEST_M:
        if across(s + step):
            s += step
        step /= 2
    if last_section := across(s):
        yield last_section


def _strips(samples: list[tuple[float, Spot]]) -> Iterator[list[Spot]]:
    """Splits a lane's samples wherever some are missing or the lane jumps sideways."""
    strips = [[samples[0][1]]]
    for (before, last), (s, spot) in itertools.pairwise(samples):
        if s - before > 1.1 * _STEP_M or abs(last.offset_of(spot.x, spot.y)[1]) > _JUMP_M + (s - before) / 3:
            strips.append([])
        strips[-1].append(spot)
    return (strip for strip in strips if len(strip) > 1)


def _edge(spot: Spot, side: int) -> tuple[float, float]:
    """Returns x and y of the lane's left (-1) or right (1) edge, to the centimetre."""
    x, y = spot.moved(right=side * spot.width / 2)[:2]
    return round(x, 2), round(y, 2)


def _cell(x: float, y: float) -> Cell:
    return math.floor(x / _CELL_M), math.floor(y / _CELL_M)
