"""Which of the collision sensor's events count."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recorder.table import TickTable
from scoring.bench2drive.route import distances
from scoring.bench2drive.thresholds import Bench2DriveThresholds
from scoring.score import Infraction, place


def collisions(ticks: TickTable, limits: Bench2DriveThresholds) -> Iterator[Infraction]:
    """After a contact, others are ignored until the ego has moved on, and that actor is ignored for a while."""
    location, time, speed = ticks["location"], ticks["sim_time"], ticks["speed"]
    same_spot_until = same_actor_until = -1
    last_actor = None
    for row, line, actor_id, actor_type, impulse in ticks.events.contacts:
        if row > same_actor_until:
            last_actor = None
        if (actor_id and actor_id == last_actor) or speed[row] < limits.collision_speed_mps:
            continue
        if row < same_spot_until:
            continue
        moved_on = np.flatnonzero(distances(location[row:], location[row]) > limits.collision_distance_m)
        same_spot_until = row + int(moved_on[0]) if moved_on.size else len(ticks)
        # An event arrives before its tick's criteria run, so the id still holds on the tick that clears it.
        same_actor_until = row + int(np.searchsorted(time[row:] - time[row], limits.collision_s, side="right"))
        last_actor = actor_id or last_actor
        if kind := _kind(actor_type or ""):
            message = (
                f"Agent collided against object with type={actor_type} and id={actor_id} at {place(location[row])}"
            )
            yield replace(
                Infraction.at(ticks, row, kind, message, ego_speed=float(speed[row]), impulse=impulse),
                line=line,
                actor_id=actor_id,
            )


def _kind(actor_type: str) -> str | None:
    """A sidewalk costs nothing, though touching it hides other contacts like any other."""
    if ("static" in actor_type or "traffic" in actor_type) and "sidewalk" not in actor_type:
        return "collisions_layout"
    if "vehicle" in actor_type:
        return "collisions_vehicle"
    return "collisions_pedestrian" if "walker" in actor_type else None
