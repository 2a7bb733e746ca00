"""Has the signatures of carla_garage's agents, drives straight on, and notes what it was given."""

import json
import os
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent_local import AutonomousAgent
from leaderboard.utils.route_manipulation import _get_latlon_ref, location_route_to_gps
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider


def get_entry_point():
    return "GarageAgent"


class GarageAgent(AutonomousAgent):
    def setup(self, path_to_conf_file, route_index, traffic_manager):
        origin = _get_latlon_ref(CarlaDataProvider.get_world())
        projected = location_route_to_gps(self._global_plan_world_coord, *origin)
        self.notes = {"route_name": route_index, "goal": self._global_plan[-1][0], "projected_goal": projected[-1][0]}

    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def run_step(self, input_data, timestamp, sensors):
        speed = input_data["speed"][1]["speed"]
        true_speed = self.hero_actor.get_velocity().length()
        self.notes.update(speed=speed.item(), speed_type=type(speed).__name__, true_speed=true_speed)
        return carla.VehicleControl(throttle=1)

    def destroy(self, results):
        Path(os.environ["SAVE_PATH"], "notes.json").write_text(json.dumps(self.notes))
