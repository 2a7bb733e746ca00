"""Converts CARLA's vectors and waypoints into the log's types, and the log's control into CARLA's."""

import carla

from recorder.attempt import MapLane
from recorder.base import Vector
from recorder.ticks import Control, LanePoint


def vector(value: carla.Vector3D) -> Vector:
    return value.x, value.y, value.z


def vehicle_control(control: Control) -> carla.VehicleControl:
    return carla.VehicleControl(control.throttle, control.steer, control.brake, control.hand_brake, control.reverse)


def lane_point(waypoint: carla.Waypoint) -> LanePoint:
    transform = waypoint.transform
    rotation = transform.rotation
    return LanePoint(
        location=vector(transform.location), pitch=rotation.pitch, yaw=rotation.yaw, width=waypoint.lane_width
    )


def map_lane(waypoint: carla.Waypoint) -> MapLane:
    ids = {"road_id": waypoint.road_id, "lane_id": waypoint.lane_id, "is_junction": waypoint.is_junction}
    return MapLane(**dict(lane_point(waypoint)), **ids)
