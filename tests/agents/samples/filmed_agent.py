"""Drives straight on with two cameras, logs a plan and numbers, and saves the frames that it was given."""

import os
from pathlib import Path

import carla
import numpy as np
from leaderboard.autoagents.autonomous_agent import AutonomousAgent

CAMERA = {"type": "sensor.camera.rgb", "x": 0, "y": 0, "z": 2, "roll": 0, "pitch": 0, "width": 320, "height": 180}


def get_entry_point():
    return "FilmedAgent"


class FilmedAgent(AutonomousAgent):
    def setup(self, path_to_conf_file):
        self.tick = 0

    def sensors(self):
        return [{**CAMERA, "id": "rear", "yaw": 180, "fov": 90}, {**CAMERA, "id": "ahead", "yaw": 0, "fov": 90}]

    def run_step(self, input_data, timestamp):
        self.tick += 1
        image = input_data["ahead"][1]
        np.save(Path(os.environ["SAVE_PATH"], f"{self.tick}.npy"), image)
        input_data["ahead"] = None
        if hasattr(self, "tachograph"):
            self.tachograph.log(trajectory=np.array([[[5, 0], [10, 1]]], np.float32), step=self.tick, mode="cruise")
            self.tachograph.log(1, boxes=[[1, 2]], broken=float("nan"), odd=object())
        return carla.VehicleControl(throttle=1.0, steer=0.2 if self.tick // 8 % 2 else -0.2)
