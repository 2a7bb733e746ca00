"""The part of `CarlaDataProvider` that agents use."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import carla


class CarlaDataProvider:
    """Gives an agent its client, the world, the map and the actors."""

    active_scenarios: ClassVar[list[tuple[str, list[Any]]]] = []
    """The hazards that PDM-Lite must steer around. The agent removes the entries."""
    _client: ClassVar[Any] = None
    _world: ClassVar[Any] = None
    _map: ClassVar[Any] = None
    _carla_actor_pool: ClassVar[dict[int, carla.Actor]] = {}

    @classmethod
    def set_client(cls, client: carla.Client) -> None:
        cls._client = client

    @classmethod
    def set_world(cls, world: carla.World) -> None:
        cls._world = world
        cls._map = None

    @classmethod
    def get_client(cls) -> carla.Client:
        return cls._client

    @classmethod
    def get_world(cls) -> carla.World:
        return cls._world

    @classmethod
    def get_map(cls, world: carla.World | None = None) -> carla.Map:
        if cls._map is None:
            cls._map = (world or cls._world).get_map()
        return cls._map

    @classmethod
    def get_hero_actor(cls) -> carla.Actor | None:
        return next((a for a in cls._carla_actor_pool.values() if a.attributes.get("role_name") == "hero"), None)

    @classmethod
    def get_all_actors(cls) -> carla.ActorList:
        return cls._world.get_actors()

    @classmethod
    def get_actor_by_id(cls, actor_id: int) -> carla.Actor | None:
        return cls._world.get_actor(actor_id)

    @staticmethod
    def get_velocity(actor: carla.Actor) -> float:
        """Returns the horizontal speed in m/s."""
        velocity = actor.get_velocity()
        return math.hypot(velocity.x, velocity.y)

    @staticmethod
    def get_location(actor: carla.Actor) -> carla.Location:
        return actor.get_location()

    @staticmethod
    def get_transform(actor: carla.Actor) -> carla.Transform:
        return actor.get_transform()

    @staticmethod
    def on_carla_tick() -> None:
        """Does nothing, since everything here is read from the latest frame."""
