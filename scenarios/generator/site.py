"""A stretch of road, and what there is on it for a scenario to use. Distances are from the trigger."""

from functools import cached_property

import carla

from scenarios.stage.ego_route import EgoRoute
from scenarios.stage.junctions import Arm, Crossing
from scenarios.stage.lanes import Side, is_drivable, lanes_beside, same_way

TRIGGER_M = 4.0
"""The trigger's distance from the route's start."""

_LIGHT, _STOP = "1000001", "206"
_TURN_DEGREES = 50.0
_ROOM = {carla.LaneType.Parking: "parking", carla.LaneType.Shoulder: "shoulder"}


class Site:
    def __init__(self, road_map: carla.Map, route: EgoRoute) -> None:
        self._map = road_map
        self.route = route
        self.start = route.start + TRIGGER_M

    def is_open(self, start: float, end: float) -> bool:
        """Whether no junction lies between those distances."""
        return not any(entry < self.start + end and leave > self.start + start for entry, leave in self.route.passages)

    def beside(self, side: Side, start: float, end: float) -> str | None:
        """What the next lane is all along: `same`, `oncoming`, `parking`, a `shoulder` fit for a car, or the `kerb`."""
        kinds = {self._neighbour(side, self.start + ahead) for ahead in range(int(start), int(end) + 1, 5)}
        return kinds.pop() if len(kinds) == 1 else None

    def has_sidewalk(self, ahead: float) -> bool:
        """Whether there is a sidewalk on the right, with no traffic between it and the route."""
        lanes = lanes_beside(self._map, self.route.lane(self.start + ahead), Side.RIGHT)
        return any(lane.lane_type == carla.LaneType.Sidewalk for lane in lanes) and not any(map(is_drivable, lanes))

    @cached_property
    def junction(self) -> Crossing | None:
        """The next junction, if there is room to gather speed before it, and to leave it."""
        crossing = self.route.next_crossing(self.start)
        if crossing and 18 < crossing.entry - self.start < 50:
            leave = crossing.exit - self.start
            if self.is_open(-TRIGGER_M, crossing.entry - self.start - 1) and self.is_open(leave + 1, leave + 18):
                return crossing
        return None

    @property
    def turn(self) -> Arm | None:
        """The arm by which the route leaves the junction."""
        if self.junction is None:
            return None
        turn = self.junction.turn
        return Arm.OPPOSITE if abs(turn) < _TURN_DEGREES else Arm.LEFT if turn < 0 else Arm.RIGHT

    @cached_property
    def signal(self) -> str | None:
        """What governs the ego at the junction: a `light`, a `stop` sign, or nothing."""
        assert self.junction is not None
        approach = self.route.lane(self.junction.entry - 12)
        marks = {mark.type for mark in approach.get_landmarks(20.0) if mark.name != "Stencil_STOP"}
        return "light" if _LIGHT in marks else "stop" if _STOP in marks else None

    def _neighbour(self, side: Side, distance: float) -> str:
        own = self.route.lane(distance)
        lanes = lanes_beside(self._map, own, side)
        if lanes and is_drivable(lanes[0]):
            return "same" if same_way(own, lanes[0]) else "oncoming"
        return _ROOM.get(lanes[0].lane_type, "kerb") if lanes and lanes[0].lane_width >= 2 else "kerb"
