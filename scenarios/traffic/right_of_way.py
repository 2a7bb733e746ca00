"""Keeps the background from colliding in junctions: a car enters only when no crossing way is taken."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.stage.driver import Driver
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import STEP_M
from scenarios.stage.stage import Stage

_CONFLICT_M = 3.0
_EGO_NOTICE_S = 1.5
_PATIENCE_S = 3.0


class _Way(NamedTuple):
    entry: NDArray[np.float64]
    remaining: NDArray[np.float64]

    @classmethod
    def through(cls, path: LanePath, passage: tuple[float, float], distance: float) -> "_Way":
        first, last = int(max(passage[0], distance - 3) / STEP_M), int(passage[1] / STEP_M) + 2
        return cls(np.array(path.at(passage[0])), path.samples[min(first, last) : last + 1])

    def crosses(self, other: "_Way") -> bool:
        """Whether the two ways conflict. Two cars from one lane merely follow each other."""
        if np.linalg.norm(self.entry - other.entry) < 2.7:
            return False
        return bool(np.linalg.norm(self.remaining[:, None] - other.remaining, axis=2).min() < _CONFLICT_M)


class RightOfWay:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._admitted: set[Driver] = set()
        self._asking_since: dict[Driver, float] = {}

    def step(self, drivers: list[Driver]) -> None:
        taken, waiting, admitted = self._ego_way(), [], set()
        for driver in drivers:
            driver.hold_at, speed = None, driver.actor.speed
            passage = _next_passage(driver.path, driver.distance)
            room = passage[0] - driver.distance - driver.actor.extent[0] if passage else np.inf
            if passage is None or room > speed**2 / 4 + speed + 5:
                continue
            way = _Way.through(driver.path, passage, driver.distance)
            # One that has come to a halt outside must ask again, or two queues could wait on each other.
            if room < -2 or (driver in self._admitted and (speed > 0.5 or self._may_go(driver, passage, room))):
                admitted.add(driver)
                taken.append(way)
            else:
                waiting.append((driver, passage, room, way))
        now = self._stage.time
        ready = [driver for driver, passage, room, _ in waiting if self._may_go(driver, passage, room)]
        self._asking_since = {driver: self._asking_since.get(driver, now) for driver in ready}
        for driver, passage, _, way in sorted(waiting, key=lambda item: self._asking_since.get(item[0], now)):
            if driver in ready and not any(way.crosses(other) for other in taken):
                admitted.add(driver)
            else:
                driver.hold_at = passage[0] - 1.5
            # One that has waited for a while is next, or a steady flow would keep it waiting for ever.
            if driver in admitted or now - self._asking_since.get(driver, now) > _PATIENCE_S:
                taken.append(way)
        self._admitted = admitted

    def _may_go(self, driver: Driver, passage: tuple[float, float], room: float) -> bool:
        queueing = driver.lead is not None and driver.lead.gap < room + 5 and driver.lead.speed < 2
        return driver.speed > 0 and not queueing and not driver.waits_at_signal(self._stage.signals, passage[0] + 2)

    def _ego_way(self) -> list[_Way]:
        """The ego asks nobody. Its way counts as taken once it is in the junction, or about to be."""
        stage = self._stage
        passage = _next_passage(stage.route, stage.progress)
        if passage is None or passage[0] - stage.progress > stage.ego.extent[0] + _EGO_NOTICE_S * stage.ego.speed:
            return []
        return [_Way.through(stage.route, passage, stage.progress)]


def _next_passage(path: LanePath, distance: float) -> tuple[float, float] | None:
    return next((passage for passage in path.passages if passage[1] + 3 > distance), None)
