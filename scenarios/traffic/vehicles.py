"""The background's cars: making them, routing them, and knowing where each is relative to the ego's route."""

import itertools
import math
from dataclasses import dataclass
from enum import Enum, auto

import carla

from scenarios.stage.driver import Driver
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import STEP_M, Spot, follow, is_drivable, turn_between
from scenarios.stage.models import TRAFFIC_CAR
from scenarios.stage.stage import Stage
from scenarios.traffic.orders import Orders

ROLE = "background"
_COURSE_M = 160.0
_RENEW_WITHIN_M = 70.0
_LANE_OFFSET_M = 0.1
_SPAWN_LIFT_M = 0.2
_GRIDLOCK_S = 15.0
"""A car that is stuck inside a junction for this long is taken away."""
_ROAD_HALF_WIDTH_M = 16.0
"""A car that is further from the ego's route has left its road, unless that road is wider."""
_SWAY_M = 4.0


class Flow(Enum):
    ROAD = auto()
    """On the ego's road, going its way."""
    ONCOMING = auto()
    CROSS = auto()
    """On another arm of a junction."""


@dataclass(eq=False)
class Car:
    driver: Driver
    lane: list[carla.Waypoint]
    """The waypoints from which the car's path was made."""
    flow: Flow
    along: float
    """The car's distance along the ego's route."""
    right: float = 0.0
    source: object = None
    road_half_width: float = _ROAD_HALF_WIDTH_M
    ends: bool = False
    """Whether the car's lane runs out."""
    last_moved: float = 0.0


class BackgroundVehicles:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.rng = stage.random("background")
        self.cars: list[Car] = []
        self.orders = Orders()

    def of(self, flow: Flow) -> list[Car]:
        return [car for car in self.cars if car.flow is flow]

    def add(self, start: carla.Waypoint, along: float, speed: float, room: float = 5.0, source: object = None) -> None:
        """Adds a background car, except where there is no room, or where a scenario wants none.

        It is on the ego's road, unless it has a junction's arm as its `source`.
        """
        stage, spot = self._stage, Spot.of(start)
        if start.is_junction or not is_drivable(start) or not stage.is_free(spot, room):
            return
        apart = 0.0 if source else abs(stage.route.locate(spot.x, spot.y, along)[1])
        half_width = apart + _SWAY_M if apart > _ROAD_HALF_WIDTH_M else _ROAD_HALF_WIDTH_M
        along, right, flow = self._place(spot, along, half_width)
        if self.is_closed(spot) or (flow is Flow.ROAD and self.in_kept_space(along, right)):
            return
        lane = self._extended([start])
        if len(lane) < 5:
            return
        path = LanePath.along_lane(lane, _LANE_OFFSET_M)
        stops = stage.signals.stops_on(path)
        # It must be able to stop for the first junction, whatever it finds there.
        first_halt = min([stop.distance for stop in stops[:1]] + [start for start, _ in path.passages[:1]], default=1e3)
        speed = min(speed, path.bend_speeds[0], math.sqrt(2 * 3.0 * max(first_halt - 5, 0)))
        if actor := stage.actor_manager.spawn(TRAFFIC_CAR, spot, ROLE, self.rng, speed, _SPAWN_LIFT_M):
            driver = stage.drivers[actor] = Driver(actor, path, speed, stops=stops)
            self.cars.append(Car(driver, lane, flow, along, right, source, half_width))

    def remove(self, car: Car) -> None:
        self.cars.remove(car)
        self._stage.actor_manager.remove(car.driver.actor)

    def update(self) -> None:
        self.cars = [car for car in self.cars if car.driver.actor in self._stage.actor_cache]
        for car in list(self.cars):
            driver = car.driver
            car.along, car.right, car.flow = self._place(driver.actor.spot, car.along, car.road_half_width)
            inside = any(start < driver.distance < end for start, end in driver.path.passages)
            if driver.actor.speed > 0.5 or not inside or driver.speed == 0:
                car.last_moved = self._stage.time
            if (car.ends and driver.arrived) or self._stage.time - car.last_moved > _GRIDLOCK_S:
                self.remove(car)
            elif not car.ends and driver.path.length - driver.distance < _RENEW_WITHIN_M:
                self._renew(car)

    def is_closed(self, spot: Spot) -> bool:
        return any(path.carries(spot.x, spot.y, spot.yaw, margin=15.0) for path in self.orders.closed)

    def in_kept_space(self, along: float, right: float) -> bool:
        return abs(right) < 1.7 and self._stage.progress < along < self.orders.free_until

    def _place(self, spot: Spot, near: float, road_half_width: float) -> tuple[float, float, Flow]:
        route = self._stage.route
        along, right = route.locate(spot.x, spot.y, near)
        angle = abs(turn_between(route.yaw(along), spot.yaw))
        if abs(right) > road_half_width or 40 < angle < 140:
            return along, right, Flow.CROSS
        return along, right, Flow.ROAD if angle <= 40 else Flow.ONCOMING

    def _extended(self, lane: list[carla.Waypoint]) -> list[carla.Waypoint]:
        """It takes a random branch at each fork, and ends where the lane narrows to nothing."""
        onward = follow(lane[-1], _COURSE_M, lambda _, branches: self.rng.choice(branches))[1:]
        return [*lane, *itertools.takewhile(lambda waypoint: waypoint.is_junction or is_drivable(waypoint), onward)]

    def _renew(self, car: Car) -> None:
        driver = car.driver
        behind = max(sum(distance < driver.distance for distance in driver.path.distances) - 2, 0)
        lane = self._extended(car.lane[behind:])
        car.ends = (len(lane) - len(car.lane) + behind) * STEP_M < _COURSE_M
        cut, known = driver.path.distances[behind], driver.path.length
        car.lane, driver.path = lane, LanePath.along_lane(lane, _LANE_OFFSET_M)
        driver.distance -= cut
        driver.hold_at = None if driver.hold_at is None else driver.hold_at - cut
        driver.stops = [stop._replace(distance=stop.distance - cut) for stop in driver.stops if stop.distance <= known]
        driver.stops += [stop for stop in self._stage.signals.stops_on(driver.path) if stop.distance > known - cut]
