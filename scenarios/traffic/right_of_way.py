"""Keeps the background from colliding in junctions: a car enters only when no crossing way is taken."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.stage.driver import Driver
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import STEP_M
from scenarios.stage.stage import Stage
from scenarios.traffic.vehicles import MOVING_MPS

_CONFLICT_M = 3.0
"""Two ways through a junction conflict if they come this close."""
_EGO_NOTICE_S = 1.5
"""The ego's way counts as taken from this long before its nose reaches the junction."""
_PATIENCE_S = 3.0
"""A car that has waited this long for its turn keeps later ones out of its way."""
_SAME_ENTRY_M = 2.7
"""Two ways whose entries are this close begin in the same lane."""
_TAIL_M = 3
"""A car still takes up its way for this distance behind its centre."""
_ASKING_MARGIN_M = 5
"""A car asks for its turn this much earlier than it needs to in order to stop."""
_COMMITTED_M = 2
"""A car whose nose is further inside the junction drives on without asking."""
_WAIT_BEFORE_M = 1.5
"""A car waits for its turn with its nose this far before the junction."""
_QUEUE_INSIDE_M = 5
"""A car does not ask while a queue ahead of it ends before the junction, or less than this inside it."""
_QUEUE_MPS = 2
"""A slower actor ahead counts as a queue."""


class _Way(NamedTuple):
    """A way holds where a car enters a junction, and the points of its path that it has yet to clear there."""

    entry: NDArray[np.float64]
    remaining: NDArray[np.float64]

    @classmethod
    def through(cls, path: LanePath, passage: tuple[float, float], distance: float) -> "_Way":
        """Returns the way through one of a path's junctions, for a car at that distance along the path."""
        first, last = int(max(passage[0], distance - _TAIL_M) / STEP_M), int(passage[1] / STEP_M) + 2
        return cls(np.array(path.at(passage[0])), path.samples[min(first, last) : last + 1])

    def crosses(self, other: "_Way") -> bool:
        """Returns whether the two ways conflict. Two cars from one lane merely follow each other."""
        if np.linalg.norm(self.entry - other.entry) < _SAME_ENTRY_M:
            return False
        return bool(np.linalg.norm(self.remaining[:, None] - other.remaining, axis=2).min() < _CONFLICT_M)


class RightOfWay:
    """Admits background cars to junctions in the order in which they ask, and holds back the others."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._admitted: set[Driver] = set()
        self._asking_since: dict[Driver, float] = {}

    def step(self, drivers: list[Driver]) -> None:
        """Decides which drivers may enter their next junction, and sets `hold_at` for those that must wait."""
        taken = self._ego_way()
        waiting = []
        admitted = set()
        for driver in drivers:
            driver.hold_at = None
            speed = driver.actor.speed
            passage = _next_passage(driver.path, driver.distance)
            room = passage[0] - driver.distance - driver.actor.extent[0] if passage else np.inf
            # A car asks once it is within its braking distance at 2 m/s², a second of travel and a margin.
            if passage is None or room > speed**2 / 4 + speed + _ASKING_MARGIN_M:
                continue
            way = _Way.through(driver.path, passage, driver.distance)
            # One that has come to a halt outside must ask again, or two queues could wait on each other.
            keeps_turn = driver in self._admitted and (speed > MOVING_MPS or self._may_go(driver, passage, room))
            if room < -_COMMITTED_M or keeps_turn:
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
                driver.hold_at = passage[0] - _WAIT_BEFORE_M
            # One that has waited for a while is next, or a steady flow would keep it waiting for ever.
            if driver in admitted or now - self._asking_since.get(driver, now) > _PATIENCE_S:
                taken.append(way)
        self._admitted = admitted

    def _may_go(self, driver: Driver, passage: tuple[float, float], room: float) -> bool:
        """Returns whether only other cars' ways keep the driver out: no signal, queue or order to stand does."""
        lead = driver.lead
        queueing = lead is not None and lead.gap < room + _QUEUE_INSIDE_M and lead.speed < _QUEUE_MPS
        return driver.speed > 0 and not queueing and not driver.waits_at_signal(self._stage.signals, passage[0] + 2)

    def _ego_way(self) -> list[_Way]:
        """Returns the ego's way if it is in a junction or about to be, or else nothing. The ego asks nobody."""
        stage = self._stage
        passage = _next_passage(stage.route, stage.progress)
        if passage is None or passage[0] - stage.progress > stage.ego.extent[0] + _EGO_NOTICE_S * stage.ego.speed:
            return []
        return [_Way.through(stage.route, passage, stage.progress)]


def _next_passage(path: LanePath, distance: float) -> tuple[float, float] | None:
    """Returns where the path enters and leaves the first junction that a car at that distance has not cleared."""
    return next((passage for passage in path.passages if passage[1] + _TAIL_M > distance), None)
