"""Whose fault each collision was, and a drive's closest call, after nuPlan's definitions. They change no score."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from recorder import InputError, Log, read_attempt
from recorder.attempt import ACTORS_FILE, META_FILE, TICKS_FILE
from recorder.base import LogModel
from recorder.reader import read_actors
from recorder.table import Contact, Floats
from recorder.ticks import NearbyActor
from scoring.rules.score import Infraction
from scoring.score_cache import cached

CollisionClass = Literal["ego_stood_still", "hit_from_behind", "drove_into", "side_on"]

_STANDING_MPS = 0.05
_BEHIND_DEGREES = 150.0
_REAR_AXLE_SHARE = 0.58
"""Of the ego's half length, from its centre."""
_TOUCH_M = 0.2
_SAME_TOUCH_TICKS = 20
_HORIZON_S = 3.0
_FLAT_M = 0.2


class Touch(LogModel):
    """A run of contacts with one actor."""

    actor_id: int | None
    first_tick: int
    last_tick: int
    collision_class: CollisionClass | None
    """None if the log lacks the other party."""


class ClosestCall(LogModel):
    seconds: float
    """The least time to a collision, had everybody kept their speed and heading."""
    tick: int
    actor_id: int
    actor_type: str


class Diagnostics(LogModel):
    touches: tuple[Touch, ...] = ()
    closest_call: ClosestCall | None = None
    """None if nothing was within 3 s."""

    def class_of(self, collision: Infraction) -> CollisionClass | None:
        """It is that of the first contact, which a rule set may have ignored."""
        if not collision.kind.startswith("collisions_") or collision.tick is None:
            return None
        same = (each for each in self.touches if each.actor_id == collision.actor_id)
        return next(
            (each.collision_class for each in same if each.first_tick <= collision.tick <= each.last_tick), None
        )


class _Boxes(NamedTuple):
    """Upright boxes in motion, one in each row."""

    centre: Floats
    yaw: Floats
    """In radians."""
    extent: Floats
    velocity: Floats


_DIAGNOSTICS = TypeAdapter(Diagnostics)


def diagnose(attempt: Path, known: Mapping[int, tuple[NearbyActor, ...]] | None = None) -> Diagnostics:
    """Reading the actors is slow, so the outcome is remembered. A caller that has them gives them as `known`."""

    def work_out() -> Diagnostics:
        log, around = read_attempt(attempt), known or {}
        with contextlib.suppress(InputError):
            around = around or {each.tick: each.actors for each in read_actors(attempt)}
        around = {tick: actors for tick, actors in around.items() if 0 < tick <= len(log.ticks)}
        return Diagnostics(touches=tuple(_touches(log, around)), closest_call=_closest_call(log, around))

    files = [attempt / META_FILE, attempt / TICKS_FILE, *attempt.glob(ACTORS_FILE)]
    return cached("diagnostics", files, "", _DIAGNOSTICS, work_out)


def _touches(log: Log, around: dict[int, tuple[NearbyActor, ...]]) -> Iterator[Touch]:
    runs: dict[int | None, list[list[Contact]]] = {}
    for contact in log.ticks.events.contacts:
        own = runs.setdefault(contact.actor_id, [])
        if not own or contact.row - own[-1][-1].row > _SAME_TOUCH_TICKS:
            own.append([])
        own[-1].append(contact)
    for actor_id, run in ((actor_id, run) for actor_id, own in runs.items() for run in own):
        first_tick, last_tick = run[0].row + 1, run[-1].row + 1
        before, now = (
            next((a for a in around.get(tick, ()) if a.id == actor_id), None) for tick in (first_tick - 1, first_tick)
        )
        # Scenery, lights and signs are not among the actors, and stand still.
        is_fixed = any(
            c.actor_id == actor_id and (c.actor_type or "").startswith(("static", "traffic"))
            for c in log.ticks.events.contacts
        )
        found = _class(log, run[0], before or now, now or before, is_fixed)
        yield Touch(actor_id=actor_id, first_tick=first_tick, last_tick=last_tick, collision_class=found)


def _class(
    log: Log, contact: Contact, before: NearbyActor | None, now: NearbyActor | None, is_fixed: bool
) -> CollisionClass | None:
    """The impact changes both speeds, so they are taken from the tick before it."""
    row, earlier = contact.row, contact.row_before
    if log.ticks["speed"][earlier] <= _STANDING_MPS:
        return "ego_stood_still"
    if before is None or now is None:
        return "drove_into" if is_fixed else None
    ego, other = _ego(log, np.array([row])), _others([now])
    heading, (length, width) = _heading(ego.yaw), ego.extent[0]
    direction = math.copysign(1.0, float(_ego(log, np.array([earlier])).velocity[0] @ heading[0]))
    bumper = ego._replace(
        centre=ego.centre + direction * length * heading, extent=np.array([[_TOUCH_M, width - _TOUCH_M]])
    )
    offset = (other.centre - ego.centre + _REAR_AXLE_SHARE * length * heading)[0]
    is_behind = offset @ heading[0] < math.cos(math.radians(_BEHIND_DEGREES)) * math.hypot(*offset)
    if before.speed <= _STANDING_MPS or (not (is_behind and direction > 0) and _seconds_apart(bumper, other)[0] == 0):
        return "drove_into"
    return "hit_from_behind" if is_behind else "side_on"


def _closest_call(log: Log, around: dict[int, tuple[NearbyActor, ...]]) -> ClosestCall | None:
    """As in nuPlan, only while the ego moves, and not for actors that are behind it or already touch it."""
    moving, heights = log.ticks["speed"] > _STANDING_MPS, log.ticks["location"][:, 2]
    pairs = [
        (tick, actor)
        for tick, actors in around.items()
        if moving[tick - 1]
        for actor in actors
        if 2 * actor.extent[2] > _FLAT_M and abs(actor.location[2] - heights[tick - 1]) < 3
    ]
    if not pairs:
        return None
    ego, others = _ego(log, np.array([tick - 1 for tick, _ in pairs])), _others([actor for _, actor in pairs])
    seconds, offset = _seconds_apart(ego, others), others.centre - ego.centre
    is_behind = (offset * _heading(ego.yaw)).sum(axis=1) < math.cos(math.radians(_BEHIND_DEGREES)) * np.hypot(*offset.T)
    seconds[is_behind | (seconds == 0)] = np.inf
    if seconds[closest := int(seconds.argmin())] > _HORIZON_S:
        return None
    tick, actor = pairs[closest]
    return ClosestCall(
        seconds=round(float(seconds[closest]), 2), tick=tick, actor_id=actor.id, actor_type=actor.type_id
    )


def _seconds_apart(a: _Boxes, b: _Boxes) -> Floats:
    """When the boxes first overlap: 0 if they do now, and infinite if they never will."""
    own = [(_heading(boxes.yaw + n * math.pi / 2), boxes.extent[:, n]) for boxes in (a, b) for n in (0, 1)]
    enter, leave = np.zeros(len(a.yaw)), np.full(len(a.yaw), np.inf)
    for axis, _ in own:
        reach = sum(half * np.abs((axis * other).sum(axis=1)) for other, half in own)
        gap, rate = (
            ((second - first) * axis).sum(axis=1) for first, second in ((a.centre, b.centre), (a.velocity, b.velocity))
        )
        ends = np.array([-reach - gap, reach - gap]) / np.where(np.abs(rate) < 1e-9, 1e-9, rate)
        enter, leave = np.maximum(enter, ends.min(axis=0)), np.minimum(leave, ends.max(axis=0))
    return np.where(enter <= leave, enter, np.inf)


def _heading(yaw: Floats) -> Floats:
    return np.column_stack([np.cos(yaw), np.sin(yaw)])


def _ego(log: Log, rows: NDArray[np.intp]) -> _Boxes:
    assert log.meta is not None
    places, yaw = log.ticks["location"][:, :2], np.radians(log.ticks["rotation"][rows, 1])
    travel = np.gradient(places, axis=0)[rows] if len(places) > 1 else _heading(yaw)
    speed = np.copysign(log.ticks["speed"][rows], (travel * _heading(yaw)).sum(axis=1))
    return _Boxes(places[rows], yaw, np.tile(log.meta.ego.extent[:2], (len(rows), 1)), speed[:, None] * _heading(yaw))


def _others(actors: list[NearbyActor]) -> _Boxes:
    table = np.array(
        [(*actor.location[:2], math.radians(actor.yaw), *actor.extent[:2], actor.speed) for actor in actors]
    )
    return _Boxes(table[:, :2], table[:, 2], table[:, 3:5], table[:, 5:] * _heading(table[:, 2]))
