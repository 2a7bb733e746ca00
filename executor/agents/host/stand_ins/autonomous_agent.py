"""The base class of Bench2Drive's agents."""

from __future__ import annotations

import datetime
import enum
from typing import Any

import carla
from _tachograph_executor.sensors.agent_rules import agent_rules
from leaderboard.envs.sensor_interface import SensorInterface
from leaderboard.utils.route_manipulation import downsample_route
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider
from srunner.scenariomanager.timer import GameTime


class Track(enum.Enum):
    """The leaderboard's tracks, which decide the sensors that an agent may have."""

    SENSORS = "SENSORS"
    MAP = "MAP"
    SENSORS_QUALIFIER = "SENSORS_QUALIFIER"
    MAP_QUALIFIER = "MAP_QUALIFIER"


class AutonomousAgent:
    """Has the methods and attributes that agents expect of the official base class."""

    _plan_spacing_m = agent_rules().plan_spacing_m

    def __init__(self, carla_host: Any = None, carla_port: Any = None, debug: Any = False) -> None:
        self.track = Track.SENSORS
        self.sensor_interface = SensorInterface()
        self.wallclock_t0: datetime.datetime | None = None
        self._global_plan: list[Any] | None = None
        self._global_plan_world_coord: list[Any] | None = None
        self.get_hero()

    @staticmethod
    def get_ros_version() -> int:
        return -1

    def setup(self, path_to_conf_file: str) -> None:
        """Prepares the agent for a route. The agent overrides it."""

    def sensors(self) -> list[dict[str, Any]]:
        return []

    def run_step(self, input_data: dict[str, Any], timestamp: float) -> carla.VehicleControl:
        return carla.VehicleControl()

    def destroy(self) -> None:
        """Cleans up after a route. The agent overrides it."""

    def __call__(self, *further: Any) -> carla.VehicleControl:
        self.wallclock_t0 = self.wallclock_t0 or GameTime.get_wallclocktime()
        control = self.run_step(self.sensor_interface.get_data(GameTime.get_frame()), GameTime.get_time(), *further)
        if control is None:
            raise TypeError("run_step returned None, not a carla.VehicleControl")
        return control

    def set_global_plan(self, global_plan_gps: list[Any], global_plan_world_coord: list[Any]) -> None:
        """Keeps the thinned plans, and the dense ones under the names that published agents read."""
        kept = downsample_route(global_plan_world_coord, self._plan_spacing_m)
        self._global_plan = [global_plan_gps[index] for index in kept]
        self._global_plan_world_coord = [global_plan_world_coord[index] for index in kept]
        self._plan_gps_HACK = self.org_dense_route_gps = global_plan_gps
        self.org_dense_route_world_coord = global_plan_world_coord

    def get_hero(self) -> None:
        self.hero_actor = CarlaDataProvider.get_hero_actor()

    def get_metric_info(self) -> dict[str, list[float]]:
        """Returns the ego's pose and motion, under Bench2Drive's keys."""
        pose = self.hero_actor.get_transform()
        vectors = {
            "acceleration": self.hero_actor.get_acceleration(),
            "angular_velocity": self.hero_actor.get_angular_velocity(),
            "forward_vector": pose.get_forward_vector(),
            "right_vector": pose.get_right_vector(),
            "location": pose.location,
        }
        info = {name: [vector.x, vector.y, vector.z] for name, vector in vectors.items()}
        return {**info, "rotation": [pose.rotation.roll, pose.rotation.pitch, pose.rotation.yaw]}
