"""Stands still, asks the provider and `route_manipulation` all that can be compared, and writes the answers down."""

import json
import os
import types
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
from leaderboard.utils.route_manipulation import interpolate_trajectory
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider


def get_entry_point():
    return "AskingAgent"


def place(location):
    return [round(location.x, 2), round(location.y, 2), round(location.z, 2)]


def light_place(light):
    return light and place(CarlaDataProvider.get_trafficlight_trigger_location(light))


def next_light_from(transform):
    somebody = types.SimpleNamespace(get_transform=lambda: transform, get_location=lambda: transform.location)
    return light_place(CarlaDataProvider.get_next_traffic_light(somebody, False))


def sides_of(light):
    sides = CarlaDataProvider.annotate_trafficlight_in_group(light)
    return {side: sorted(map(light_place, lights)) for side, lights in sides.items()}


class AskingAgent(AutonomousAgent):
    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def run_step(self, input_data, timestamp):
        provider = CarlaDataProvider
        lights = sorted(provider.get_all_actors().filter("*traffic_light*"), key=light_place)
        ends = [self._global_plan_world_coord[index][0].location for index in (0, -1)]
        gps_plan, world_plan = interpolate_trajectory(ends)
        answers = {
            "is ours": hasattr(provider, "_LEFT_OUT"),
            "next lights": [next_light_from(each.transform) for each in provider.get_map().generate_waypoints(40)],
            "sides": [sides_of(light) for light in lights],
            "planned": [
                place(point.transform.location) for point, _ in provider.get_global_route_planner().trace_route(*ends)
            ],
            "world plan": [[place(transform.location), option.name] for transform, option in world_plan],
            "gps plan": [[round(point[name], 9) for name in ("lat", "lon")] for point, _ in gps_plan],
            "weathers": [name for _, name in provider.find_weather_presets()],
            "modes": [provider.is_sync_mode(), provider.is_runtime_init_mode()],
            "pool": [actor.type_id for _, actor in provider.get_actors()],
        }
        Path(os.environ["SAVE_PATH"], "answers.json").write_text(json.dumps(answers))
        return carla.VehicleControl(brake=1.0)
