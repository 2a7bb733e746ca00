"""Turns the ego's plan into a path on which scenarios and traffic can locate things."""

import itertools
import math

import carla

from recorder.attempt import Plan
from recorder.base import Vector
from scenarios.lane_graph import RoadOption, position
from scenarios.stage.junctions import Crossing
from scenarios.stage.lane_path import LanePath, ease
from scenarios.stage.lanes import Spot, follow, lead_up, turn_between, yaw_of

_BEFORE_M = 160.0
"""The path begins up to this far before the plan's first point."""
_AFTER_M = 250.0
"""The path ends up to this far beyond the plan's last point."""
_TRIGGER_M = 2.0
"""A trigger point is on the route if a point of the plan is this close to it."""
_TRIGGER_DEG = 10.0
"""A trigger point is on the route only if its heading is this close to the plan's."""
_LANE_CHANGE_M = 22.0
"""A lane change is spread over this length."""
_LEAST_JUMP_M = 1.5
"""A step of the plan that moves further sideways is the one at which it changes lanes."""
_OWN_LANE_DEG = 20
"""The lane under a point of the plan is the route's own if their headings are this close."""


class EgoRoute(LanePath):
    """The ego's route is its plan as a path, lengthened along its lanes at both ends so that actors fit there.

    The plan itself runs from the distance `start` to the distance `end`.
    """

    def __init__(self, road_map: carla.Map, plan: Plan) -> None:
        self._map = road_map
        self.plan = plan
        first, last = self._lane_under(plan, 0), self._lane_under(plan, -1)
        before = lead_up(first, _BEFORE_M)[:-1] if first else []
        after = follow(last, _AFTER_M)[1:] if last else []
        super().__init__(
            [*map(position, before), *_with_gentle_lane_changes(plan), *map(position, after)],
            [*(w.is_junction for w in before), *(p.is_junction for p in plan.points), *(w.is_junction for w in after)],
        )
        self.plan_distances = self.distances[len(before) : len(before) + len(plan.points)]
        """Each point of the plan lies at this distance along the path."""
        self.start, self.end = self.plan_distances[0], self.plan_distances[-1]
        self._crossings: dict[tuple[float, float], Crossing] = {}
        """The crossings that have been asked for, by their passage."""

    def lane(self, distance: float) -> carla.Waypoint:
        """Returns the lane at that distance. In a junction, this can be any of the lanes that overlap there."""
        return self._map.get_waypoint(carla.Location(*self.at(distance)))

    def lane_spot(self, distance: float) -> Spot:
        """Returns the spot at that distance, with the width of its lane."""
        return self.spot(distance)._replace(width=self.lane(distance).lane_width)

    def next_crossing(self, distance: float) -> Crossing | None:
        """Returns the real junction that this distance is in, or else the next one, or None."""
        for entry, leave in self.passages:
            if leave > distance:
                if (entry, leave) not in self._crossings:
                    self._crossings[entry, leave] = self._crossing(entry, leave)
                if self._crossings[entry, leave].is_real:
                    return self._crossings[entry, leave]
        return None

    def trigger_distance(self, trigger: Vector, yaw: float) -> float | None:
        """Returns a trigger's distance along the route, or None if the route does not pass it in its direction."""
        for point, distance in zip(self.plan.points, self.plan_distances, strict=True):
            near = (
                math.dist(point.location[:2], trigger[:2]) < _TRIGGER_M and trigger[2] - point.location[2] < _TRIGGER_M
            )
            if near and abs(turn_between(point.yaw, yaw)) < _TRIGGER_DEG:
                return self.locate(trigger[0], trigger[1], distance)[0]
        return None

    def joining(self, start: float, right: float, over: float, length: float) -> LanePath:
        """Returns a path that begins `right` metres beside the route, and moves onto it within `over` metres."""
        steps = range(int(length) + 1)
        return LanePath([self.at(start + step, right * (1 - ease(step / over))) for step in steps])

    def stretch(self, start: float, end: float, right: float = 0.0) -> LanePath:
        """Returns the route between two distances as a path of its own, moved `right` metres to the right."""
        return LanePath([self.at(start + step, right) for step in range(max(int(end - start), 1) + 1)])

    def _lane_under(self, plan: Plan, index: int) -> carla.Waypoint | None:
        """Returns the lane under a point of the plan, or None if the nearest lane runs another way."""
        point = plan.points[index]
        lane = self._map.get_waypoint(carla.Location(*point.location))
        return lane if abs(turn_between(point.yaw, yaw_of(lane))) < _OWN_LANE_DEG else None

    def _crossing(self, entry: float, leave: float) -> Crossing:
        lanes = (self.lane(entry + step) for step in range(int(leave - entry) + 1))
        junctions = {lane.junction_id: lane for lane in lanes if lane.is_junction}
        inside = [lane.get_junction() for lane in junctions.values()]
        return Crossing(entry, leave, self.spot(entry - 1), self.spot(leave + 1), inside)


def _with_gentle_lane_changes(plan: Plan) -> list[Vector]:
    """Returns the plan's points, with each lane change spread out so that a car can follow it.

    The plan changes lanes within five metres, and sometimes at a right angle.
    """
    spots = [Spot(*point.location, point.yaw) for point in plan.points]
    steps = [spot.offset_of(after.x, after.y) for spot, after in itertools.pairwise(spots)]
    along = [0.0, *itertools.accumulate(ahead for ahead, _ in steps)]
    for index, (_, jump) in enumerate(steps):
        changes_lane = plan.points[index + 1].option in (RoadOption.CHANGELANELEFT, RoadOption.CHANGELANERIGHT)
        if changes_lane and abs(jump) > _LEAST_JUMP_M:
            first = max((along[index] + along[index + 1] - _LANE_CHANGE_M) / 2, 0.0)
            length = max(min(_LANE_CHANGE_M, along[-1] - first), 1.0)
            for other, distance in enumerate(along):
                planned_share = 1 if other > index else 0
                gentle_share = ease((distance - first) / length)
                spots[other] = spots[other].moved(right=jump * (gentle_share - planned_share))
    return [spot[:3] for spot in spots]
