"""Decodes and encodes the structs that calls take and return. On the wire a struct is the list of its fields."""

import struct
from typing import Any

from simulator.errors import Refusal
from simulator.protocol.dialects import Dialect
from simulator.world.actors import Actor, Body, VehicleControl, WalkerControl
from simulator.world.catalogue import ActorKind, AttributeType, Blueprint
from simulator.world.geometry import Pose, Vector
from simulator.world.simulation import Settings

Wire = Any
"""A wire value is anything that MessagePack decodes or can encode."""

_LARGEST_NUMBER = 1e9
"""A number of this size or more is refused."""


def number(wire: Wire) -> float:
    """Decodes a number. NaN and huge values are refused, since one would spread through the whole world."""
    if not -_LARGEST_NUMBER < wire < _LARGEST_NUMBER:
        raise Refusal(f"{wire} is not a usable number")
    return float(wire)


def vector(wire: Wire) -> Vector:
    return number(wire[0]), number(wire[1]), number(wire[2])


def pose(wire: Wire) -> Pose:
    return Pose(*vector(wire[0]), *vector(wire[1]))


def vehicle_control(wire: Wire) -> VehicleControl:
    return VehicleControl(*vector(wire), bool(wire[3]), bool(wire[4]), bool(wire[5]), int(number(wire[6])))


def walker_control(wire: Wire) -> WalkerControl:
    return WalkerControl(vector(wire[0]), number(wire[1]), bool(wire[2]))


def optional(wire: Wire) -> Wire:
    """Decodes an optional value, which is sent as a flag followed by the value if the flag is set."""
    return wire[1] if wire[0] else None


def settings(wire: Wire) -> Settings:
    """Decodes the episode settings, and refuses a step that is too short or too long."""
    step = number(optional(wire[2]) or 0.0)
    if step and not 1e-4 <= step <= 1.0:
        raise Refusal("fixed_delta_seconds must lie between 0.0001 and 1")
    given = Settings(*wire)
    return given._replace(fixed_delta_seconds=step or None, tile_stream_distance=number(given.tile_stream_distance))


def encode_settings(value: Settings) -> Wire:
    step = value.fixed_delta_seconds
    return [*value[:2], [False] if step is None else [True, step], *value[3:]]


def encode_pose(value: Pose) -> Wire:
    return [value[:3], value[3:]]


def encode_box(actor: Actor | None) -> Wire:
    """Encodes an actor's bounding box as its centre, half-extents and rotation. An unknown actor's is all zero."""
    zero = (0.0, 0.0, 0.0)
    if actor is None:
        return [zero, zero, zero]
    return [actor.centre, actor.reported_extent if isinstance(actor, Body) else actor.extent, zero]


class Encoder:
    """Encodes the structs that depend on the dialect or on the stream port."""

    def __init__(self, dialect: Dialect, stream_port: int) -> None:
        self.dialect = dialect
        self._stream_port = stream_port
        self._uids = {name: uid for uid, name in enumerate(dialect.edition.blueprints, start=1)}

    def token(self, stream_id: int) -> bytes:
        """Returns a stream's token, which points by TCP to whichever host the client already talks to."""
        return struct.pack("<IHBB16x", stream_id, self._stream_port, 1, 0)

    def definition(self, blueprint: Blueprint) -> Wire:
        """Encodes a blueprint as an entry of the blueprint library."""
        attributes = [
            [name, self._code(a.type), a.value, a.recommended or [a.value], a.modifiable, False]
            for name, a in blueprint.attributes.items()
        ]
        return [self._uids[blueprint.id], blueprint.id, blueprint.id.replace(".", ","), attributes]

    def actor(self, actor: Actor) -> Wire:
        """Encodes an actor's id, parent, description, bounding box, semantic tags and stream token."""
        blueprint = actor.blueprint
        attributes = [
            [name, self._code(attribute.type), actor.attributes.get(name, attribute.value)]
            for name, attribute in blueprint.attributes.items()
        ]
        return [
            actor.id,
            actor.parent.id if actor.parent else 0,
            [self._uids.get(blueprint.id, 0), blueprint.id, attributes],
            encode_box(actor),
            bytes([blueprint.tag] if blueprint.tag else []),
            self.token(actor.id) if blueprint.kind is ActorKind.SENSOR else b"",
        ]

    def _code(self, kind: AttributeType) -> int:
        return self.dialect.first_attribute_code + kind
