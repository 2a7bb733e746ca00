"""Drives a fixed curve with one sensor of every kind, and pickles all that it is given to RECORDING."""

import os
import pickle
from pathlib import Path

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider
from srunner.scenariomanager.timer import GameTime

POSE = {"x": 1.3, "y": -0.4, "z": 2.1, "roll": 2, "pitch": -5, "yaw": 20}


def get_entry_point():
    return "RecordingAgent"


def plain(value):
    """CARLA's objects cannot be pickled. Each becomes a dict that names its class."""
    if isinstance(value, carla.Transform):
        place, turn = value.location, value.rotation
        return {
            "class": type(value).__name__,
            "place": [place.x, place.y, place.z],
            "turn": [turn.roll, turn.pitch, turn.yaw],
        }
    if type(value).__name__ == "RoadOption":
        return {"class": f"{type(value).__module__}.RoadOption", "name": value.name, "value": value.value}
    if isinstance(value, (list, tuple)):
        return type(value)(map(plain, value))
    if isinstance(value, dict):
        return type(value)((key, plain(item)) for key, item in value.items())
    return value


def layout(data):
    """Pickling does not keep these."""
    flags = "C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED"
    return {"strides": data.strides, **{flag: data.flags[flag] for flag in flags}}


class RecordingAgent(AutonomousAgent):
    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        self.seen = {"calls": ["__init__"], "constructor": (arguments, named), "steps": []}

    def set_global_plan(self, *arguments, **named):
        super().set_global_plan(*arguments, **named)
        self.seen["calls"].append("set_global_plan")
        self.seen["plans"] = plain((arguments, named))
        self.seen["kept_plans"] = plain([self._global_plan, self._global_plan_world_coord, self._plan_gps_HACK])

    def setup(self, *arguments, **named):
        self.track = Track.MAP
        self.seen["calls"].append("setup")
        self.seen["setup"] = arguments, named

    def sensors(self):
        return [
            {"type": "sensor.opendrive_map", "id": "map", "reading_frequency": 20},
            {"type": "sensor.camera.rgb", "id": "camera", "width": 320, "height": 180, "fov": 70, **POSE},
            {"type": "sensor.lidar.ray_cast", "id": "lidar", **POSE},
            {"type": "sensor.other.radar", "id": "radar", "horizontal_fov": 30, "vertical_fov": 20, **POSE},
            {"type": "sensor.other.gnss", "id": "gnss", **POSE},
            {"type": "sensor.other.imu", "id": "imu", **POSE},
            {"type": "sensor.speedometer", "id": "speedometer"},
        ]

    def run_step(self, input_data, timestamp):
        if len(self.seen["steps"]) == int(os.environ["RECORDED_TICKS"]):
            raise RuntimeError("The official evaluator has no other way to end a route early.")
        self.seen["steps"].append(
            {
                "input_data": input_data,
                "layouts": {name: layout(data) for name, (_, data) in input_data.items() if hasattr(data, "flags")},
                "frame": GameTime.get_frame(),
                "timestamp": timestamp,
                "metric_info": self.get_metric_info(),
                "provider_speed": CarlaDataProvider.get_velocity(CarlaDataProvider.get_hero_actor()),
            }
        )
        # GNSS is left out, because we compute it and spawn no actor for it.
        rig = (actor for actor in CarlaDataProvider.get_world().get_actors() if actor.type_id.startswith("sensor."))
        kinds = {spec["type"] for spec in self.sensors()} - {"sensor.other.gnss"}
        self.seen["attributes"] = {actor.type_id: dict(actor.attributes) for actor in rig if actor.type_id in kinds}
        return carla.VehicleControl(throttle=0.7, steer=0.03)

    def destroy(self, *arguments, **named):
        self.seen["calls"].append("destroy")
        self.seen["destroy"] = arguments, named
        Path(os.environ["RECORDING"]).write_bytes(pickle.dumps(self.seen))
