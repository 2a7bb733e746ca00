"""Joins a route's keypoints into its plan: the dense route that the official evaluator would drive."""

import hashlib
import itertools
import math
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import carla
import numpy as np

from recorder import InputError
from recorder.attempt import Plan, RoutePoint
from recorder.base import Vector
from recorder.cache import CacheEntry
from recorder.episode_spec import Route
from scenarios.lane_graph import PLAN_STEP_M, Edge, LaneGraph, Node, RoadOption, Segment, lane_key, position

SPAWN_RAISE_M = 0.5
"""A plan's first point, at which the ego is spawned, lies this far above the road."""
FARTHEST_KEYPOINT_M = 10.0
"""A keypoint that is further from every lane is refused."""

_CACHE_VERSION = b"2"
"""Change this version whenever the same map and keypoints would give another plan."""
_LONGEST_JUMP_M = 10.0
"""A plan with a longer step is refused. The published benchmarks change lanes in steps of up to 7.3 m."""
_WIDEST_MISS_M = 6.0
"""A plan that passes further from a keypoint is refused. The published benchmarks miss by up to 3.8 m."""
_LANE_CHANGE_SAMPLES = 5
"""A lane change ends this many plan steps ahead, in the new lane."""
_STRAIGHT_RAD = math.radians(35)
"""A way through a junction that turns by less counts as going straight."""
_DEFAULT_LAT_DEG = 42
"""A map that names no geographic origin is taken to lie at this latitude."""
_DEFAULT_LON_DEG = 2
"""A map that names no geographic origin is taken to lie at this longitude."""
_OVERHANG_M = 3.0
"""A car that follows the route can be this far before its first point, or past its last."""

Step = tuple[carla.Waypoint, RoadOption]


class _Keypoint(NamedTuple):
    """A keypoint is held as the route gives it, and with the nearest waypoint on a driving lane."""

    given: Vector
    waypoint: carla.Waypoint


class Planner:
    """Plans routes in one town.

    If no `road_map` is given, the OpenDRIVE text is parsed only when it is needed, such as for a route that is not in
    the cache.
    """

    def __init__(self, opendrive: str, road_map: carla.Map | None = None) -> None:
        self.map_sha256 = hashlib.sha256(opendrive.encode()).hexdigest()
        self._source = road_map or opendrive
        given = dict(re.findall(r"\+(lat|lon)_0=([-+.\deE]+)", opendrive[: opendrive.find("<road")]))
        self.geo_origin = float(given.get("lat", _DEFAULT_LAT_DEG)), float(given.get("lon", _DEFAULT_LON_DEG))
        """The map's origin lies at this latitude and longitude, in degrees."""
        self._points: dict[Step, RoutePoint] = {}
        """Plans share their points, since a generator lays hundreds of them over the same lanes."""

    @cached_property
    def road_map(self) -> carla.Map:
        return carla.Map("town", self._source) if isinstance(self._source, str) else self._source

    @cached_property
    def _graph(self) -> LaneGraph:
        return LaneGraph(self.road_map)

    def plan(self, route: Route) -> Plan:
        """Returns the route's plan, from the cache if it is there."""
        entry = CacheEntry("plans", _CACHE_VERSION, self.map_sha256.encode(), repr(route.keypoints).encode())
        if cached := entry.load():
            return Plan.model_validate_json(cached)
        try:
            plan = self.plan_between(route.keypoints)
        except InputError as error:
            raise InputError(f"route {route.id} in {route.town}: {error}") from None
        entry.store(plan.model_dump_json().encode())
        return plan

    def lanes_between(self, origin: Vector, destination: Vector) -> list[carla.Waypoint]:
        """Returns the waypoints of the way from one point to another, without the checks that a plan gets."""
        steps = self._join(self._snap(origin), self._snap(destination), _Turns(self._graph))
        return [waypoint for waypoint, _ in steps]

    def plan_between(self, keypoints: tuple[Vector, ...]) -> Plan:
        """Returns the plan through the keypoints, without using the cache."""
        turns = _Turns(self._graph)
        steps: list[Step] = []
        for number, (origin, destination) in enumerate(itertools.pairwise(map(self._snap, keypoints)), start=2):
            leg = list(self._join(origin, destination, turns))
            self._check_leg([waypoint for waypoint, _ in (*steps[-1:], *leg)], number, origin, destination)
            steps += leg
        waypoints = [waypoint for waypoint, _ in steps]
        if all(position(waypoint) == position(waypoints[0]) for waypoint in waypoints):
            raise InputError("its keypoints are too close together to make a route")
        reaches = [PLAN_STEP_M * n for n in range(1, int(_OVERHANG_M / PLAN_STEP_M) + 1)]
        overhang = [w for reach in reaches for w in (*waypoints[0].previous(reach), *waypoints[-1].next(reach))]
        return Plan(
            points=(_point(*steps[0], SPAWN_RAISE_M), *map(self._point_on_road, steps[1:])),
            road_ids=tuple(sorted({waypoint.road_id for waypoint in waypoints + overhang})),
        )

    def _point_on_road(self, step: Step) -> RoutePoint:
        if step not in self._points:
            self._points[step] = _point(*step, 0.0)
        return self._points[step]

    def _join(self, origin: _Keypoint, destination: _Keypoint, turns: "_Turns") -> Iterator[Step]:
        """Yields each waypoint, with its road option, on the way from one keypoint to the next."""
        current = origin.waypoint
        goal = destination.waypoint
        first, last = self._graph.lane_ends(current), self._graph.lane_ends(goal)
        nodes = first and last and self._graph.search(first[0], last[0])
        if not (last and nodes):
            raise InputError(f"no lanes lead from {origin.given} to {destination.given}")
        nodes = [*nodes, last[1]]
        edges = [self._graph.edges_from(start)[end] for start, end in itertools.pairwise(nodes)]
        for index, edge in enumerate(edges):
            option = turns.option(index, nodes, edges)
            if not isinstance(edge, Segment):
                yield current, option
                current = self._after_lane_change(current, edge.target)
                yield current, option
                continue
            begin = int(edge.distances_to(current).argmin())
            is_last = index == len(edges) - 1
            is_past_goal = is_last and begin > edge.distances_to(goal).argmin()
            for current in edge.waypoints[begin:]:
                yield current, option
                if is_last and (
                    current.transform.location.distance(carla.Location(*destination.given)) < 2 * PLAN_STEP_M
                    or (is_past_goal and lane_key(current) == lane_key(goal))
                ):
                    break

    def _check_leg(self, leg: list[carla.Waypoint], number: int, origin: _Keypoint, keypoint: _Keypoint) -> None:
        """Refuses a way that misses its keypoint or has a jump in it.

        CARLA's planner, which ours follows, gives up in silence where it cannot get to a keypoint.
        """
        named = f"keypoint {number}, {keypoint.given}"
        goal = position(keypoint.waypoint)
        points = [*map(position, leg)]
        missed_m = min(math.dist(point, goal) for point in points)
        if missed_m > _WIDEST_MISS_M:
            if np.dot(np.subtract(goal, points[0]), _heading(leg[0])) < 0:
                behind_m = math.dist(origin.given, keypoint.given)
                raise InputError(f"{named}, lies {behind_m:.0f} m behind the one before it")
            raise InputError(
                f"the lanes lead only to within {missed_m:.0f} m of {named}; move it onto a lane that can be reached"
            )
        jump_m = max(map(math.dist, points, points[1:]), default=0.0)
        if jump_m > _LONGEST_JUMP_M:
            raise InputError(f"the way to {named}, has a jump of {jump_m:.0f} m")

    def _snap(self, point: Vector) -> _Keypoint:
        """Finds the nearest waypoint on a driving lane, and refuses a point that is far from all of them."""
        waypoint = self.road_map.get_waypoint(carla.Location(*point))
        if waypoint is None or math.dist(position(waypoint)[:2], point[:2]) > FARTHEST_KEYPOINT_M:
            raise InputError(f"{point} is more than {FARTHEST_KEYPOINT_M:.0f} m from any lane; is the town right?")
        return _Keypoint(point, waypoint)

    def _after_lane_change(self, current: carla.Waypoint, target: carla.Waypoint) -> carla.Waypoint:
        """Returns the waypoint on the target's lane at which a lane change from `current` ends."""
        ends = self._graph.lane_ends(target)
        lane = ends and self._graph.edges_from(ends[0])[ends[1]]
        if not isinstance(lane, Segment):
            return target
        if not lane.samples:
            return lane.exit
        nearest_sample = int(lane.distances_to(current)[1:-1].argmin())
        return lane.samples[min(nearest_sample + _LANE_CHANGE_SAMPLES, len(lane.samples) - 1)]


class _Turns:
    """Gives each edge its road option. As in CARLA's planner, the state carries over between keypoints."""

    def __init__(self, graph: LaneGraph) -> None:
        self._graph = graph
        self._last = RoadOption.LANEFOLLOW
        self._junction_end: Node | None = None

    def option(self, index: int, nodes: list[Node], edges: list[Edge]) -> RoadOption:
        """Returns the road option of `edges[index]`. All the edges through one junction share the same."""
        edge = edges[index]
        if index and _in_junction(edge) and self._junction_end not in (None, nodes[index - 1]):
            return self._last
        self._last = RoadOption.LANEFOLLOW if isinstance(edge, Segment) else edge.option
        if index:
            self._junction_end = None
            approach = edges[index - 1]
            if _in_junction(edge) and isinstance(approach, Segment) and not _in_junction(approach):
                *_, through = itertools.takewhile(_in_junction, edges[index:])
                assert isinstance(through, Segment)
                others = self._graph.edges_from(nodes[index]).values()
                branches = [other for other in others if isinstance(other, Segment) and other is not edge]
                self._junction_end = through.end
                self._last = _turn(approach, through, branches)
        return self._last


def _in_junction(edge: Edge) -> bool:
    return isinstance(edge, Segment) and bool(edge.entry.is_junction)


def _turn(approach: Segment, through: Segment, other_branches: list[Segment]) -> RoadOption:
    """Returns whether the way through a junction counts as straight, left or right, beside its other branches."""
    before = _heading(approach.exit)
    after = _heading(through.exit)
    if math.acos(np.clip(np.dot(before, after), -1, 1)) < _STRAIGHT_RAD:
        return RoadOption.STRAIGHT

    def rightness(direction: Vector) -> float:
        return (before[0] * direction[1] - before[1] * direction[0]) / (math.hypot(*direction) or 1.0)

    chords = [np.subtract(position(branch.exit), position(branch.entry)) for branch in other_branches]
    others = [rightness(tuple(chord)) for chord in chords] or [0.0]
    ours = rightness(after)
    if min(others) <= ours <= max(others):
        return RoadOption.LEFT if ours < 0 else RoadOption.RIGHT
    return RoadOption.LEFT if ours < min(others) else RoadOption.RIGHT


def _heading(waypoint: carla.Waypoint) -> Vector:
    forward = waypoint.transform.get_forward_vector()
    return forward.x, forward.y, forward.z


def _point(waypoint: carla.Waypoint, option: RoadOption, raised: float) -> RoutePoint:
    transform = waypoint.transform
    location = transform.location + carla.Location(z=raised)
    return RoutePoint(
        location=(location.x, location.y, location.z),
        pitch=transform.rotation.pitch,
        yaw=transform.rotation.yaw,
        is_junction=waypoint.is_junction,
        option=option,
    )
