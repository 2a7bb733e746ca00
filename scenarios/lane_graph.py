"""Represents a town's driving lanes as a directed graph.

The graph is the one that CARLA's `GlobalRoutePlanner` builds, quirks included, because official route lengths and
commands depend on them. Lanes are sampled only when a search reaches them, which is why a route in a large town takes
milliseconds and not half a minute.
"""

import heapq
import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import carla
import numpy as np
from numpy.typing import NDArray

from recorder.base import Vector

PLAN_STEP_M = 1.0
"""The points of a plan lie this far apart along a lane."""
_MOST_SAMPLES = 50_000
"""The sampling of one lane stops after this many points, even if it has not found the lane's end."""

Node = Vector
"""A node is the place at which lanes meet, rounded to whole metres."""
LaneKey = tuple[int, int, int]
"""A lane is identified by the ids of its road, its section and itself."""


class RoadOption(IntEnum):
    """A road option is a route command, with the values of CARLA's enum of this name."""

    LEFT = 1
    RIGHT = 2
    STRAIGHT = 3
    LANEFOLLOW = 4
    CHANGELANELEFT = 5
    CHANGELANERIGHT = 6


def lane_key(waypoint: carla.Waypoint) -> LaneKey:
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id


def position(waypoint: carla.Waypoint) -> Vector:
    location = waypoint.transform.location
    return location.x, location.y, location.z


@dataclass(eq=False)
class Segment:
    """A segment is an edge that follows one lane, from its start to the start of a lane that follows it."""

    entry: carla.Waypoint
    exit: carla.Waypoint
    start: Node
    end: Node
    dead_end: bool = False

    @cached_property
    def samples(self) -> list[carla.Waypoint]:
        """Returns the waypoints between `entry` and `exit`, one plan step apart."""
        goal = self.exit.transform.location
        ahead = self.entry.next(PLAN_STEP_M)[:1]
        samples: list[carla.Waypoint] = []
        if self.entry.transform.location.distance(goal) <= PLAN_STEP_M:
            if not (ahead and lane_key(ahead[0]) == lane_key(self.entry) == lane_key(self.exit)):
                return list(ahead)
            # This is a ring road, which ends where it begins.
            samples = list(ahead)
            ahead = ahead[0].next(PLAN_STEP_M)
        while ahead and ahead[0].transform.location.distance(goal) > PLAN_STEP_M and len(samples) < _MOST_SAMPLES:
            samples.append(ahead[0])
            ahead = ahead[0].next(PLAN_STEP_M)
        return samples

    @cached_property
    def waypoints(self) -> list[carla.Waypoint]:
        """Returns the entry, the samples and the exit."""
        return [self.entry, *self.samples, self.exit]

    @cached_property
    def _positions(self) -> NDArray[np.float32]:
        return np.array([*map(position, self.waypoints)], dtype=np.float32).T.copy()

    def distances_to(self, waypoint: carla.Waypoint) -> NDArray[np.float32]:
        """Returns how far each of `waypoints` is from that one.

        They are worked out in single precision, as CARLA does it, so that the same one of two is the nearer.
        """
        x, y, z = self._positions - np.array(position(waypoint), dtype=np.float32)[:, None]
        return np.asarray(np.sqrt(x * x + y * y + z * z))

    @property
    def cost(self) -> int:
        """Returns the segment's length in plan steps."""
        return len(self.samples) + 1


@dataclass(frozen=True)
class LaneChange:
    """A lane change is an edge to the neighbouring lane. It costs nothing, as in CARLA's planner."""

    option: RoadOption
    target: carla.Waypoint
    cost: int = 0


Edge = Segment | LaneChange


class LaneGraph:
    """The graph joins a town's lanes by segments and lane changes, and finds the shortest way through them."""

    def __init__(self, road_map: carla.Map) -> None:
        self._map = road_map
        self._leaving: dict[Node, list[Segment]] = defaultdict(list)
        self._ends_of_lane: dict[LaneKey, tuple[Node, Node]] = {}
        self._edges: dict[Node, dict[Node, Edge]] = {}
        segments = [Segment(entry, end, _node(entry), _node(end)) for entry, end in road_map.get_topology()]
        segments = [s for s in segments if math.dist(position(s.entry), position(s.exit)) > PLAN_STEP_M or s.samples]
        for segment in segments:
            self._add(segment)
        for segment in segments:
            if lane_key(segment.exit) not in self._ends_of_lane:
                self._add_dead_end(segment)

    def lane_ends(self, waypoint: carla.Waypoint) -> tuple[Node, Node] | None:
        """Returns the nodes at which the waypoint's lane starts and ends, or None if the graph lacks the lane."""
        return self._ends_of_lane.get(lane_key(waypoint))

    def edges_from(self, node: Node) -> dict[Node, Edge]:
        """Returns the edges that leave a node, by the node they lead to. Of two to one node, the later stands."""
        if node not in self._edges:
            edges: dict[Node, Edge] = {segment.end: segment for segment in self._leaving[node]}
            for segment in self._leaving[node]:
                if not (segment.entry.is_junction or segment.dead_end):
                    edges.update(self._lane_changes(segment))
            self._edges[node] = edges
        return self._edges[node]

    def search(self, start: Node, goal: Node) -> list[Node] | None:
        """Returns the nodes of the cheapest way that A* finds, or None if there is none.

        Free lane changes make its estimate inconsistent, so a node may be reached again for less.
        """
        order = itertools.count()
        queue: list[tuple[float, int, int, list[Node]]] = [(0.0, next(order), 0, [start])]
        best = {start: 0}
        while queue:
            _, _, cost, path = heapq.heappop(queue)
            if path[-1] == goal:
                return path
            if cost > best[path[-1]]:
                continue
            for node, edge in self.edges_from(path[-1]).items():
                total = cost + edge.cost
                if total < best.get(node, math.inf):
                    best[node] = total
                    heapq.heappush(queue, (total + math.dist(node, goal), next(order), total, [*path, node]))
        return None

    def _add(self, segment: Segment) -> None:
        self._leaving[segment.start].append(segment)
        self._ends_of_lane[lane_key(segment.entry)] = segment.start, segment.end

    def _add_dead_end(self, before: Segment) -> None:
        """Adds the lane that follows a segment and leads nowhere, which CARLA's topology can leave out."""
        samples: list[carla.Waypoint] = []
        ahead = before.exit.next(PLAN_STEP_M)
        while ahead and lane_key(ahead[0]) == lane_key(before.exit) and len(samples) < _MOST_SAMPLES:
            samples.append(ahead[0])
            ahead = ahead[0].next(PLAN_STEP_M)
        if samples:
            segment = Segment(before.exit, samples[-1], before.end, position(samples[-1]), dead_end=True)
            segment.samples = samples
            self._add(segment)

    def _lane_changes(self, segment: Segment) -> dict[Node, Edge]:
        """Returns a segment's lane change to each side, from the first sample where the marking allows it."""
        changes: dict[Node, Edge] = {}
        sides = [RoadOption.CHANGELANERIGHT, RoadOption.CHANGELANELEFT]
        for sample in segment.samples:
            for side in list(sides):
                target = _neighbour(sample, side)
                ends = target and self.lane_ends(self._map.get_waypoint(target.transform.location))
                if ends:
                    changes[ends[0]] = LaneChange(side, target)
                    sides.remove(side)
            if not sides:
                break
        return changes


def _neighbour(waypoint: carla.Waypoint, side: RoadOption) -> carla.Waypoint | None:
    """Returns the driving lane on that side, if it belongs to the same road and the marking may be crossed."""
    right = side is RoadOption.CHANGELANERIGHT
    marking = waypoint.right_lane_marking if right else waypoint.left_lane_marking
    if not (marking and marking.lane_change & (carla.LaneChange.Right if right else carla.LaneChange.Left)):
        return None
    lane = waypoint.get_right_lane() if right else waypoint.get_left_lane()
    return lane if lane and lane.lane_type == carla.LaneType.Driving and lane.road_id == waypoint.road_id else None


def _node(waypoint: carla.Waypoint) -> Node:
    x, y, z = position(waypoint)
    return round(x), round(y), round(z)
