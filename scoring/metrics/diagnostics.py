"""Finds whose fault each collision was, and a drive's closest call, after nuPlan's definitions. No score uses them."""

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
"""An actor that is no faster than this stands still."""
_BEHIND_DEG = 150.0
"""An actor is behind the ego if the direction to it is further than this from the ego's heading."""
_REAR_AXLE_SHARE = 0.58
"""The rear axle is taken to lie behind the ego's centre by this share of its half length."""
_BUMPER_MARGIN_M = 0.2
"""The bumper's box reaches this far to either side of the ego's end, and stops this short of its flanks."""
_SAME_TOUCH_TICKS = 20
"""Contacts with one actor that are at most this far apart belong to one touch."""
_HORIZON_S = 3.0
"""A collision that is further off than this is no close call."""
_FLAT_M = 0.2
"""An actor that is no higher than this can be driven over, and makes no close call."""
_SAME_LEVEL_M = 3
"""An actor that is this far above or below the ego is on another level, such as a bridge."""


class Touch(LogModel):
    """A touch is an unbroken series of contacts with one actor."""

    actor_id: int | None
    first_tick: int
    last_tick: int
    collision_class: CollisionClass | None
    """The class says who ran into whom. It is None if the log lacks the other party."""


class ClosestCall(LogModel):
    """The closest call is the moment of a drive with the least time to a collision."""

    seconds: float
    """The least time to a collision, had everybody kept their speed and heading."""
    tick: int
    actor_id: int
    actor_type: str


class Diagnostics(LogModel):
    """Diagnostics hold the touches and the closest call of one drive."""

    touches: tuple[Touch, ...] = ()
    closest_call: ClosestCall | None = None
    """A drive that was never within 3 s of a collision has no closest call."""

    def class_of(self, collision: Infraction) -> CollisionClass | None:
        """Returns who ran into whom in a collision, or None for another infraction.

        The class is that of the touch's first contact, which a rule set may have ignored.
        """
        if not collision.kind.startswith("collisions_") or collision.tick is None:
            return None
        same = (each for each in self.touches if each.actor_id == collision.actor_id)
        return next(
            (each.collision_class for each in same if each.first_tick <= collision.tick <= each.last_tick), None
        )


class _Boxes(NamedTuple):
    """Each row describes one upright box in motion, as seen from above."""

    centre: Floats
    yaw: Floats
    """The yaw is in radians."""
    extent: Floats
    velocity: Floats


_DIAGNOSTICS = TypeAdapter(Diagnostics)


def diagnose(attempt: Path, known: Mapping[int, tuple[NearbyActor, ...]] | None = None) -> Diagnostics:
    """Returns an attempt's diagnostics. They are cached, since reading the actors is slow.

    A caller that has read the actors already gives them as `known`, by tick.
    """

    def work_out() -> Diagnostics:
        log = read_attempt(attempt)
        around = known or {}
        with contextlib.suppress(InputError):
            around = around or {each.tick: each.actors for each in read_actors(attempt)}
        around = {tick: actors for tick, actors in around.items() if 0 < tick <= len(log.ticks)}
        return Diagnostics(touches=tuple(_touches(log, around)), closest_call=_closest_call(log, around))

    files = [attempt / META_FILE, attempt / TICKS_FILE, *attempt.glob(ACTORS_FILE)]
    return cached("diagnostics", files, "", _DIAGNOSTICS, work_out)


def _touches(log: Log, around: dict[int, tuple[NearbyActor, ...]]) -> Iterator[Touch]:
    """Groups the contacts into touches, and classifies each. `around` holds the nearby actors by tick."""
    touches_by_actor: dict[int | None, list[list[Contact]]] = {}
    for contact in log.ticks.events.contacts:
        touches = touches_by_actor.setdefault(contact.actor_id, [])
        if not touches or contact.row - touches[-1][-1].row > _SAME_TOUCH_TICKS:
            touches.append([])
        touches[-1].append(contact)
    for actor_id, touches in touches_by_actor.items():
        # Scenery, lights and signs are not among the actors, and stand still.
        is_fixed = any(
            contact.actor_id == actor_id and (contact.actor_type or "").startswith(("static", "traffic"))
            for contact in log.ticks.events.contacts
        )
        for contacts in touches:
            first_tick = contacts[0].row + 1
            last_tick = contacts[-1].row + 1
            before = _actor_with_id(around.get(first_tick - 1, ()), actor_id)
            now = _actor_with_id(around.get(first_tick, ()), actor_id)
            found = _classify(log, contacts[0], before or now, now or before, is_fixed)
            yield Touch(actor_id=actor_id, first_tick=first_tick, last_tick=last_tick, collision_class=found)


def _actor_with_id(actors: tuple[NearbyActor, ...], actor_id: int | None) -> NearbyActor | None:
    return next((actor for actor in actors if actor.id == actor_id), None)


def _classify(
    log: Log, contact: Contact, before: NearbyActor | None, now: NearbyActor | None, is_fixed: bool
) -> CollisionClass | None:
    """Returns who ran into whom, given the other party on the tick before the contact and on its tick.

    The impact changes both speeds, so they are taken from the tick before it.
    """
    row = contact.row
    earlier = contact.row_before
    if log.ticks["speed"][earlier] <= _STANDING_MPS:
        return "ego_stood_still"
    if before is None or now is None:
        return "drove_into" if is_fixed else None
    ego = _ego_boxes(log, np.array([row]))
    other = _actor_boxes([now])
    heading = _heading(ego.yaw)
    (length, width) = ego.extent[0]
    direction = math.copysign(1.0, float(_ego_boxes(log, np.array([earlier])).velocity[0] @ heading[0]))
    bumper = ego._replace(
        centre=ego.centre + direction * length * heading,
        extent=np.array([[_BUMPER_MARGIN_M, width - _BUMPER_MARGIN_M]]),
    )
    offset = (other.centre - ego.centre + _REAR_AXLE_SHARE * length * heading)[0]
    is_behind = offset @ heading[0] < math.cos(math.radians(_BEHIND_DEG)) * math.hypot(*offset)
    if before.speed <= _STANDING_MPS or (
        not (is_behind and direction > 0) and _seconds_to_overlap(bumper, other)[0] == 0
    ):
        return "drove_into"
    return "hit_from_behind" if is_behind else "side_on"


def _closest_call(log: Log, around: dict[int, tuple[NearbyActor, ...]]) -> ClosestCall | None:
    """Returns the moment with the least time to a collision, or None if none is within the horizon.

    As in nuPlan, it looks only while the ego moves, and not at actors that are behind it or already touch it.
    """
    moving = log.ticks["speed"] > _STANDING_MPS
    heights = log.ticks["location"][:, 2]
    pairs = [
        (tick, actor)
        for tick, actors in around.items()
        if moving[tick - 1]
        for actor in actors
        if 2 * actor.extent[2] > _FLAT_M and abs(actor.location[2] - heights[tick - 1]) < _SAME_LEVEL_M
    ]
    if not pairs:
        return None
    ego = _ego_boxes(log, np.array([tick - 1 for tick, _ in pairs]))
    others = _actor_boxes([actor for _, actor in pairs])
    seconds = _seconds_to_overlap(ego, others)
    offset = others.centre - ego.centre
    is_behind = (offset * _heading(ego.yaw)).sum(axis=1) < math.cos(math.radians(_BEHIND_DEG)) * np.hypot(*offset.T)
    seconds[is_behind | (seconds == 0)] = np.inf
    closest = int(seconds.argmin())
    if seconds[closest] > _HORIZON_S:
        return None
    tick, actor = pairs[closest]
    return ClosestCall(
        seconds=round(float(seconds[closest]), 2), tick=tick, actor_id=actor.id, actor_type=actor.type_id
    )


def _seconds_to_overlap(a: _Boxes, b: _Boxes) -> Floats:
    """Returns, for each row, when the two boxes first overlap: 0 if they do now, and infinity if they never will.

    Two boxes overlap while their shadows do on the directions of all four of their sides.
    """
    own = [(_heading(boxes.yaw + n * math.pi / 2), boxes.extent[:, n]) for boxes in (a, b) for n in (0, 1)]
    enter = np.zeros(len(a.yaw))
    leave = np.full(len(a.yaw), np.inf)
    for axis, _ in own:
        reach = sum(half * np.abs((axis * other).sum(axis=1)) for other, half in own)
        offset = ((b.centre - a.centre) * axis).sum(axis=1)
        rate = ((b.velocity - a.velocity) * axis).sum(axis=1)
        ends = np.array([-reach - offset, reach - offset]) / np.where(np.abs(rate) < 1e-9, 1e-9, rate)
        enter = np.maximum(enter, ends.min(axis=0))
        leave = np.minimum(leave, ends.max(axis=0))
    return np.where(enter <= leave, enter, np.inf)


def _heading(yaw: Floats) -> Floats:
    """Returns the unit vector of each yaw, which is in radians."""
    return np.column_stack([np.cos(yaw), np.sin(yaw)])


def _ego_boxes(log: Log, rows: NDArray[np.intp]) -> _Boxes:
    """Returns the ego's box on those rows of the log. It moves along its heading, backwards if it is reversing."""
    assert log.meta is not None
    places = log.ticks["location"][:, :2]
    yaw = np.radians(log.ticks["rotation"][rows, 1])
    travel = np.gradient(places, axis=0)[rows] if len(places) > 1 else _heading(yaw)
    speed = np.copysign(log.ticks["speed"][rows], (travel * _heading(yaw)).sum(axis=1))
    return _Boxes(places[rows], yaw, np.tile(log.meta.ego.extent[:2], (len(rows), 1)), speed[:, None] * _heading(yaw))


def _actor_boxes(actors: list[NearbyActor]) -> _Boxes:
    table = np.array(
        [(*actor.location[:2], math.radians(actor.yaw), *actor.extent[:2], actor.speed) for actor in actors]
    )
    return _Boxes(table[:, :2], table[:, 2], table[:, 3:5], table[:, 5:] * _heading(table[:, 2]))
