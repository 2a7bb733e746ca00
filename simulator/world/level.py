"""Provides what a town's level has besides its roads and signals: scenery, movable meshes and street lamps."""

import math
from collections.abc import Iterator

from simulator.maps import BUNDLED_TOWN
from simulator.world.actors import Body
from simulator.world.catalogue import BLUEPRINTS, MESH, ActorKind, Blueprint
from simulator.world.geometry import Pose, Vector

SCENERY_ID = 0
"""Scenery is not an actor. Only collision events name it, all of it by this id."""

KERB = Body(SCENERY_ID, Blueprint("static.sidewalk", ActorKind.FIXTURE, tag=2), Pose())
"""A vehicle that mounts a sidewalk collides with this body."""
_PARKED_CAR = Blueprint("static.car", ActorKind.FIXTURE, tag=14)

_LARGE_MAPS = ("Town11", "Town12", "Town13")
"""CARLA loads these towns tile by tile."""
_TILE_M = 2000.0
"""A large map's square tiles have this side."""


def scenery(town: str) -> list[Body]:
    """Returns a town's solid scenery. Only the bundled town's is known: a car that is parked on its hill."""
    if town != BUNDLED_TOWN:
        return []
    return [_standing(SCENERY_ID, _PARKED_CAR, Pose(-120.0, 208.25, 2.4), (2.4, 0.9, 0.75))]


def movable_meshes(town: str, ids: Iterator[int]) -> list[Body]:
    """Returns the level's movable meshes, which CARLA lists as actors.

    The bundled town has one: a fence on its hill's sidewalk.
    """
    if town != BUNDLED_TOWN:
        return []
    return [_standing(next(ids), BLUEPRINTS[MESH], Pose(-200.0, 210.0, 5.6, yaw=90.0), (0.15, 5.0, 0.6))]


class StreetLamps:
    """Puts a street lamp on the pole of every traffic light. On a large map, it exists once its tile is loaded."""

    def __init__(self, town: str, places: list[Vector]) -> None:
        self.places = places
        self.is_on = {} if town in _LARGE_MAPS else dict.fromkeys(range(len(places)), False)
        """Each lamp that exists has its state here, by the index of its place."""
        self.has_news = False
        """Lamps have appeared of which the clients have not been told."""
        self._unloaded: dict[tuple[float, float], list[int]] = {}
        """These lamps do not exist yet, and are listed by the centre of their tile."""
        for number, (x, y, _) in enumerate(places):
            if number not in self.is_on:
                self._unloaded.setdefault((_tile_centre(x), _tile_centre(y)), []).append(number)

    def load_tiles(self, hero: Pose, within_m: float) -> None:
        """Brings into being the lamps of every tile that is within that distance of the hero."""
        for x, y in list(self._unloaded):
            if max(abs(x - hero.x), abs(y - hero.y)) < _TILE_M / 2 + within_m:
                lamps = self._unloaded.pop((x, y))
                self.is_on |= dict.fromkeys(lamps, False)
                self.has_news = True


def _tile_centre(coordinate: float) -> float:
    return (math.floor(coordinate / _TILE_M) + 0.5) * _TILE_M


def _standing(actor_id: int, blueprint: Blueprint, pose: Pose, extent: Vector) -> Body:
    """Returns a body whose box stands on its pose."""
    return Body(actor_id, blueprint, pose, centre=(0.0, 0.0, extent[2]), extent=extent)
