"""Follows its route at the speed that its checkpoint, a JSON file, gives, and brakes for what is within its sight.

While its working directory holds a file `broken-ID`, it crashes on the route of that id.
"""

import json
import math
import os
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent


def get_entry_point():
    return "CheckpointAgent"


class CheckpointAgent(AutonomousAgent):
    def setup(self, path_to_conf_file):
        self.weights, self.passed = json.loads(Path(path_to_conf_file.split("+")[0]).read_text()), 0

    def run_step(self, input_data, timestamp):
        if timestamp > 1 and Path(f"broken-{os.environ['BENCHMARK_ROUTE_ID']}").exists():
            raise ValueError("the planner returned no path")
        ego, route = self.hero_actor, self.org_dense_route_world_coord
        pose = ego.get_transform()
        while self.passed < len(route) - 1 and route[self.passed][0].location.distance(pose.location) < 6:
            self.passed += 1
        target = route[self.passed][0].transform(carla.Location(6.0 * (self.passed == len(route) - 1)))
        angle = math.atan2(target.y - pose.location.y, target.x - pose.location.x) - math.radians(pose.rotation.yaw)
        ahead = [point.location for point, _ in route[self.passed : self.passed + self.weights["sight"]]]
        others = [each.get_location() for each in ego.get_world().get_actors().filter("[vw]*") if each.id != ego.id]
        must_stop = any(place.distance(other) < 2 for other in others for place in ahead)
        is_slow = ego.get_velocity().length() < self.weights["speed"]
        return carla.VehicleControl(float(is_slow and not must_stop), math.remainder(angle, math.tau), float(must_stop))
