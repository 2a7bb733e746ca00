"""Which of the collision sensor's events count."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from recorder.table import Contact, TickTable
from scoring.rules.bench2drive.route import distances
from scoring.rules.bench2drive.thresholds import Bench2DriveThresholds
from scoring.rules.score import Infraction, place


def collisions(ticks: TickTable, limits: Bench2DriveThresholds, stepped_again: bool) -> Iterator[Infraction]:
    """After a contact, others are ignored until the ego has moved on, and that actor is ignored for a while.

    The server sends an event ahead of its frame's snapshot, so the official criterion judges it by the ego's place,
    speed and time of the tick before. That criterion has no sensor until the first tick is over. If the world
    `stepped_again` after the last tick, before the route was ended, the contacts of that step count too.
    """
    location, time, speed = ticks["location"], ticks["sim_time"], ticks["speed"]
    moved_on_row = actor_forgotten_row = 0
    last_actor = None
    for contact in ticks.events.contacts + (ticks.events.next_contacts if stepped_again else []):
        seen = contact.row_before
        if seen >= actor_forgotten_row:
            last_actor = None
        is_same_actor = last_actor is not None and contact.actor_id == last_actor
        if contact.row == 0 or is_same_actor or seen < moved_on_row or speed[seen] < limits.collision_speed_mps:
            continue
        moved_on_row = seen + _count_until(distances(location[seen:], location[seen]) > limits.collision_distance_m)
        actor_forgotten_row = seen + _count_until(time[seen:] - time[seen] > limits.collision_s)
        # Scenery has the id 0, which the criterion does not keep. The actor before it is then ignored for longer.
        last_actor = contact.actor_id or last_actor
        if kind := _kind(contact.actor_type or ""):
            other = f"type={contact.actor_type} and id={contact.actor_id}"
            message = f"Agent collided against object with {other} at {place(location[seen])}"
            yield collision_infraction(ticks, contact, kind, message)


def collision_infraction(ticks: TickTable, contact: Contact, kind: str, message: str, **values: object) -> Infraction:
    """Every rule set gives a collision the ego's speed before the impact, and the last recorded tick up to it."""
    row = min(contact.row, len(ticks) - 1)
    speed = float(ticks["speed"][contact.row_before])
    infraction = Infraction.at(ticks, row, kind, message, **values, ego_speed=speed, impulse=contact.impulse)
    return replace(infraction, line=contact.line, actor_id=contact.actor_id)


def _count_until(is_reached: NDArray[np.bool_]) -> int:
    """Counts the rows before the first that is true, or all of them if none is."""
    return int(is_reached.argmax()) if is_reached.any() else len(is_reached)


def _kind(actor_type: str) -> str | None:
    """A sidewalk costs nothing, though touching it hides other contacts like any other."""
    if ("static" in actor_type or "traffic" in actor_type) and "sidewalk" not in actor_type:
        return "collisions_layout"
    if "vehicle" in actor_type:
        return "collisions_vehicle"
    return "collisions_pedestrian" if "walker" in actor_type else None
