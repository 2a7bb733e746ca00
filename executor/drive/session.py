"""A connection to one server, which it holds in synchronous mode and hands back as it found it."""

import re
from collections.abc import Callable

import carla

from executor.errors import ServerError
from recorder import InputError
from recorder.attempt import ServerInfo
from scenarios.pilot import STEP_S
from scenarios.planner import Planner

_HANDSHAKE_S = 10.0
_CLEAN_UP_S = 5.0
_STREAMING_DISTANCE_M = 650.0


class Session:
    def __init__(self, host: str, port: int, timeout_s: float) -> None:
        self.client = carla.Client(host, port)
        self.client.set_timeout(min(timeout_s, _HANDSHAKE_S))
        try:
            server, client = self.client.get_server_version(), self.client.get_client_version()
        except RuntimeError:
            raise ServerError(f"no CARLA server answers at {host}:{port}") from None
        # With a server of another release, the next call would crash this process.
        if _release(server) != _release(client):
            raise InputError(
                f"the server at {host}:{port} is CARLA {server}, but the installed client is {client}; "
                "install the carla package of the server's version"
            )
        self._timeout_s = timeout_s
        self.client.set_timeout(timeout_s)
        self.world = self.client.get_world()
        self._found_as: tuple[carla.WorldSettings, carla.WeatherParameters] | None = None
        self._planners: dict[str, Planner] = {}
        self._server_is_dead = False
        engine = self.world.get_spectator().attributes.get("engine", "ue4" if server.startswith("0.9.") else "ue5")
        self.info = ServerInfo(engine=engine, server_version=server, client_version=client)
        self._towns = sorted({path.rpartition("/")[2] for path in self.client.get_available_maps()})

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        if self._found_as is not None:
            settings, weather = self._found_as
            self.clean_up(lambda: self.client.get_world().set_weather(weather))
            self.clean_up(lambda: self.client.get_world().apply_settings(settings))

    def clean_up(self, action: Callable[[], object]) -> None:
        """A server that has died must not cost the full time-out again, nor hide the first error."""
        if self._server_is_dead:
            return
        self.client.set_timeout(min(self._timeout_s, _CLEAN_UP_S))
        try:
            action()
        except RuntimeError:
            self._server_is_dead = not self._answers()
        self.client.set_timeout(self._timeout_s)

    def _answers(self) -> bool:
        try:
            return bool(self.client.get_server_version())
        except RuntimeError:
            return False

    def town_name(self, wanted: str) -> str:
        """As the server spells it."""
        matches = [name for name in self._towns if name.casefold() == wanted.casefold()]
        if not matches:
            raise InputError(f"the server has no town {wanted}; it has {', '.join(self._towns)}")
        return wanted if wanted in matches else matches[0]

    def load(self, town: str) -> Planner:
        """Starts a fresh episode, even in the same town, so that no route inherits anything from the last."""
        name = self.town_name(town)
        if self._found_as is None:
            self._found_as = self.world.get_settings(), self.world.get_weather()
            self._apply_settings()
        self.world = self.client.load_world(name, reset_settings=False)
        # A large map resets the streaming distances when it loads.
        self._apply_settings()
        self.world.reset_all_traffic_lights()
        self.world.tick()
        if name not in self._planners:
            self._planners.clear()  # a large town takes most of a gigabyte
            road_map = self.world.get_map()
            self._planners[name] = Planner(road_map.to_opendrive(), road_map)
        return self._planners[name]

    def _apply_settings(self) -> None:
        settings = self.world.get_settings()
        settings.synchronous_mode = True
        settings.fixed_delta_seconds = STEP_S
        settings.deterministic_ragdolls = True
        settings.spectator_as_ego = False
        settings.tile_stream_distance = settings.actor_active_distance = _STREAMING_DISTANCE_M
        self.world.apply_settings(settings)


def _release(version: str) -> str:
    """Builds from source add a suffix, such as `0.9.15-dirty`."""
    match = re.match(r"\d+\.\d+\.\d+", version)
    return match[0] if match else version
