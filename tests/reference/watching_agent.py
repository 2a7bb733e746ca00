"""Stands still, and writes each tick's lights and parked cars to RECORDING."""

import json
import os
import sys
import threading
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider


def get_entry_point():
    return "WatchingAgent"


def parking_is_over():
    """Returns an event that is set once the official evaluator's thread has found no more cars to park.

    That thread goes by the wall clock. An agent that waits for it sees what the slowest of agents sees.
    """
    over = threading.Event()
    module = sys.modules.get("leaderboard.scenarios.route_scenario")
    if module is None:  # Under Tachograph, the scenarios are in another process.
        over.set()
        return over
    park = module.RouteScenario.spawn_parked_vehicles

    def park_and_tell(route, ego):
        before = len(route._parked_ids)
        park(route, ego)
        if len(route._parked_ids) == before:
            over.set()

    module.RouteScenario.spawn_parked_vehicles = park_and_tell
    return over


def place(actor):
    location = actor.get_location()
    return f"{location.x:.2f} {location.y:.2f} {location.z:.2f}"


class WatchingAgent(AutonomousAgent):
    def setup(self, _config):
        self.track = Track.SENSORS
        self.parking_is_over = parking_is_over()
        self.ticks = []
        self.lights = {}

    def sensors(self):
        return [{"type": "sensor.speedometer", "id": "speedometer"}]

    def run_step(self, _input_data, _timestamp):
        if len(self.ticks) == int(os.environ["RECORDED_TICKS"]):
            raise RuntimeError("The official evaluator has no other way to end a route early.")
        actors = CarlaDataProvider.get_world().get_actors()
        if not self.lights:
            self.lights = {place(light): light for light in actors.filter("traffic.traffic_light")}
        meshes = actors.filter("static.prop.mesh")
        self.ticks.append(
            {
                "lights": {name: str(light.state) for name, light in self.lights.items()},
                "elapsed_s": max(light.get_elapsed_time() for light in self.lights.values()),
                "parked": sorted(f"{place(mesh)} {mesh.attributes['mesh_path']}" for mesh in meshes),
            }
        )
        self.parking_is_over.wait()
        return carla.VehicleControl(brake=1.0)

    def destroy(self):
        Path(os.environ["RECORDING"]).write_text(json.dumps(self.ticks))
