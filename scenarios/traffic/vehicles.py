"""Spawns and routes the background's cars, and keeps track of where each is relative to the ego's route."""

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
"""Every background car has this `role_name`."""
SAME_LANE_M = 1.7
"""Two cars whose offsets from the ego's route differ by less are in the same lane."""
MOVING_MPS = 0.5
"""A faster car counts as moving."""

_COURSE_M = 160.0
"""A car's path is chosen this far at a time."""
_RENEW_WITHIN_M = 70.0
"""A car's path is lengthened once less than this is left of it."""
_LANE_OFFSET_M = 0.1
"""A car drives this far to the right of its lane's centre."""
_SPAWN_LIFT_M = 0.2
"""A car is spawned this much higher than any vehicle needs."""
_GRIDLOCK_S = 15.0
"""A car that is stuck inside a junction for this long is taken away."""
_ROAD_HALF_WIDTH_M = 16.0
"""A car that is further from the ego's route has left its road, unless that road is wider."""
_SWAY_M = 4.0
"""On a wider road, a car has left it when it is this much further from the route than where it appeared."""
_PARALLEL_DEG = 40
"""A car whose heading is this close to the route's, or to its opposite, is driving along the ego's road."""
_CLOSED_MARGIN_M = 15.0
"""A closed lane is kept empty for this distance beyond both its ends."""
_FEWEST_WAYPOINTS = 5
"""No car is spawned on a lane that has fewer waypoints left."""
_FIRST_BRAKING_MPS2 = 3.0
"""A new car is slow enough to stop for its first signal or junction with this deceleration."""
_FIRST_MARGIN_M = 5
"""A new car is slow enough to stop this far before its first signal or junction."""


class Flow(Enum):
    """A flow says how a background car moves relative to the ego's route."""

    ROAD = auto()
    """The car is on the ego's road, going its way."""
    ONCOMING = auto()
    """The car is on the ego's road, going the other way."""
    CROSS = auto()
    """The car is on another arm of a junction, or has left the ego's road."""


@dataclass(eq=False)
class Car:
    """Holds one background car's driver, and its place relative to the ego's route."""

    driver: Driver
    lane: list[carla.Waypoint]
    """The car's path was made from these waypoints."""
    flow: Flow
    along: float
    """The car is at this distance along the ego's route."""
    right: float = 0.0
    """The car is this far to the right of the ego's route."""
    source: object = None
    """The car appeared on this lane of a junction's arm. It is None for a car that appeared on the ego's road."""
    road_half_width: float = _ROAD_HALF_WIDTH_M
    ends: bool = False
    """The car's lane runs out, so its path cannot be lengthened."""
    last_moved: float = 0.0
    """This is the last simulation time at which the car was not stuck in a junction."""

    @property
    def is_in_junction(self) -> bool:
        driver = self.driver
        return any(start < driver.distance < end for start, end in driver.path.passages)


class BackgroundVehicles:
    """Holds the background's cars, adds and removes them, and gives each a path ahead."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.rng = stage.random("background")
        self.cars: list[Car] = []
        self.orders = Orders()

    def of(self, flow: Flow) -> list[Car]:
        return [car for car in self.cars if car.flow is flow]

    def add(self, start: carla.Waypoint, along: float, speed: float, room: float = 5.0, source: object = None) -> None:
        """Adds a background car, except where there is no room, or where a scenario wants none.

        The car is on the ego's road, near the distance `along`, unless it has a junction's arm as its `source`.
        """
        stage = self._stage
        spot = Spot.of(start)
        if start.is_junction or not is_drivable(start) or not stage.is_free(spot, room):
            return
        apart = 0.0 if source else abs(stage.route.locate(spot.x, spot.y, along)[1])
        half_width = apart + _SWAY_M if apart > _ROAD_HALF_WIDTH_M else _ROAD_HALF_WIDTH_M
        along, right, flow = self._place(spot, along, half_width)
        if self.is_closed(spot) or (flow is Flow.ROAD and self.in_kept_space(along, right)):
            return
        lane = self._extended([start])
        if len(lane) < _FEWEST_WAYPOINTS:
            return
        path = LanePath.along_lane(lane, _LANE_OFFSET_M)
        stops = stage.signals.stops_on(path)
        # It must be able to stop for the first junction, whatever it finds there.
        first_halt = min([stop.distance for stop in stops[:1]] + [start for start, _ in path.passages[:1]], default=1e3)
        speed = min(
            speed, path.bend_speeds[0], math.sqrt(2 * _FIRST_BRAKING_MPS2 * max(first_halt - _FIRST_MARGIN_M, 0))
        )
        actor = stage.actor_manager.spawn(TRAFFIC_CAR, spot, ROLE, self.rng, speed, _SPAWN_LIFT_M)
        if actor:
            driver = Driver(actor, path, speed, stops=stops)
            stage.drivers[actor] = driver
            self.cars.append(Car(driver, lane, flow, along, right, source, half_width))

    def remove(self, car: Car) -> None:
        self.cars.remove(car)
        self._stage.actor_manager.remove(car.driver.actor)

    def update(self) -> None:
        """Locates every car, removes those that are stuck or at their lane's end, and lengthens short paths."""
        self.cars = [car for car in self.cars if car.driver.actor in self._stage.actor_cache]
        for car in list(self.cars):
            driver = car.driver
            car.along, car.right, car.flow = self._place(driver.actor.spot, car.along, car.road_half_width)
            if driver.actor.speed > MOVING_MPS or not car.is_in_junction or driver.speed == 0:
                car.last_moved = self._stage.time
            if (car.ends and driver.arrived) or self._stage.time - car.last_moved > _GRIDLOCK_S:
                self.remove(car)
            elif not car.ends and driver.path.length - driver.distance < _RENEW_WITHIN_M:
                self._renew(car)

    def is_closed(self, spot: Spot) -> bool:
        """Returns whether the spot is in a lane that a scenario has closed."""
        return any(path.carries(spot.x, spot.y, spot.yaw, margin=_CLOSED_MARGIN_M) for path in self.orders.closed)

    def in_kept_space(self, along: float, right: float) -> bool:
        """Returns whether a place is in the stretch of the ego's lane that a scenario keeps empty."""
        return abs(right) < SAME_LANE_M and self._stage.progress < along < self.orders.free_until

    def _place(self, spot: Spot, near: float, road_half_width: float) -> tuple[float, float, Flow]:
        """Returns a spot's distance along the ego's route, its offset to the right, and its flow."""
        route = self._stage.route
        along, right = route.locate(spot.x, spot.y, near)
        angle = abs(turn_between(route.yaw(along), spot.yaw))
        if abs(right) > road_half_width or _PARALLEL_DEG < angle < 180 - _PARALLEL_DEG:
            return along, right, Flow.CROSS
        return along, right, Flow.ROAD if angle <= _PARALLEL_DEG else Flow.ONCOMING

    def _extended(self, lane: list[carla.Waypoint]) -> list[carla.Waypoint]:
        """Returns the lane lengthened by a random branch at each fork, up to where it narrows to nothing."""
        onward = follow(lane[-1], _COURSE_M, lambda _, branches: self.rng.choice(branches))[1:]
        return [*lane, *itertools.takewhile(lambda waypoint: waypoint.is_junction or is_drivable(waypoint), onward)]

    def _renew(self, car: Car) -> None:
        """Cuts the driven part off a car's path, lengthens the rest, and shifts the driver's distances to match."""
        driver = car.driver
        behind = max(sum(distance < driver.distance for distance in driver.path.distances) - 2, 0)
        lane = self._extended(car.lane[behind:])
        car.ends = (len(lane) - len(car.lane) + behind) * STEP_M < _COURSE_M
        cut = driver.path.distances[behind]
        known = driver.path.length
        car.lane = lane
        driver.path = LanePath.along_lane(lane, _LANE_OFFSET_M)
        driver.distance -= cut
        if driver.hold_at is not None:
            driver.hold_at -= cut
        driver.stops = [stop._replace(distance=stop.distance - cut) for stop in driver.stops if stop.distance <= known]
        driver.stops += [stop for stop in self._stage.signals.stops_on(driver.path) if stop.distance > known - cut]
