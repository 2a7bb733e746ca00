"""A light leaderboard agent with a planted flaw, and its mended twin.

It follows its plan, and stops for red lights and stop signs. With the configuration `mended` it also brakes for
vehicles and walkers that are in its way, or about to be. With any other, it overlooks them. Neither overtakes.
"""

import math

import carla
import numpy as np
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

CRUISE_MPS = 6.0
AIM_M = 4.5
WATCH_POINTS = 13
"""The agent watches this many points of its plan, which are about a metre apart."""
FORECAST_S = 0.0, 0.5, 1.0, 1.5, 2.0
CLEARANCE_M = 1.3


def get_entry_point():
    return "Follower"


class Follower(AutonomousAgent):
    def set_global_plan(self, gps_plan, world_plan):
        super().set_global_plan(gps_plan, world_plan)
        last = world_plan[-1][0]
        beyond = [last.location + carla.Location(last.get_forward_vector() * metres) for metres in range(1, 30)]
        self.path = np.array([(each.x, each.y) for each in [pose.location for pose, _ in world_plan] + beyond])

    def setup(self, path_to_conf_file):
        self.is_mended = path_to_conf_file.startswith("mended")
        self.world = CarlaDataProvider.get_world()
        self.sizes = {}
        signs = self.world.get_actors().filter("traffic.stop")
        self.signs = [sign.get_transform().transform(sign.trigger_volume.location) for sign in signs]

    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def run_step(self, input_data, timestamp):
        pose = self.hero_actor.get_transform()
        speed = input_data["speed"][1]["speed"]
        here = np.array([pose.location.x, pose.location.y])
        # Like published planners, it looks for itself only at the beginning of what is left of its plan.
        self.path = self.path[np.linalg.norm(self.path[:8] - here, axis=1).argmin() :]
        x, y = next((point for point in self.path if math.hypot(*(point - here)) > AIM_M), self.path[-1]) - here
        steer = float(np.clip(math.remainder(math.atan2(y, x) - math.radians(pose.rotation.yaw), math.tau), -1, 1))
        if self.at_red_light() or self.at_stop_sign(pose, speed) or (self.is_mended and self.is_obstructed(pose)):
            return carla.VehicleControl(steer=steer, brake=1.0)
        return carla.VehicleControl(float(np.clip(0.45 + 0.3 * (CRUISE_MPS - speed), 0, 0.75)), steer)

    def at_red_light(self):
        ego = self.hero_actor
        return ego.is_at_traffic_light() and ego.get_traffic_light_state() != carla.TrafficLightState.Green

    def at_stop_sign(self, pose, speed):
        near = [sign for sign in self.signs if sign.distance(pose.location) < 3.5]
        if speed < 0.05:
            self.signs = [sign for sign in self.signs if sign not in near]
        return bool(near)

    def is_obstructed(self, pose):
        """Returns whether a road user ahead is on the plan's next metres, or will be if it keeps its velocity."""
        forward = pose.get_forward_vector()
        for state in self.world.get_snapshot():
            place = state.get_transform()
            offset = place.location - pose.location
            if offset.length() > 35 or offset.dot(forward) < 1 or not self.size_of(state.id):
                continue
            size = self.size_of(state.id)
            heading = place.get_forward_vector()
            velocity = state.get_velocity()
            for seconds in FORECAST_S:
                centre = place.location + carla.Location(velocity * seconds)
                x, y = (self.path[2:WATCH_POINTS] - (centre.x, centre.y)).T
                along = abs(x * heading.x + y * heading.y) < size.x + CLEARANCE_M
                if (along & (abs(y * heading.x - x * heading.y) < size.y + CLEARANCE_M)).any():
                    return True
        return False

    def size_of(self, actor_id):
        """Returns half the size of a vehicle or a walker, and None for any other actor."""
        if actor_id not in self.sizes:
            actor = self.world.get_actor(actor_id)
            is_road_user = actor is not None and actor.type_id.startswith(("vehicle", "walker"))
            self.sizes[actor_id] = actor.bounding_box.extent if is_road_user else None
        return self.sizes[actor_id]
