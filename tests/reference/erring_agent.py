"""Follows its route and ignores everything. Its configuration gives some routes a further vice, as `ID=VICE,...`."""

import math
import os

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent

SPEEDS = {"slow": 2.5, "creep": 0.3, "stand": 0.0}


def get_entry_point():
    return "ErringAgent"


class ErringAgent(AutonomousAgent):
    def setup(self, path_to_conf_file):
        self.vice = dict(each.split("=") for each in path_to_conf_file.split(",")).get(os.environ["BENCHMARK_ROUTE_ID"])
        self.passed = 0

    def run_step(self, input_data, timestamp):
        pose, route = self.hero_actor.get_transform(), self.org_dense_route_world_coord
        while self.passed < len(route) - 1 and route[self.passed][0].location.distance(pose.location) < 7:
            self.passed += 1
        aside = 3.5 * math.sin(timestamp / 2) * (self.vice == "sway")
        last = self.passed == len(route) - 1
        target = route[self.passed][0].transform(carla.Location(10.0 * last, aside))
        angle = math.atan2(target.y - pose.location.y, target.x - pose.location.x) - math.radians(pose.rotation.yaw)
        steer = 0.0 if self.vice == "stray" else math.remainder(angle, math.tau)
        is_slow = self.hero_actor.get_velocity().length() < SPEEDS.get(self.vice, 8.0)
        return carla.VehicleControl((0.35 if self.vice == "creep" else 0.7) * is_slow, max(-1.0, min(steer, 1.0)))
