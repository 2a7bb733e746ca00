"""Encodes the readings of the sensors that report on every frame."""

import struct

import msgpack
import numpy as np

from simulator.protocol.dialects import Dialect
from simulator.world import catalogue, sensing
from simulator.world.actors import Sensor
from simulator.world.camera import Cameras
from simulator.world.simulation import Simulation

TYPE_IDS = {
    catalogue.DEPTH_CAMERA: 1,
    catalogue.GNSS: 4,
    catalogue.IMU: 5,
    catalogue.RADAR: 9,
    catalogue.SEMANTIC_LIDAR: 10,
    catalogue.LIDAR: 11,
    catalogue.CAMERA: 13,
    catalogue.SEMANTIC_CAMERA: 14,
    catalogue.INSTANCE_CAMERA: 15,
}
"""Each of these sensors has this type id in the header of its messages, by its blueprint."""
CAMERAS = (catalogue.CAMERA, catalogue.DEPTH_CAMERA, catalogue.SEMANTIC_CAMERA, catalogue.INSTANCE_CAMERA)
"""The sensors of these blueprints send images."""
_IMAGE_HEADER = struct.Struct("<IIf")
"""An image begins with its width, its height and its field of view."""


def reading(sensor: Sensor, simulation: Simulation, dialect: Dialect, cameras: Cameras) -> bytes | memoryview:
    """Measures with a sensor on the current frame, and returns the payload of its message."""
    episode = simulation.episode
    numbers = sensor.numbers
    match sensor.blueprint.id:
        case catalogue.GNSS:
            return bytes(msgpack.packb(sensing.gnss(sensor, episode, dialect.gnss_stretch)))
        case catalogue.IMU:
            return bytes(msgpack.packb(sensing.imu(sensor)))
        case catalogue.RADAR:
            return sensing.radar(sensor, episode, simulation.dt).astype("<f4").tobytes()
        case catalogue.LIDAR:
            counts, points = sensing.lidar(sensor, episode, simulation.dt)
            return _lidar_header(sensor, counts.tolist()) + points.astype("<f4").tobytes()
        case catalogue.SEMANTIC_LIDAR:
            counts, points, labels = sensing.semantic_lidar(sensor, episode, simulation.dt)
            rows = np.hstack([points.astype("<f4").view("<u4"), labels.astype("<u4")])
            return _lidar_header(sensor, counts.tolist()) + rows.tobytes()
    width, height = int(numbers["image_size_x"]), int(numbers["image_size_y"])
    payload = np.empty(_IMAGE_HEADER.size + 4 * width * height, np.uint8)
    _IMAGE_HEADER.pack_into(payload.data, 0, width, height, numbers["fov"])
    cameras.render(sensor, payload[_IMAGE_HEADER.size :].view(np.uint32).reshape(height, width))
    return payload.data


def _lidar_header(sensor: Sensor, counts: list[int]) -> bytes:
    """Returns the start of a lidar's payload: its angle, the number of channels, and the points in each."""
    return struct.pack(f"<fI{len(counts)}I", sensor.angle, len(counts), *counts)
