"""Keeps solid bodies out of each other, and reports every pair that touches."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from simulator.world.actors import Actor, Body, Vehicle
from simulator.world.geometry import Pose, Vector

SKIN_M = 0.01
"""Bodies this close are in contact, so that one that leans on another is reported on every frame."""
FLAT_M = 0.2
"""A body that is no higher is driven over."""
RESTITUTION = 0.15
"""Two bodies that bounce part at this share of the speed at which they met."""
BOUNCE_ABOVE_MPS = 1.0
"""Bodies that meet more slowly do not bounce."""
HOLDING_MPS2 = 8.0
"""A vehicle at rest does not give way to a push weaker than this."""
WALKER_KG = 80.0
"""A walker or a prop counts with this mass in a collision's impulse."""


class BodyContact(NamedTuple):
    """A contact says that two actors touch on this frame."""

    first: Actor
    second: Actor
    impulse: Vector
    """`second` receives this impulse, in N s."""


def is_solid(body: Body) -> bool:
    return body.collides and 2 * body.extent[2] > FLAT_M


def resolve(before: dict[Body, Pose], dt: float) -> list[BodyContact]:
    """Separates the bodies that overlap, and returns their contacts.

    `before` has each solid body's pose from before this frame's motion.
    """
    contacts = []
    for first, second in _neighbours(list(before)):
        box = first.box()
        other = second.box()
        if first.id == second.id or not box.touches(other, SKIN_M):
            continue
        # They met across the axis that parted them best before they moved.
        box_before = first.box(before[first])
        other_before = second.box(before[second])
        axes = zip((*box.axes(), *other.axes()), (*box_before.axes(), *other_before.axes()), strict=True)
        (nx, ny), _ = max(axes, key=lambda axis: box_before.gap(other_before, *axis[1]))
        # The normal must point from the first body to the second.
        if (other_before.x - box_before.x) * nx + (other_before.y - box_before.y) * ny < 0:
            nx, ny = -nx, -ny
        depth = box.reach(nx, ny) + other.reach(nx, ny) - (other.x - box.x) * nx - (other.y - box.y) * ny
        _separate(first, second, nx, ny, max(depth, 0.0))
        impulse = _exchange_momentum(first, second, nx, ny, dt)
        contacts.append(BodyContact(first.parent or first, second.parent or second, (impulse * nx, impulse * ny, 0.0)))
    return contacts


def _neighbours(bodies: list[Body]) -> Iterator[tuple[Body, Body]]:
    """Yields the pairs of bodies whose bounding circles may meet, and of which at least one can move."""
    circles = [(body.pose.x, body.pose.y, math.hypot(*body.extent[:2]) + SKIN_M, body) for body in bodies]
    circles.sort(key=lambda circle: circle[0] - circle[2])
    for index, (x, y, radius, body) in enumerate(circles):
        for other_x, other_y, other_radius, other in circles[index + 1 :]:
            if other_x - other_radius > x + radius:
                break
            if abs(other_y - y) < radius + other_radius and (body.physics or other.physics):
                yield body, other


def _along(body: Body, nx: float, ny: float) -> float:
    """Returns a body's speed along a unit vector, which is 0 for a body without physics."""
    return body.velocity[0] * nx + body.velocity[1] * ny if body.physics else 0.0


def _separate(first: Body, second: Body, nx: float, ny: float, depth: float) -> None:
    """Moves two bodies apart along the normal. Each gives back the share of the overlap that its own motion caused."""
    shares = max(_along(first, nx, ny), 0.0), max(_along(second, -nx, -ny), 0.0)
    if not any(shares):
        shares = float(first.physics), float(second.physics)
    for body, share in (first, -shares[0]), (second, shares[1]):
        shift = depth * share / sum(shares)
        body.pose = body.pose._replace(x=body.pose.x + shift * nx, y=body.pose.y + shift * ny)


def _exchange_momentum(first: Body, second: Body, nx: float, ny: float, dt: float) -> float:
    """Stops two bodies from closing along the normal, and returns the impulse in N s.

    Vehicles shove each other. Walkers and props stop a vehicle as a wall would.
    """
    closing = _along(first, nx, ny) - _along(second, nx, ny)
    if closing <= 0:
        return 0.0
    change = closing * (1 + RESTITUTION) if closing > BOUNCE_ABOVE_MPS else closing
    if isinstance(first, Vehicle) and isinstance(second, Vehicle) and first.physics and second.physics:
        for mover, held, sign in (first, second, -1.0), (second, first, 1.0):
            if not held.speed and mover.mass * closing <= held.mass * HOLDING_MPS2 * dt:
                _push(mover, sign * change, nx, ny)
                return mover.mass * change
        impulse = change / (1 / first.mass + 1 / second.mass)
        _push(first, -impulse / first.mass, nx, ny)
        _push(second, impulse / second.mass, nx, ny)
        return impulse
    impulse = 0.0
    for body, sign in (first, -1.0), (second, 1.0):
        loss = min(max(-sign * _along(body, nx, ny), 0.0), closing) * change / closing
        _push(body, sign * loss, nx, ny)
        impulse += loss * (body.mass if isinstance(body, Vehicle) else WALKER_KG)
    return impulse


def _push(body: Body, change: float, nx: float, ny: float) -> None:
    """Changes a body's velocity by so many m/s along a unit vector."""
    vx, vy, vz = body.velocity
    body.velocity = (vx + change * nx, vy + change * ny, vz)
