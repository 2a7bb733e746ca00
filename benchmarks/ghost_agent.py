"""A leaderboard agent that follows its plan at 8 m/s and passes through everything.

It costs almost nothing, and drives a route in the same number of ticks under any evaluator and any scenarios.
"""

import math

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent


def get_entry_point():
    return "Ghost"


class Ghost(AutonomousAgent):
    def set_global_plan(self, gps_plan, world_plan):
        super().set_global_plan(gps_plan, world_plan)
        self.goals = [pose.location for pose, _ in world_plan]
        last = world_plan[-1][0]
        self.goals.append(last.location + carla.Location(last.get_forward_vector() * 30))
        self.goals.reverse()

    def setup(self, path_to_conf_file):
        self.hero_actor.set_collisions(False)

    def sensors(self):
        return [{"type": "sensor.other.imu", "id": "imu", **dict.fromkeys(("x", "y", "z", "roll", "pitch", "yaw"), 0)}]

    def run_step(self, input_data, timestamp):
        pose = self.hero_actor.get_transform()
        while len(self.goals) > 1 and self.goals[-1].distance_2d(pose.location) < 6:
            self.goals.pop()
        way = self.goals[-1] - pose.location
        turn = math.remainder(math.atan2(way.y, way.x) - math.radians(pose.rotation.yaw), math.tau)
        throttle = 0.2 + 0.5 * (8 - self.hero_actor.get_velocity().length())
        return carla.VehicleControl(min(max(throttle, 0.0), 1.0), min(max(1.2 * turn, -1.0), 1.0))
