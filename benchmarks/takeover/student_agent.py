"""A leaderboard agent for the MAP track that drives by the network whose weights its configuration names.

It reads from the world those keys of an annotation that the network needs, with the code that `collect` uses.
"""

from types import SimpleNamespace

import carla
import network
import numpy as np
from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

from executor.agents.host.plans import downsample_route
from executor.collect.route_points import PointQueue, RoutePoint
from executor.collect.signal_boxes import SignalBoxes
from scenarios.stage.lanes import Spot

ANNOTATED = "vehicle.", "walker.", "cone", "warning", "dirtdebris"
PARKED = "Car", "Truck", "Bus", "Motorcycle", "Bicycle"


def get_entry_point():
    return "Student"


class Student(AutonomousAgent):
    def set_global_plan(self, gps_plan, world_plan):
        super().set_global_plan(gps_plan, world_plan)
        dense = [RoutePoint(pose.location.x, pose.location.y, int(option.value)) for pose, option in world_plan]
        sparse = [dense[index] for index in downsample_route(world_plan, 50)]
        self.queues = {"near": PointQueue(dense, 4.0, 50.0), "far": PointQueue(sparse, 7.5, 25.0)}

    def setup(self, path_to_conf_file):
        self.track = Track.MAP
        self.weights = np.load(path_to_conf_file.split("+")[0])
        self.stage = SimpleNamespace(world=CarlaDataProvider.get_world(), road_map=CarlaDataProvider.get_map())
        self.signals = SignalBoxes(self.stage)
        self.ticks = 0

    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speed"}]

    def run_step(self, input_data, timestamp):
        if self.ticks % 2 == 0:  # The data has ten frames a second.
            steer, pedal = network.act(self.weights, network.features(self.annotation()))
            self.control = carla.VehicleControl(throttle=max(pedal, 0.0), steer=steer, brake=max(-pedal, 0.0))
        self.ticks += 1
        return self.control

    def annotation(self):
        ego = box_of(self.hero_actor)
        spot = Spot(*ego["location"], ego["rotation"][2])
        self.stage.ego = SimpleNamespace(x=spot.x, y=spot.y, spot=spot)
        found = {"speed": ego["speed"]}
        antenna = spot.moved(-1.4)
        for name, queue in self.queues.items():
            keys = f"x_command_{name}", f"y_command_{name}", f"command_{name}"
            found |= zip(keys, queue.step(antenna.x, antenna.y), strict=True)
        actors = (actor for actor in self.stage.world.get_actors() if actor.id != self.hero_actor.id)
        others = [box_of(actor) for actor in actors if is_annotated(actor)]
        signals = self.signals.boxes([], np.array(self.queues["near"].ahead[:50])[:, :2])
        return found | {"bounding_boxes": [ego, *others, *signals]}


def is_annotated(actor):
    if actor.type_id == "static.prop.mesh":
        return any(word in actor.attributes.get("mesh_path", "") for word in PARKED)
    return any(word in actor.type_id for word in ANNOTATED)


def box_of(actor):
    pose = actor.get_transform()
    return {
        "location": (pose.location.x, pose.location.y, pose.location.z),
        "rotation": (0.0, 0.0, pose.rotation.yaw),
        "speed": actor.get_velocity().dot(pose.get_forward_vector()),
    }
