"""Where background cars appear, how fast they go, and when they vanish."""

import math
from collections.abc import Iterable

import carla

from scenarios.lane_graph import lane_key
from scenarios.stage.junctions import Arm, Crossing
from scenarios.stage.lanes import STEP_M, Spot, follow, lead_up, oncoming_lanes, parallel_lanes
from scenarios.stage.stage import Stage
from scenarios.traffic.orders import Orders
from scenarios.traffic.right_of_way import RightOfWay
from scenarios.traffic.vehicles import BackgroundVehicles, Car, Flow

ROAD_SPACING_M = 15.0
ONCOMING_SPACING_M = 40.0

_EVERY_TICKS = 4
_FASTEST_MPS = 25.0
_CARS_EACH_WAY = 2
_LEFT_BEHIND_M = 80.0
_ARM_M, _SHORTEST_ARM_M, _ARM_CHANCE, _CARS_PER_ARM = 40.0, 15.0, 0.8, 6
_EXIT_M = 45.0


class Background:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.vehicles = BackgroundVehicles(stage)
        self._right_of_way = RightOfWay(stage)
        self._ticks = 0
        self._lanes_open: tuple[int, int] | None = None
        self._crossing: Crossing | None = None
        self._arm_sources: list[list[carla.Waypoint]] = []

    def step(self, all_orders: Iterable[Orders]) -> None:
        if self._ticks % _EVERY_TICKS == 0:
            self.vehicles.orders = Orders.merged(all_orders)
            self.vehicles.update()
            self._watch_junction()
            self._thin_out()
            self._feed_road()
            self._feed_oncoming()
            self._feed_arms()
            for car in self.vehicles.cars:
                car.driver.speed = self._speed(car)
            self._right_of_way.step([car.driver for car in self.vehicles.cars])
        self._ticks += 1

    @property
    def _limit(self) -> float:
        return min(self._stage.speed_limit, _FASTEST_MPS)

    @property
    def _spacing(self) -> float:
        return self.vehicles.orders.road_spacing or ROAD_SPACING_M

    def _lanes_at(self, along: float) -> list[carla.Waypoint]:
        lane = self._stage.route.lane(along)
        return [] if lane.is_junction else parallel_lanes(self._stage.road_map, lane)

    def _speed(self, car: Car) -> float:
        """Cars ahead wait for the ego, and those behind hurry to keep up with it."""
        stage, orders, ahead = self._stage, self.vehicles.orders, car.along - self._stage.progress
        share = 1.0
        if self._on_other_arm(car):
            share = 0.0 if orders.hold_entries else 1.0
        elif car.flow is Flow.ROAD and ahead > 0:
            waits_at = 45 + 1.7 * stage.ego.speed + orders.extra_space
            if self._crossing and car.along > self._crossing.entry:
                ahead = car.along - max(stage.progress, self._crossing.exit)
            share = (
                0.0 if orders.stop_ahead else 1.0 if self._in_junction(car) else min(max((waits_at - ahead) / 15, 0), 1)
            )
        elif car.flow is Flow.ROAD:
            share = 0.0 if orders.stop_behind else min(1 - ahead / 15, 2.0)
        return min(share * self._limit, orders.speed_cap, _FASTEST_MPS)

    def _on_other_arm(self, car: Car) -> bool:
        """Whether the car is still before the junction whose arms are being fed."""
        crossing, driver = self._crossing, car.driver
        if crossing is None or (car.flow is Flow.ROAD and car.source is None):
            return False
        entries = (driver.path.at(start) for start, _ in driver.path.passages if start > driver.distance)
        entry = next(entries, None)
        return entry is not None and any(math.dist(entry[:2], Spot.of(link.entry)[:2]) < 5 for link in crossing.links)

    def _in_junction(self, car: Car) -> bool:
        return any(start - 2 < car.driver.distance < end + 8 for start, end in car.driver.path.passages)

    def _watch_junction(self) -> None:
        stage, vehicles = self._stage, self.vehicles
        crossing = stage.route.next_crossing(stage.progress)
        if crossing is self._crossing:
            return
        self._crossing, self._arm_sources = None, []
        if crossing is None or crossing.entry - stage.progress > 30 + 1.5 * stage.ego.speed:
            return
        self._crossing = crossing
        own = {lane_key(lane) for lane in self._lanes_at(crossing.entry - STEP_M)}
        entries = {lane_key(link.entry): link for link in crossing.links}
        for key, link in entries.items():
            lane = lead_up(link.entry, _ARM_M, to_junction=True)
            if key in own or (link.arm is Arm.OWN and not own) or STEP_M * (len(lane) - 1) < _SHORTEST_ARM_M:
                continue
            if vehicles.rng.random() < _ARM_CHANCE:
                self._arm_sources.append(lane)
                vehicles.add(lane[len(lane) // 2], crossing.entry, self._limit, source=lane)
        for beyond in 30, 45:
            along = max(crossing.exit, vehicles.orders.free_until - 25) + beyond
            for lane in self._lanes_at(along):
                vehicles.add(lane, along, 0.0)

    def _thin_out(self) -> None:
        stage, vehicles, crossing = self._stage, self.vehicles, self._crossing
        moved = 0
        for car in list(vehicles.cars):
            displaced = car.flow is Flow.ROAD and vehicles.in_kept_space(car.along, car.right)
            if displaced or self._is_unwanted(car):
                vehicles.remove(car)
                moved += displaced
        for number in range(min(moved, _CARS_EACH_WAY)):
            along = vehicles.orders.free_until + 1 + number * self._spacing
            vehicles.add(stage.route.lane(along), along, 0.0)
        # The cars that wait beyond a junction are counted apart from those before it.
        border = max(crossing.entry, stage.progress) if crossing else math.inf
        for start, end in (stage.progress, border), (border, math.inf):
            cars = sorted((c for c in vehicles.of(Flow.ROAD) if start < c.along <= end), key=lambda car: car.along)
            cars = [car for car in cars if not self._on_other_arm(car)]
            lanes: list[list[Car]] = []
            for car in cars:
                lane = next((lane for lane in lanes if abs(lane[0].right - car.right) < 1.7), None)
                if lane is None:
                    lanes.append([car])
                elif len(lane) < _CARS_EACH_WAY:
                    lane.append(car)
                else:
                    vehicles.remove(car)

    def _is_unwanted(self, car: Car) -> bool:
        stage, orders, crossing, actor = self._stage, self.vehicles.orders, self._crossing, car.driver.actor
        if self.vehicles.is_closed(actor.spot) or car.along < stage.progress - _LEFT_BEHIND_M:
            return True
        if crossing is None:
            return car.flow is Flow.CROSS and not self._in_junction(car) and actor.distance(stage.ego) > 20
        centre = stage.route.spot((crossing.entry + crossing.exit) / 2)
        radius = (crossing.exit - crossing.entry) / 2
        inside = any(start < car.driver.distance < end for start, end in car.driver.path.passages)
        if orders.clear_junction and inside and actor.distance(centre) < radius + 25:
            return True
        if orders.clear_approach and car.flow is Flow.ROAD and stage.progress < car.along < crossing.exit:
            return True
        return car.flow is Flow.CROSS and not self._on_other_arm(car) and actor.distance(centre) > radius + _EXIT_M

    def _feed_road(self) -> None:
        stage, vehicles = self._stage, self.vehicles
        lanes_open = len(self._lanes_at(stage.progress)), -len(vehicles.orders.closed)
        if self._lanes_open is None:
            self._populate((-2, -1, 1, 2), self._spacing)
        elif lanes_open[0] and lanes_open > self._lanes_open:
            self._populate((1, 2), self._spacing + 2 * stage.ego.speed)
        if lanes_open[0] or self._lanes_open is None:
            self._lanes_open = lanes_open
        if vehicles.orders.no_road_sources:
            return
        along = stage.progress - _CARS_EACH_WAY * self._spacing - 0.5 * stage.ego.speed
        for lane in self._lanes_at(along):
            _, right = stage.route.locate(*Spot.of(lane)[:2], along)
            followers = [c for c in vehicles.of(Flow.ROAD) if c.along < stage.progress and abs(c.right - right) < 1.7]
            if len(followers) < _CARS_EACH_WAY:
                vehicles.add(lane, along, stage.ego.speed, room=self._spacing - 3)

    def _populate(self, places: Iterable[int], spacing: float) -> None:
        """Cars start at the ego's speed, so many spacings ahead of it or behind it, in each lane that has room."""
        stage = self._stage
        for place in places:
            along = stage.progress + place * spacing
            for lane in self._lanes_at(along):
                self.vehicles.add(lane, along, stage.ego.speed, room=8 + stage.ego.speed)

    def _feed_oncoming(self) -> None:
        stage, vehicles = self._stage, self.vehicles
        spacing = vehicles.orders.oncoming_spacing or ONCOMING_SPACING_M
        crossing = stage.route.next_crossing(stage.progress)
        along = min(stage.progress + 2 * spacing, crossing.entry - 2 * STEP_M if crossing else math.inf)
        own = stage.route.lane(along)
        if vehicles.orders.no_oncoming or self._crossing or own.is_junction or along < stage.progress + 30:
            return
        for lane in oncoming_lanes(stage.road_map, own):
            _, right = stage.route.locate(*Spot.of(lane)[:2], along)
            cars = [car for car in vehicles.of(Flow.ONCOMING) if abs(car.right - right) < 1.7]
            if all(abs(car.along - along) > spacing for car in cars) and len(follow(lane, 20)) > 10:
                vehicles.add(lane, along, self._limit, room=15)

    def _feed_arms(self) -> None:
        for lane in self._arm_sources:
            assert self._crossing is not None
            full = sum(car.source is lane for car in self.vehicles.cars) >= _CARS_PER_ARM
            if not full and not self.vehicles.is_closed(Spot.of(lane[-1])):
                speed = 0.0 if self.vehicles.orders.hold_entries else self._limit / 2
                self.vehicles.add(lane[0], self._crossing.entry, speed, room=ROAD_SPACING_M - 2.5, source=lane)
