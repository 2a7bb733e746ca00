"""A connection to one server, which it holds in synchronous mode and hands back as it found it."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import carla

from executor.episode.client_cache import ClientCache
from executor.messages import SavedSettings
from executor.sensors.client import new_client
from recorder import InputError
from recorder.attempt import ServerInfo
from recorder.episode_spec import STEP_S
from scenarios.engines import engine_of, release
from scenarios.planner import Planner
from scenarios.weather import DEFAULT_WEATHER

T = TypeVar("T")
_TownState = tuple[set[int], dict[int, tuple[bool, float, float, float]]]

CLIENT_TIMEOUT_S = 7 * 86400.0
"""The client library's clock runs on while a job is suspended, so the supervisor keeps the deadlines instead."""

_CLEAN_UP_S = 5.0
"""A call that only tidies up gets this long, in case the server has died."""
_STREAMING_DISTANCE_M = 650.0
"""On a large map, tiles are loaded and actors are awake within this distance of the ego."""


class Session:
    """A client of one server, which loads its towns and restores its settings and weather at the end.

    Keep it for as long as its server runs. CARLA's client can crash its process if it is destroyed as a frame arrives.
    """

    def __init__(
        self,
        host: str,
        port: int,
        saved: SavedSettings | None = None,
        stated: str | None = None,
        cache: Path | None = None,
    ) -> None:
        """Connects to the server, and refuses one of another release than the installed client's.

        `saved` is how an earlier session found the server, if that one could not hand it back. `stated` is the release
        of a server or client whose version names none. `cache` is an empty folder for downloads, by default a temporary
        one.
        """
        self.address = host, port
        self.client = new_client(host, port)
        self.client.set_timeout(CLIENT_TIMEOUT_S)
        self.cache = ClientCache(cache)
        # The client ignores a folder whose name ends with a slash, which that of a `Path` never does.
        self.client.set_files_base_folder(str(self.cache.own_folder))
        server = self.client.get_server_version()
        client = self.client.get_client_version()
        self._stated = stated
        self._release = release(server, stated)
        if stated and release(stated) != self._release:
            raise InputError(f"--carla-release {stated}: the server at {host}:{port} is CARLA {server}")
        # With a server of another release, the next call would crash this process.
        if not self.suits(client):
            raise InputError(
                f"the server at {host}:{port} is CARLA {server}, but the installed client is {client}; "
                "install the carla package of the server's version"
            )
        self.world = self.client.get_world()
        self.saved = saved or _settings_of(self.world)
        self._is_held = False
        self._planners: dict[str, Planner] = {}
        self._as_loaded: tuple[str, _TownState] | None = None
        """The town that `revisit` has loaded, and how it was then."""
        self.server_is_dead = False
        """The server has stopped answering during a `clean_up`."""
        self.engine = engine_of(server, stated).probed(self.world)
        name = self.world.get_spectator().attributes.get("engine", self.engine.name)
        self.info = ServerInfo(engine=name, server_version=server, client_version=client, stated_release=stated)
        self._towns = sorted({path.rpartition("/")[2] for path in self.client.get_available_maps()})

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_held:
            settings = carla.WorldSettings()
            weather = carla.WeatherParameters()
            for target, values in zip((settings, weather), self.saved, strict=True):
                for name, value in values.items():
                    setattr(target, name, value)
            self.clean_up(lambda: self.client.get_world().set_weather(weather))
            self.clean_up(lambda: self.client.get_world().apply_settings(settings))

    def suits(self, client_version: str) -> bool:
        """Returns whether a client of that version is of the server's release."""
        return release(client_version, self._stated) == self._release

    def clean_up(self, action: Callable[[], T]) -> T | None:
        """Runs an action that tidies up, with a short time-out. It returns the action's result, or None if that fails.

        A server that has died must not cost the full time-out again, nor hide the first error.
        """
        if self.server_is_dead:
            return None
        self.client.set_timeout(_CLEAN_UP_S)
        try:
            return action()
        except RuntimeError:
            self.server_is_dead = not self._answers()
        except Exception:  # in a scenario's own tidying up; the next load of a town makes that good
            traceback.print_exc()
        finally:
            self.client.set_timeout(CLIENT_TIMEOUT_S)
        return None

    def ping(self) -> None:
        """Raises if the server has failed.

        A real server answers this call on its game thread, unlike that for its version.
        """
        if self.server_is_dead:
            raise RuntimeError("the server no longer answers")
        self.world.get_settings()

    def _answers(self) -> bool:
        try:
            return bool(self.client.get_server_version())
        except RuntimeError:
            return False

    def town_name(self, wanted: str) -> str:
        """Returns the town's name as the server spells it, and raises if the server lacks that town."""
        if name := self.engine.spelling(wanted, self._towns):
            return name
        remedy = "give --maps" if self.info.engine == "embedded" else "import CARLA's additional maps"
        raise self.engine.missing_town(wanted, f"it has {', '.join(self._towns)}; for more, {remedy}")

    def default_town(self) -> str:
        """Returns Town10HD if the server has it, and otherwise the town that is loaded."""
        return self.engine.spelling("Town10HD", self._towns) or str(self.world.get_map().name.rpartition("/")[2])

    def load(self, town: str, keep_last: bool = False) -> Planner:
        """Loads the town and returns its planner. It is loaded afresh each time, so that no route inherits anything.

        A large town takes seconds to parse and most of a gigabyte to keep. With `keep_last`, the one before stays.
        """
        name = self.town_name(town)
        self._as_loaded = None
        if not self._is_held:
            self._is_held = True
            self._apply_settings()
        self.world = self.client.load_world(name, reset_settings=False)
        # A large map resets the streaming distances when it loads.
        self._apply_settings()
        self.world.reset_all_traffic_lights()
        self.world.tick()
        if name not in self._planners:
            self._planners = dict(list(self._planners.items())[-1:] if keep_last else [])
            road_map = self.world.get_map()
            self._planners[name] = Planner(road_map.to_opendrive(), road_map)
        return self._planners[name]

    def revisit(self, town: str) -> Planner:
        """Returns the town's planner, and loads the town only if it is not there, or a drive has left traces in it."""
        name = self.town_name(town)
        if self._as_loaded is None or self._as_loaded != (name, _state_of(self.world)):
            self.load(name)
            self._as_loaded = name, _state_of(self.world)
        return self._planners[name]

    def _apply_settings(self) -> None:
        """Applies our settings. As officially, all others return to their defaults, whatever an earlier client set."""
        settings = carla.WorldSettings()
        settings.synchronous_mode = True
        settings.fixed_delta_seconds = STEP_S
        settings.deterministic_ragdolls = True
        settings.spectator_as_ego = False
        settings.tile_stream_distance = _STREAMING_DISTANCE_M
        settings.actor_active_distance = _STREAMING_DISTANCE_M
        self.world.apply_settings(settings)


def _state_of(world: carla.World) -> _TownState:
    """Returns which actors the town has, and how each of its lights is timed."""
    actors = world.get_actors()
    lights = {
        light.id: (light.is_frozen(), light.get_green_time(), light.get_yellow_time(), light.get_red_time())
        for light in actors.filter("traffic.traffic_light")
    }
    return {state.id for state in world.get_snapshot()}, lights


def _settings_of(world: carla.World) -> SavedSettings:
    """Returns the world's settings and weather as plain values, which can be sent to another process."""
    settings = world.get_settings()
    names = [name for name, member in vars(carla.WorldSettings).items() if isinstance(member, property)]
    return {name: getattr(settings, name) for name in names}, dict(weather_of(world))


def weather_of(world: carla.World) -> dict[str, float]:
    weather = world.get_weather()
    return {name: getattr(weather, name) for name in DEFAULT_WEATHER}
