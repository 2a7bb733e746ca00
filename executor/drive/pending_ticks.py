"""Holds the latest ticks back from the log, because their collision events may still be on the way."""

import math
import queue
from collections import deque

import carla

from recorder import TickRecord
from recorder.ticks import Collision
from scoring.core import collision_kind
from scoring.rule_sets import CORE


class PendingTicks:
    def __init__(self) -> None:
        self._arrivals: queue.SimpleQueue[Collision] = queue.SimpleQueue()
        self._early: list[Collision] = []
        self._open: deque[tuple[int, TickRecord, list[Collision]]] = deque()
        self._first_frame = math.inf

    def on_collision(self, event: carla.CollisionEvent) -> None:
        """Runs on one of the client library's threads."""
        other, impulse = event.other_actor, event.normal_impulse.length()
        size = impulse if math.isfinite(impulse) else 0.0
        self._arrivals.put(Collision(frame=event.frame, actor_id=other.id, actor_type=other.type_id, impulse=size))

    def add(self, frame: int, tick: TickRecord) -> None:
        self._first_frame = min(self._first_frame, frame)
        self._open.append((frame, tick, []))

    def take_all_but(self, keep: int) -> list[TickRecord]:
        """Each collision event that has arrived first goes to the oldest pending tick that is not before it."""
        events, self._early = self._early, []
        while not self._arrivals.empty():
            events.append(self._arrivals.get())
        for event in events:
            line = next((found for frame, _, found in self._open if frame >= event.frame), None)
            if line is None:
                self._early.append(event)
            elif event.frame >= self._first_frame:
                line.append(event)
        taken = [self._open.popleft() for _ in range(len(self._open) - keep)]
        return [_with_collisions(tick, found) if found else tick for _, tick, found in taken]


def _with_collisions(tick: TickRecord, found: list[Collision]) -> TickRecord:
    assert tick.detail is not None
    gravest = min(
        found,
        key=lambda event: (
            CORE.coefficients()[str(CORE.coefficient_of[collision_kind(event.actor_type)])],
            -event.impulse,
        ),
    )
    detail = tick.detail.model_copy(update={"collisions": tuple(found)})
    return tick.model_copy(
        update={"collision_impulse": gravest.impulse, "collision_actor": gravest.actor_type, "detail": detail}
    )
