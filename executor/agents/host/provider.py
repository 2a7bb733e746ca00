"""Tells the agent's `CarlaDataProvider`, be it our stand-in or the user's own, what the official evaluator would."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Any

import carla

from .stand_ins.carla_data_provider import CarlaDataProvider

if TYPE_CHECKING:
    _ActorsById = MutableMapping[int, carla.Actor]
else:  # Python 3.7 cannot subscript the class
    _ActorsById = MutableMapping

_POOLED_TYPES = ("vehicle.", "walker.", "static.prop.")
"""Officially the ego, the traffic and the scenarios' actors are spawned through the provider. Sensors are not."""
_PARKED_CAR_TYPE = "static.prop.mesh"
"""The official evaluator spawns the parked cars along a route without the provider."""
_LIVE_GETTERS = ("get_velocity", "get_location", "get_transform")
"""The official versions of these answer only for actors that the agent's own process has spawned."""


class ActorPool(_ActorsById):
    """The provider's actors by id. Another process spawns them, so they are read from the world.

    That happens on the first use in each tick, and so costs nothing for an agent that never asks.
    """

    def __init__(self, world: carla.World) -> None:
        self._world = world
        self._known: dict[int, carla.Actor] | None = None

    def expire(self) -> None:
        """Forgets the actors, because the world has stepped."""
        self._known = None

    def copy(self) -> dict[int, carla.Actor]:
        return dict(self._actors())

    def __getitem__(self, actor_id: int) -> carla.Actor:
        return self._actors()[actor_id]

    def __setitem__(self, actor_id: int, actor: carla.Actor) -> None:
        self._actors()[actor_id] = actor

    def __delitem__(self, actor_id: int) -> None:
        del self._actors()[actor_id]

    def __iter__(self) -> Iterator[int]:
        return iter(self._actors())

    def __len__(self) -> int:
        return len(self._actors())

    def _actors(self) -> dict[int, carla.Actor]:
        if self._known is None:
            in_spawning_order = sorted(self._world.get_actors(), key=lambda actor: actor.id)
            self._known = {actor.id: actor for actor in in_spawning_order if _is_pooled(actor)}
        return self._known


def fill_provider(
    provider: Any, client: carla.Client, world: carla.World, hero: carla.Actor, traffic_manager_port: int
) -> ActorPool:
    """Gives the provider the world and its actors. The caller must let the returned pool expire on each tick."""
    for name in _LIVE_GETTERS:
        setattr(provider, name, staticmethod(getattr(CarlaDataProvider, name)))
    provider.set_client(client)
    provider.set_world(world)
    # Each of these is missing from some release or fork of the provider.
    optional_setters = {
        "set_ego": hero,
        "set_traffic_manager_port": traffic_manager_port,
        "set_runtime_init_mode": True,
    }
    for name, value in optional_setters.items():
        if hasattr(provider, name):
            getattr(provider, name)(value)
    pool = ActorPool(world)
    provider._carla_actor_pool = pool
    provider.active_scenarios = []
    return pool


def _is_pooled(actor: carla.Actor) -> bool:
    return bool(actor.type_id.startswith(_POOLED_TYPES) and actor.type_id != _PARKED_CAR_TYPE)
