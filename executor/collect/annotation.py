"""A frame's annotation."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from executor.agents.host.plans import downsample_route, plans
from executor.collect import rig
from executor.collect.actions import is_braking
from executor.collect.boxes import actor_boxes
from executor.collect.poses import Floats, Pose
from executor.collect.route_points import PointQueue, RoutePoint
from executor.collect.signal_boxes import SignalBoxes
from executor.episode.session import weather_of
from executor.sensors.gnss import world_position
from recorder import Control
from scenarios.stage.stage import Stage

_WEATHER = (
    *("cloudiness", "precipitation", "precipitation_deposits", "wind_intensity", "sun_azimuth_angle"),
    *("sun_altitude_angle", "fog_density", "fog_distance", "wetness", "fog_falloff"),
)
"""An annotation holds these of the weather's parameters."""
_SPARSE_M = 50
"""The sparse route has a point about this often, as the plan of a Bench2Drive agent does."""
_POINTS_AHEAD = 50
"""How many points of the dense route are searched for a light or a sign."""
_GAP_M = 2.0
"""The ego should brake if it could not otherwise stop this far behind an actor."""
_BRAKING_MPS2 = 8.0
"""This deceleration is assumed for that stop."""


class Annotator:
    """Describes the ego, its route ahead and the actors around it, under the data set's keys."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._origin = list(stage.planner.geo_origin)
        self._signals = SignalBoxes(stage)
        _, route = plans([point.model_dump() for point in stage.route.plan.points], self._origin)
        dense = [RoutePoint(pose.location.x, pose.location.y, int(option.value)) for pose, option in route]
        sparse = [dense[index] for index in downsample_route(route, _SPARSE_M)]
        self._near = PointQueue(dense, 4.0, 50.0)
        self._far = PointQueue(sparse, 7.5, 25.0)
        self._target = PointQueue(sparse, 4.0, 50.0)

    def annotate(self, sensors: Mapping[str, Any], lidar: Floats | None, chosen: Control) -> dict[str, object]:
        """Returns this frame's annotation, and moves on along the route.

        The world is read as it is before the `chosen` control acts, so the pedals in the annotation are the previous
        ones.
        """
        stage = self._stage
        imu = sensors[rig.IMU].tolist()
        x, y = world_position(sensors[rig.GPS][0], sensors[rig.GPS][1], self._origin)
        near, far, target = (queue.step(x, y) for queue in (self._near, self._far, self._target))
        boxes = actor_boxes(stage, lidar)
        ego = boxes[0]
        props = [box for box in boxes if "affects_ego" in box]
        signals = self._signals.boxes(props, np.array(self._near.ahead[:_POINTS_AHEAD])[:, :2])
        applied = stage.ego.carla_actor.get_control()
        should_brake = self._is_blocked()
        return {
            "x": x,
            "y": y,
            **{name: getattr(applied, name) for name in ("throttle", "steer", "brake", "reverse")},
            # The compass is not used, since it is NaN at times.
            "theta": math.radians((ego["rotation"][2] + 90) % 360),
            "speed": ego["speed"],
            **dict(zip(("x_command_far", "y_command_far", "command_far"), far, strict=True)),
            **dict(zip(("x_command_near", "y_command_near", "command_near"), near, strict=True)),
            "should_brake": should_brake,
            **dict(zip(("x_target", "y_target", "next_command"), target, strict=True)),
            "weather": self._weather(),
            "acceleration": imu[:3],
            "angular_velocity": imu[3:6],
            "bounding_boxes": [*boxes[: len(boxes) - len(props)], *signals, *props],
            "sensors": rig.calibration(Pose(ego["location"], ego["rotation"]).matrix()),
            "only_ap_brake": should_brake and not is_braking(chosen),
        }

    def _weather(self) -> dict[str, float]:
        """Returns the weather's parameters. There are none under fixed daylight, where the server reports zeros."""
        if self._stage.engine.fixed_weather:
            return {}
        weather = weather_of(self._stage.world)
        return {name: weather[name] for name in _WEATHER}

    def _is_blocked(self) -> bool:
        """Returns whether a vehicle or a walker is straight ahead, so close that the ego could only just stop."""
        ego = self._stage.ego
        for actor in self._stage.actor_cache.others():
            ahead, right = ego.spot.offset_of(actor.x, actor.y)
            closing = max(ego.speed - actor.speed * math.cos(math.radians(actor.yaw - ego.yaw)), 0.0)
            reach = ego.extent[0] + actor.reach(ego.yaw) + _GAP_M + min(closing, ego.speed) ** 2 / (2 * _BRAKING_MPS2)
            is_in_line = abs(right) < ego.extent[1] + actor.reach(ego.yaw + 90) and abs(actor.z - ego.z) < 3
            if is_in_line and 0 < ahead < reach and not actor.type_id.startswith("static."):
                return True
        return False
