"""These rules end a route. They take one tick at a time, so the executor steps them too."""

import math

from recorder import EndReason, TickRecord
from recorder.attempt import Plan
from scoring.rules.bench2drive.route import RouteLine
from scoring.rules.bench2drive.thresholds import Bench2DriveThresholds

BUDGET_WINDOW_POINTS = 3
"""The time budget and the lane rule look this many route points ahead on each tick."""

_COMPLETION_WINDOW_POINTS = 2
"""Completion looks this many route points ahead on each tick."""
_DEVIATION_WINDOW_POINTS = 5
"""Deviation looks this many route points ahead for the one nearest to the ego."""
_STRAY_SHARE = 0.3
"""The ego has deviated once it has been far from the route along more than this share of it."""
_BASE_BUDGET_S = 300.0
"""Every route is allowed this long, before any distance is done."""
_BUDGET_SHARE_OF_LIMIT = 0.1
"""Each metre done adds the time that it takes at this share of the speed limit."""


class Completion:
    """Tracks the share of the route up to the furthest point passed, which becomes 100 % near the goal."""

    def __init__(self, line: RouteLine, limits: Bench2DriveThresholds) -> None:
        self._line = line
        self._limits = limits
        self.index = 0
        self.percent = 0.0
        self.at_goal = False

    def step(self, x: float, y: float, z: float) -> None:
        """Takes the ego's position on the next tick."""
        line = self._line
        if passed := line.passed(self.index, _COMPLETION_WINDOW_POINTS, x, y, z):
            self.index = passed[-1]
            self.percent = round(line.along[self.index] / line.length * 100, 2)
        if self.at_goal or (
            self.percent > self._limits.goal_percent
            and math.dist((x, y, z), line.points[-1]) < self._limits.goal_distance_m
        ):
            self.at_goal = True
            self.percent = 100.0


class Deviation:
    """Finds the ego too far from the route, or half that far from it along too much of the route."""

    def __init__(self, line: RouteLine, limits: Bench2DriveThresholds) -> None:
        self._line = line
        self._points = [point[:2] for point in line.points]
        self._limit_m = limits.deviation_m
        self._index = 0
        self.distance_m = 0.0
        self.strayed_m = 0.0

    def step(self, x: float, y: float) -> bool:
        """Takes the ego's position on the next tick, and returns whether it has deviated."""
        index = self._index
        nearest = index
        shortest = math.inf
        for px, py in self._points[index : index + 1 + _DEVIATION_WINDOW_POINTS]:
            distance = math.hypot(x - px, y - py)
            if distance <= shortest:
                shortest = distance
                nearest = index
            index += 1
        if shortest >= self._limit_m / 2:
            self.strayed_m += self._line.along[nearest] - self._line.along[self._index]
        self._index = nearest
        self.distance_m = shortest
        return shortest >= self._limit_m or self.strayed_m > _STRAY_SHARE * self._line.length


class Blocked:
    """Finds the ego standing still for too long, unless a scenario has suspended the check."""

    def __init__(self, limits: Bench2DriveThresholds) -> None:
        self._least_speed_mps = limits.blocked_speed_mps
        self._longest_s = limits.blocked_s
        self._on = True
        self.since = math.inf

    def switch(self, on: bool, time: float) -> None:
        """Turns the check on or off. That restarts its clock, even if it already was as asked."""
        self._on = on
        self.since = time

    def step(self, time: float, speed: float) -> bool:
        """Takes the next tick's time and speed, and returns whether the ego is blocked."""
        if speed >= self._least_speed_mps or self.since == math.inf:
            self.since = time
        return self._on and time - self.since > self._longest_s


class Budget:
    """Tracks the time that a route may take: a fixed allowance, plus the time to drive each metre done at a crawl."""

    def __init__(self, line: RouteLine) -> None:
        self._line = line
        self._start: float | None = None
        self.index = 0
        self.seconds = _BASE_BUDGET_S

    def step(self, time: float, x: float, y: float, z: float, speed_limit_kmh: float) -> bool:
        """Takes the next tick, and returns whether the time has run out."""
        if self._start is None:
            self._start = time
        if passed := self._line.passed(self.index, BUDGET_WINDOW_POINTS, x, y, z):
            metres = self._line.along[passed[-1]] - self._line.along[self.index]
            crawl_mps = speed_limit_kmh / 3.6 * _BUDGET_SHARE_OF_LIMIT
            if crawl_mps > 0:
                self.seconds += metres / crawl_mps
            self.index = passed[-1]
        return time - self._start > self.seconds


class RouteEndings:
    """Steps the four trackers that can end a route: completion, deviation, blocking and the time budget."""

    def __init__(self, plan: Plan, limits: Bench2DriveThresholds) -> None:
        line = RouteLine(plan)
        self.line = line
        self.completion = Completion(line, limits)
        self.deviation = Deviation(line, limits)
        self.blocked = Blocked(limits)
        self.budget = Budget(line)

    @property
    def at_goal(self) -> bool:
        return self.completion.at_goal

    def step(self, tick: TickRecord) -> EndReason | None:
        """Takes a tick of a drive in progress. The judge calls `advance` with the columns of a log instead."""
        assert tick.detail is not None
        for switch in tick.detail.switches:
            if switch.check == "blocked":
                self.blocked.switch(switch.on, tick.sim_time)
        ego = tick.detail.ego
        return next(iter(self.advance(tick.sim_time, *ego.location, tick.ego_speed, ego.speed_limit)), None)

    def advance(
        self, time: float, x: float, y: float, z: float, speed: float, speed_limit_kmh: float
    ) -> list[EndReason]:
        """Steps all four, and returns every reason why the route ends on this tick. The first names its status."""
        # The official route runs for one more tick after reaching its goal.
        reasons = [EndReason.GOAL] if self.completion.at_goal else []
        self.completion.step(x, y, z)
        if self.blocked.step(time, speed):
            reasons.append(EndReason.BLOCKED)
        if self.deviation.step(x, y):
            reasons.append(EndReason.DEVIATED)
        if self.budget.step(time, x, y, z, speed_limit_kmh):
            reasons.append(EndReason.ROUTE_TIMEOUT)
        return reasons
