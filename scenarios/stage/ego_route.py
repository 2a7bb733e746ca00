"""The ego's route as a path, lengthened at both ends along its lanes so that actors can be placed there."""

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
_AFTER_M = 250.0
_TRIGGER_M = 2.0
_TRIGGER_DEGREES = 10.0
_LANE_CHANGE_M = 22.0


class EgoRoute(LanePath):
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
        self.start, self.end = self.plan_distances[0], self.plan_distances[-1]
        self._crossings = [self._crossing(*passage) for passage in self.passages]

    def lane(self, distance: float) -> carla.Waypoint:
        """The lane at that distance. In a junction, this can be any of the lanes that overlap there."""
        return self._map.get_waypoint(carla.Location(*self.at(distance)))

    def lane_spot(self, distance: float) -> Spot:
        return self.spot(distance)._replace(width=self.lane(distance).lane_width)

    def next_crossing(self, distance: float) -> Crossing | None:
        """The next real junction, or the one that this point is in."""
        return next((crossing for crossing in self._crossings if crossing.exit > distance and crossing.is_real), None)

    def trigger_distance(self, trigger: Vector, yaw: float) -> float | None:
        """The trigger's distance along the route, or None if the route does not pass it in its direction."""
        for point, distance in zip(self.plan.points, self.plan_distances, strict=True):
            near = (
                math.dist(point.location[:2], trigger[:2]) < _TRIGGER_M and trigger[2] - point.location[2] < _TRIGGER_M
            )
            if near and abs(turn_between(point.yaw, yaw)) < _TRIGGER_DEGREES:
                return self.locate(trigger[0], trigger[1], distance)[0]
        return None

    def joining(self, start: float, right: float, over: float, length: float) -> LanePath:
        """A path that begins beside the route, and moves onto it over the given distance."""
        steps = range(int(length) + 1)
        return LanePath([self.at(start + step, right * (1 - ease(step / over))) for step in steps])

    def stretch(self, start: float, end: float, right: float = 0.0) -> LanePath:
        return LanePath([self.at(start + step, right) for step in range(max(int(end - start), 1) + 1)])

    def _lane_under(self, plan: Plan, index: int) -> carla.Waypoint | None:
        point = plan.points[index]
        lane = self._map.get_waypoint(carla.Location(*point.location))
        return lane if abs(turn_between(point.yaw, yaw_of(lane))) < 20 else None

    def _crossing(self, entry: float, leave: float) -> Crossing:
        lanes = (self.lane(entry + step) for step in range(int(leave - entry) + 1))
        junctions = {lane.junction_id: lane for lane in lanes if lane.is_junction}
        inside = [lane.get_junction() for lane in junctions.values()]
        return Crossing(entry, leave, self.spot(entry - 1), self.spot(leave + 1), inside)


def _with_gentle_lane_changes(plan: Plan) -> list[Vector]:
    """The plan changes lanes within five metres, and sometimes at a right angle. No car could follow that."""
    spots = [Spot(*point.location, point.yaw) for point in plan.points]
    steps = [spot.offset_of(after.x, after.y) for spot, after in itertools.pairwise(spots)]
    along = [0.0, *itertools.accumulate(ahead for ahead, _ in steps)]
    for index, (_, jump) in enumerate(steps):
        if plan.points[index + 1].option in (RoadOption.CHANGELANELEFT, RoadOption.CHANGELANERIGHT) and abs(jump) > 1.5:
            first = max((along[index] + along[index + 1] - _LANE_CHANGE_M) / 2, 0.0)
            length = max(min(_LANE_CHANGE_M, along[-1] - first), 1.0)
            for other, distance in enumerate(along):
                spots[other] = spots[other].moved(right=jump * (ease((distance - first) / length) - (other > index)))
    return [spot[:3] for spot in spots]
