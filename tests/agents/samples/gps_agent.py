"""A leaderboard agent that steers by GNSS and compass alone, and notes what it was given.

Its configuration may name a mishap for route 1, as `HOW@WHERE`.
"""

import json
import math
import os
import time
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider
from srunner.scenariomanager.timer import GameTime

METRES_PER_DEGREE = 111319.5
POSE = {"x": 0, "y": 0, "z": 2, "roll": 0, "pitch": 0, "yaw": 0}


def get_entry_point():
    return "GpsAgent"


class GpsAgent(AutonomousAgent):
    def setup(self, path_to_conf_file):
        self.track = Track(os.environ["CHALLENGE_TRACK_CODENAME"])
        self.mishap = path_to_conf_file.split("+")[0] if os.environ["BENCHMARK_ROUTE_ID"] == "1" else ""
        self.goals = [point for point, _ in self._plan_gps_HACK]
        self.notes = {
            "config": path_to_conf_file,
            "options": [option.name for _, option in self._global_plan],
            "directory": str(Path.cwd()),
            "bench2drive": os.environ.get("IS_BENCH2DRIVE"),
            "steps": [],
        }
        print("set up")
        self.misbehave("setup")

    def sensors(self):
        return [
            {"type": "sensor.other.gnss", "id": "gps", **POSE},
            {"type": "sensor.other.imu", "id": "imu", **POSE},
            {"type": "sensor.speedometer", "id": "speed"},
        ]

    def run_step(self, input_data, timestamp):
        self.notes["steps"].append([timestamp, GameTime.get_frame(), self.get_metric_info()["location"]])
        self.notes["hazards"] = [[kind, data[0].type_id] for kind, data in CarlaDataProvider.active_scenarios]
        if len(self.notes["steps"]) == 5 and self.misbehave("step"):
            return carla.VehicleControl(steer=math.nan)
        lat, lon, _ = input_data["gps"][1]

        def offset(goal):
            return (goal["lon"] - lon) * math.cos(math.radians(lat)), goal["lat"] - lat

        while self.goals and math.hypot(*offset(self.goals[0])) * METRES_PER_DEGREE < 6:
            self.goals.pop(0)
        turn = (
            math.remainder(math.atan2(*offset(self.goals[0])) - input_data["imu"][1][6], math.tau) if self.goals else 0
        )
        return carla.VehicleControl(throttle=0.6 * (input_data["speed"][1]["speed"] < 6), steer=float(turn))

    def destroy(self):
        Path(os.environ["SAVE_PATH"], "notes.json").write_text(json.dumps(self.notes))

    def misbehave(self, where):
        how, _, when = self.mishap.partition("@")
        if when == where:
            {
                "raise": lambda: 1 / 0,
                "hang": lambda: time.sleep(1000),
                "exit": lambda: os._exit(3),
                "abort": os.abort,
                "nan": lambda: None,
            }[how]()
        return when == where
