"""Weaves slowly with a full rig, and notes on each tick what would show data from another frame."""

import json
import math
import os
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track
from srunner.scenariomanager.timer import GameTime

POSE = {"x": 0, "y": 0, "z": 2, "roll": 0, "pitch": 0, "yaw": 0}


def get_entry_point():
    return "RigAgent"


class RigAgent(AutonomousAgent):
    def setup(self, path_to_conf_file):
        self.track = Track.MAP
        self.ticks, self.shapes = [], {}

    def sensors(self):
        camera = {"type": "sensor.camera.rgb", "width": 1600, "height": 900, "fov": 70, **POSE}
        return [
            *({**camera, "id": f"camera {n}", "yaw": 60 * n} for n in range(6)),
            {"type": "sensor.lidar.ray_cast", "id": "lidar", **POSE},
            {"type": "sensor.other.radar", "id": "radar", "horizontal_fov": 30, "vertical_fov": 30, **POSE},
            {"type": "sensor.other.gnss", "id": "gps", **POSE},
            {"type": "sensor.other.imu", "id": "imu", **POSE},
            {"type": "sensor.speedometer", "id": "speed"},
            {"type": "sensor.opendrive_map", "id": "map", "reading_frequency": 1e-6},
        ]

    def run_step(self, input_data, timestamp):
        for name, (_, data) in input_data.items():
            self.shapes[name] = list(data) if isinstance(data, dict) else [*data.shape[-2:], str(data.dtype)]
        yaw = math.radians(self.hero_actor.get_transform().rotation.yaw)
        self.ticks.append(
            {
                "fresh": sum(frame == GameTime.get_frame() for frame, _ in input_data.values()),
                "compass_error": math.remainder(input_data["imu"][1][6] - math.pi / 2 - yaw, math.tau),
                "lidar_side": bool(input_data["lidar"][1][:, 1].mean() > 0),
                "pages": int(Path("/proc/self/statm").read_text().split()[1]),
            }
        )
        return carla.VehicleControl(0.3 * (input_data["speed"][1]["speed"] < 2), 0.1 * math.cos(2 * timestamp) - yaw)

    def destroy(self):
        notes = {"ticks": self.ticks, "shapes": self.shapes}
        Path(os.environ["SAVE_PATH"], "notes.json").write_text(json.dumps(notes))
