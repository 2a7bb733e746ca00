"""A leaderboard agent that drives straight on, and costs what its configuration says. `workers.py` runs it.

The configuration is JSON. On each tick the agent sleeps for `sleep_s`, adds up `additions` numbers on one core, and
passes `images` through a ResNet-50 on the GPU. It takes `gib` of GPU memory at once, and `later_gib` on tick 200
if the time `not_before` has passed, in seconds since the epoch.
"""

import json
import time

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent

LATER_TICK = 200


def get_entry_point():
    return "CostlyAgent"


class CostlyAgent(AutonomousAgent):
    def setup(self, path_to_conf_file):
        self.costs = json.loads(path_to_conf_file.partition("+")[0])
        self.tick, self.held = 0, []
        if "images" in self.costs:
            import torch
            import torchvision

            self.torch, self.model = torch, torchvision.models.resnet50().cuda().eval()
            self.images = torch.rand(self.costs["images"], 3, 448, 800, device="cuda")
            self.take("gib")

    def take(self, name):
        if name in self.costs:
            self.held.append(self.torch.ones(self.costs[name] * 2**30, dtype=self.torch.uint8, device="cuda"))

    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def run_step(self, input_data, timestamp):
        self.tick += 1
        time.sleep(self.costs.get("sleep_s", 0))
        sum(range(self.costs.get("additions", 0)))
        if self.tick == LATER_TICK and time.time() > self.costs.get("not_before", 0):
            self.take("later_gib")
        if "images" in self.costs:
            with self.torch.no_grad():
                self.model(self.images).sum().item()
        return carla.VehicleControl(throttle=0.6 * (input_data["speed"][1]["speed"] < 6))
