"""Answers the calls that are about the loaded world as a whole, which CARLA calls an episode."""

import numpy as np

from simulator.errors import Refusal
from simulator.protocol import structs
from simulator.protocol.frames import Frames
from simulator.protocol.streams import EPISODE_STREAM, Streams
from simulator.protocol.structs import Encoder, Wire
from simulator.world.actors import Vehicle
from simulator.world.geometry import Pose
from simulator.world.rays import cast
from simulator.world.road_mesh import ROAD
from simulator.world.simulation import Settings, Simulation
from simulator.world.solids import level_boxes

_STREET_GROUP = 2
"""Street lamps have this value of `carla.LightGroup`."""
_ANY_TAG = 255
"""This value of `carla.CityObjectLabel` matches every semantic tag."""


class EpisodeCalls:
    """Each public method of this class is CARLA's server function of that name, and takes its arguments as sent."""

    def __init__(self, simulation: Simulation, encoder: Encoder, streams: Streams, frames: Frames) -> None:
        self._simulation = simulation
        self._encoder = encoder
        self._streams = streams
        self._frames = frames
        self._traffic_managers: dict[int, Wire] = {}

    def version(self) -> str:
        return self._encoder.dialect.version

    def get_episode_info(self) -> Wire:
        return [self._simulation.episode_id, [self._encoder.token(EPISODE_STREAM)]]

    def get_sensor_token(self, stream: int) -> Wire:
        if stream != EPISODE_STREAM and stream not in self._simulation.episode.actors:
            raise Refusal(f"there is no stream {stream}")
        self._streams.expect(stream)
        return [self._encoder.token(stream)]

    def get_episode_settings(self) -> Wire:
        """Returns the settings. A Traffic Manager ends each of its steps with this call."""
        self._frames.outbox.traffic_manager_rests()
        return structs.encode_settings(self._simulation.settings)

    def set_episode_settings(self, settings: Wire) -> int:
        self._simulation.settings = structs.settings(settings)
        return self._simulation.frame

    def tick_cue(self) -> int:
        self._frames.step()
        return self._simulation.frame

    def load_new_episode(self, name: str, reset_settings: bool, _layers: int) -> None:
        self._simulation.load(name or self._simulation.map_name)
        self._frames.begin_episode()
        if reset_settings:
            self._simulation.settings = Settings()

    def get_available_maps(self) -> Wire:
        return [f"/Game/Carla/Maps/{name}" for name in self._simulation.towns]

    def get_map_info(self) -> Wire:
        points = self._simulation.episode.town.spawn_points
        return [f"Carla/Maps/{self._simulation.map_name}", [structs.encode_pose(point) for point in points]]

    def get_map_data(self) -> str:
        return self._simulation.episode.town.opendrive

    def get_required_files(self, folder: str) -> Wire:
        """Lists the town's files in that folder, which a client then downloads into its cache.

        A town here has its OpenDRIVE file, but none in the folders `Nav` and `TM`.
        """
        if folder.strip("/") in ("", "OpenDrive"):
            return [self._opendrive_file()]
        return []

    def request_file(self, name: str) -> bytes:
        """Returns the content of a file that `get_required_files` lists."""
        if name != self._opendrive_file():
            raise Refusal(f"the loaded town has no file {name}")
        return self._simulation.episode.town.opendrive.encode()

    def _opendrive_file(self) -> str:
        """Returns the path of the town's file. It is not CARLA's path, so no client uses it with a real server."""
        return f"Tachograph/Maps/OpenDrive/{self._simulation.map_name}.xodr"

    def query_lights_state(self, _client: str) -> Wire:
        """Returns the street lamps, each as its id, place, intensity, group, colour and whether it is on."""
        lamps = self._simulation.episode.street_lamps
        return [[n, lamps.places[n], 1.0, _STREET_GROUP, [255, 255, 255], on] for n, on in lamps.is_on.items()]

    def update_lights_state(self, _client: str, lamps: Wire, _discard_client: bool) -> None:
        """Switches street lamps on or off. Their other properties are ignored."""
        is_on = self._simulation.episode.street_lamps.is_on
        is_on |= {number: bool(on) for number, *_, on in lamps if number in is_on}

    def update_day_night_cycle(self, _client: str, _active: bool) -> None:
        """Does nothing, since the lamps here are never switched by the sun."""

    def get_actor_definitions(self) -> Wire:
        return [self._encoder.definition(blueprint) for blueprint in self._simulation.edition.blueprints.values()]

    def project_point(self, location: Wire, direction: Wire, distance: float) -> Wire:
        """Returns whether a ray meets the ground within the distance, and where. Actors are not hit."""
        origin = Pose(*structs.vector(location))
        ray = np.array([structs.vector(direction)])
        length = np.linalg.norm(ray)
        if not length:
            raise Refusal("the direction has no length")
        (reach,) = cast(self._simulation.episode.town, (), origin, ray / length, structs.number(distance)).distances
        if np.isinf(reach):
            return [False, [origin[:3], 0]]
        return [True, [(origin[:3] + reach * ray[0] / length).tolist(), ROAD]]

    def get_all_level_BBs(self, tag: int) -> Wire:
        """Returns the bounding boxes of everything in the world that has this semantic tag."""
        solids = level_boxes(self._simulation.episode)
        return [[solid.pose[:3], solid.extent, solid.pose[3:]] for solid in solids if tag in (solid.tag, _ANY_TAG)]

    def draw_debug_shape(self, _shape: Wire) -> None:
        """Does nothing, since the cameras here do not show debug shapes."""

    def is_traffic_manager_running(self, port: int) -> bool:
        return port in self._traffic_managers

    def add_traffic_manager_running(self, address: Wire) -> bool:
        """Registers a Traffic Manager's address, and returns whether its port had none before."""
        port = int(address[1])
        if port in self._traffic_managers:
            return False
        self._traffic_managers[port] = address
        return True

    def get_traffic_manager_running(self, port: int) -> Wire:
        return self._traffic_managers[port]

    def destroy_traffic_manager(self, port: int) -> bool:
        return self._traffic_managers.pop(port, None) is not None

    def get_vehicle_light_states(self) -> Wire:
        """Returns every vehicle's lamps. A Traffic Manager begins each of its steps with this call."""
        self._frames.outbox.traffic_manager_works()
        actors = self._simulation.episode.actors.values()
        return [[actor.id, actor.lamps] for actor in actors if isinstance(actor, Vehicle)]

    def get_weather_parameters(self) -> Wire:
        return self._simulation.weather

    def set_weather_parameters(self, weather: Wire) -> None:
        if self._simulation.edition.has_weather:
            self._simulation.weather = tuple(map(structs.number, weather))

    def is_weather_enabled(self) -> bool:
        return self._simulation.edition.has_weather
