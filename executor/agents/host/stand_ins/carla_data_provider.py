"""The part of `CarlaDataProvider` that reads the world. The host's `provider.py` fills it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

import carla
import numpy as np
from _tachograph_executor.agents.host import lights
from _tachograph_executor.agents.host.not_supplied import StandIn
from _tachograph_executor.agents.host.plans import route_planner

_SEED = 2000
"""The official provider seeds its random generator with this."""
_PLANNER_STEP_M = 2.0
"""The routes of the official provider's planner have points this far apart."""


def calculate_velocity(actor: carla.Actor) -> float:
    """Returns the horizontal speed in m/s."""
    velocity = actor.get_velocity()
    return math.hypot(velocity.x, velocity.y)


class CarlaDataProvider(metaclass=StandIn):  # type: ignore[metaclass]
    """Gives an agent its client, the world, the map and the actors."""

    _LEFT_OUT = (
        "cleanup",
        "create_blueprint",
        "generate_spawn_points",
        "get_osc_global_param_value",
        "handle_actor_batch",
        "remove_actor_by_id",
        "remove_actors_in_surrounding",
        "request_new_actor",
        "request_new_actors",
        "request_new_batch_actors",
        "reset_lights",
        "update_light_states",
        "update_osc_global_params",
    )
    """These official methods serve scenarios, which spawn actors, remove them and set lights. An agent may not."""

    active_scenarios: ClassVar[list[tuple[str, list[Any]]]] = []
    """What PDM-Lite must steer around. The agent removes the entries."""
    _client: ClassVar[Any] = None
    _world: ClassVar[Any] = None
    _map: ClassVar[Any] = None
    _planner: ClassVar[Any] = None
    _ego: ClassVar[Any] = None
    _carla_actor_pool: ClassVar[Mapping[int, carla.Actor]] = {}
    _rng: ClassVar[Any] = np.random.RandomState(_SEED)
    _traffic_manager_port: ClassVar[int] = 0
    _is_running: ClassVar[bool] = False

    @classmethod
    def set_client(cls, client: carla.Client) -> None:
        cls._client = client

    @classmethod
    def get_client(cls) -> carla.Client:
        return cls._client

    @classmethod
    def set_world(cls, world: carla.World) -> None:
        cls._world = world
        cls._map = None
        cls._planner = None

    @classmethod
    def get_world(cls) -> carla.World:
        return cls._world

    @classmethod
    def get_map(cls, world: carla.World | None = None) -> carla.Map:
        if cls._map is None:
            cls._map = (world or cls._world).get_map()
        return cls._map

    @classmethod
    def get_global_route_planner(cls) -> Any:
        """Makes the planner on the first call, since that takes seconds in a large town."""
        if cls._planner is None:
            cls._planner = route_planner(cls.get_map(), _PLANNER_STEP_M)
        return cls._planner

    @classmethod
    def set_ego(cls, vehicle: carla.Actor) -> None:
        cls._ego = vehicle

    @classmethod
    def get_hero_actor(cls) -> carla.Actor | None:
        return cls._ego

    get_ego = get_hero_actor
    """The forks of ThinkTwice and DriveAdapter have this name for it."""

    @classmethod
    def get_all_actors(cls) -> carla.ActorList:
        return cls._world.get_actors()

    @classmethod
    def get_actors(cls) -> Iterator[tuple[int, carla.Actor]]:
        """Returns the ego, the traffic and the scenarios' actors, each with its id."""
        return iter(cls._carla_actor_pool.items())

    @classmethod
    def get_actor_by_id(cls, actor_id: int) -> carla.Actor | None:
        return cls._carla_actor_pool.get(actor_id)

    @classmethod
    def actor_id_exists(cls, actor_id: int) -> bool:
        return actor_id in cls._carla_actor_pool

    get_velocity = staticmethod(calculate_velocity)

    @staticmethod
    def get_location(actor: carla.Actor) -> carla.Location:
        return actor.get_location()

    @staticmethod
    def get_transform(actor: carla.Actor) -> carla.Transform:
        return actor.get_transform()

    @classmethod
    def get_next_traffic_light(cls, actor: carla.Actor, use_cached_location: bool = True) -> carla.TrafficLight | None:
        start = cls.get_map().get_waypoint(actor.get_location())
        return lights.next_light(start, cls.get_all_actors().filter("traffic.traffic_light"))

    @staticmethod
    def get_trafficlight_trigger_location(traffic_light: carla.TrafficLight) -> carla.Location:
        return lights.trigger_centre(traffic_light)

    @classmethod
    def annotate_trafficlight_in_group(cls, traffic_light: carla.TrafficLight) -> Any:
        return lights.group_by_side(traffic_light, cls.get_map())

    @staticmethod
    def find_weather_presets() -> list[tuple[carla.WeatherParameters, str]]:
        """Returns each of CARLA's weathers with its name in words, such as `Clear Noon`."""
        names = [name for name in dir(carla.WeatherParameters) if name[0].isupper()]
        return [(getattr(carla.WeatherParameters, name), re.sub("(?<=[a-z])(?=[A-Z])", " ", name)) for name in names]

    @classmethod
    def set_random_seed(cls, seed: int) -> None:
        cls._rng = np.random.RandomState(seed)

    @classmethod
    def get_random_seed(cls) -> Any:
        """Returns the random generator and not its seed, as the official method does."""
        return cls._rng

    @classmethod
    def set_traffic_manager_port(cls, tm_port: int) -> None:
        cls._traffic_manager_port = tm_port

    @classmethod
    def get_traffic_manager_port(cls) -> int:
        return cls._traffic_manager_port

    @classmethod
    def set_runtime_init_mode(cls, flag: bool) -> None:
        cls._is_running = flag

    @classmethod
    def is_runtime_init_mode(cls) -> bool:
        """Says whether the route's first actors are in place, so that any further ones are spawned while it runs."""
        return cls._is_running

    @classmethod
    def is_sync_mode(cls) -> bool:
        return bool(cls._world.get_settings().synchronous_mode)

    @staticmethod
    def register_actor(actor: carla.Actor, transform: carla.Transform | None = None) -> None:
        """Does nothing, because the speed and the pose of any actor can be asked for."""

    @staticmethod
    def register_actors(actors: Iterable[carla.Actor], transforms: Iterable[carla.Transform] | None = None) -> None:
        """Does nothing, like `register_actor`."""

    @staticmethod
    def prepare_map() -> None:
        """Does nothing, because the map and the lights are read when they are asked for."""

    @staticmethod
    def on_carla_tick() -> None:
        """Does nothing, because everything here is read from the latest frame."""
