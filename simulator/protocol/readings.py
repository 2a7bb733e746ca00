"""The payloads of the sensors that report on every frame."""

import functools
import struct

import msgpack

from simulator.protocol.dialects import Dialect
from simulator.world import catalogue, sensing
from simulator.world.actors import Sensor
from simulator.world.simulation import Simulation

TYPE_IDS = {catalogue.GNSS: 4, catalogue.IMU: 5, catalogue.RADAR: 9, catalogue.LIDAR: 11, catalogue.CAMERA: 13}


def reading(sensor: Sensor, simulation: Simulation, dialect: Dialect) -> bytes:
    episode, numbers = simulation.episode, sensor.numbers
    match sensor.blueprint.id:
        case catalogue.GNSS:
            return bytes(msgpack.packb(sensing.gnss(sensor, episode, dialect.gnss_stretch)))
        case catalogue.IMU:
            return bytes(msgpack.packb(sensing.imu(sensor)))
        case catalogue.RADAR:
            return sensing.radar(sensor, episode, simulation.dt).astype("<f4").tobytes()
        case catalogue.LIDAR:
            counts, points = sensing.lidar(sensor, episode, simulation.dt)
            prefix = struct.pack("<fI", sensor.angle, len(counts))
            return prefix + counts.astype("<u4").tobytes() + points.astype("<f4").tobytes()
    return _black_image(int(numbers["image_size_x"]), int(numbers["image_size_y"]), numbers["fov"])


@functools.lru_cache(maxsize=8)
def _black_image(width: int, height: int, fov: float) -> bytes:
    return struct.pack("<IIf", width, height, fov) + b"\0\0\0\xff" * (width * height)
