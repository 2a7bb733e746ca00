"""Holds the latest ticks back from the log, because their collision events may still be on the way."""

import math
import queue
from collections import deque

import carla

from recorder import TickRecord
from recorder.ticks import Collision
from scoring.rules.core import collision_kind
from scoring.rules.rule_sets import CORE


class PendingTicks:
    """Gives each collision event to its tick, and releases the ticks in order."""

    def __init__(self) -> None:
        self._arrivals: queue.SimpleQueue[Collision] = queue.SimpleQueue()
        self._early: list[Collision] = []
        """The events that have not been given to a tick yet."""
        self._unreported: list[Collision] = []
        """The events that `take_new_collisions` has not returned yet."""
        self._open: deque[tuple[int, TickRecord, list[Collision]]] = deque()
        """Each tick that is held back, with its frame and its events."""
        self._first_frame = math.inf
        self.last_hits: dict[int, int] = {}
        """The frame of the latest event that has arrived for each actor, by its id."""

    def on_collision(self, event: carla.CollisionEvent) -> None:
        """Queues an event of the collision sensor. It runs on one of the client library's threads."""
        other = event.other_actor
        impulse = event.normal_impulse.length()
        size = impulse if math.isfinite(impulse) else 0.0
        self._arrivals.put(Collision(frame=event.frame, actor_id=other.id, actor_type=other.type_id, impulse=size))

    def add(self, frame: int, tick: TickRecord) -> None:
        self._first_frame = min(self._first_frame, frame)
        self._open.append((frame, tick, []))

    def take_new_collisions(self) -> list[Collision]:
        """Returns the drive's events that have arrived since the last call. They stay with their ticks as well."""
        self._collect_arrivals()
        new = [event for event in self._unreported if event.frame >= self._first_frame]
        self._unreported.clear()
        return new

    def _collect_arrivals(self) -> None:
        while not self._arrivals.empty():
            event = self._arrivals.get()
            self._early.append(event)
            self._unreported.append(event)
            self.last_hits[event.actor_id] = event.frame

    def take_all_but(self, keep: int) -> list[TickRecord]:
        """Releases all but the last `keep` ticks, with their collision events.

        Each event that has arrived goes to the oldest pending tick that is not before it. Keeping none ends the log.
        Its last line then also gets the events of the next frame, because the official criteria count those if the tick
        cap or the agent's failure has ended the route.
        """
        self._collect_arrivals()
        events = self._early
        self._early = []
        for event in events:
            line = next((found for frame, _, found in self._open if frame >= event.frame), None)
            if line is None:
                self._early.append(event)
            elif event.frame >= self._first_frame:
                line.append(event)
        if self._open and not keep:
            last_frame, _, last_line = self._open[-1]
            last_line.extend(event for event in self._early if event.frame == last_frame + 1)
        taken = [self._open.popleft() for _ in range(len(self._open) - keep)]
        return [_with_collisions(tick, found) if found else tick for _, tick, found in taken]


def _with_collisions(tick: TickRecord, found: list[Collision]) -> TickRecord:
    """Returns the line with those events. Its core fields tell of the gravest up to the tick's own frame."""
    assert tick.detail is not None
    update: dict[str, object] = {"detail": tick.detail.model_copy(update={"collisions": tuple(found)})}
    if so_far := [event for event in found if event.frame <= tick.detail.frame]:
        gravest = _gravest(so_far)
        update |= {"collision_impulse": gravest.impulse, "collision_actor": gravest.actor_type}
    return tick.model_copy(update=update)


def _gravest(events: list[Collision]) -> Collision:
    """Returns the event that the core rules punish most, and among equals the hardest."""
    return min(
        events,
        key=lambda event: (
            CORE.coefficients()[str(CORE.coefficient_of[collision_kind(event.actor_type)])],
            -event.impulse,
        ),
    )
