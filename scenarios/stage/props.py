"""Knows the sizes of props, since the box that a server reports for one is right only if it faces along the x axis."""

import math

from recorder.base import Vector
from scenarios.engines import Engine

MESH = "static.prop.mesh"
"""A prop of this blueprint can be any of the level's meshes."""

_EXTENTS_M: dict[str, Vector] = {
    "static.prop.advertisement": (0.775, 0.143, 1.221),
    "static.prop.busstop": (1.938, 0.947, 1.369),
    "static.prop.busstoplb": (0.947, 1.938, 1.369),
    "static.prop.constructioncone": (0.172, 0.172, 0.293),
    "static.prop.container": (0.966, 0.506, 0.857),
    "static.prop.dirtdebris01": (0.929, 0.757, 0.074),
    "static.prop.dirtdebris02": (0.929, 0.757, 0.074),
    "static.prop.dirtdebris03": (0.929, 0.757, 0.094),
    "static.prop.foodcart": (1.142, 2.319, 1.787),
    "static.prop.trafficwarning": (1.187, 1.435, 1.785),
    "static.prop.vendingmachine": (0.436, 0.551, 1.054),
    "static.prop.warningaccident": (0.653, 0.528, 0.930),
    "static.prop.warningconstruction": (0.653, 0.528, 0.930),
}
"""Each prop has this half-length, half-width and half-height in CARLA 0.9."""
_UE5_EXTENTS_M = _EXTENTS_M | {
    "static.prop.busstop": (0.947, 1.938, 1.369),
    "static.prop.constructioncone": (0.239, 0.239, 0.356),
    "static.prop.container": (2.700, 0.826, 0.674),
}
"""A few props have other sizes in the releases that are built on Unreal 5."""
_CAR_DIAGONAL_RAD = math.radians(21.0)
"""The diagonal of a car's outline makes this angle with its axis."""


def known_extents(engine: Engine) -> dict[str, Vector]:
    return _UE5_EXTENTS_M if engine.name == "ue5" else _EXTENTS_M


def prop_extent(type_id: str, reported: Vector, engine: Engine) -> Vector:
    """Returns a prop's half-extents in its own frame.

    CARLA reports the box between two opposite corners, along the world's axes. That keeps only the height and the
    length of the diagonal. A mesh is taken for one of the official scenarios' parked cars, and any other unknown prop
    gets a box that holds it whatever its shape.
    """
    if known := known_extents(engine).get(type_id):
        return known
    diagonal = math.hypot(*reported[:2])
    if type_id == MESH:
        return diagonal * math.cos(_CAR_DIAGONAL_RAD), diagonal * math.sin(_CAR_DIAGONAL_RAD), reported[2]
    return diagonal, diagonal, reported[2]
