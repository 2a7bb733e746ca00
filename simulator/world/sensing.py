"""Computes what the GNSS, the IMU, the lidars and the radar measure on each frame."""

import math

import numpy as np
from numpy.typing import NDArray

from simulator.world.actors import ZERO, Sensor
from simulator.world.episode import LoadedWorld
from simulator.world.geometry import Vector
from simulator.world.motion import GRAVITY_MPS2
from simulator.world.rays import Floats, Hits, Solid, axes, axis_vectors, cast, directions
from simulator.world.road_mesh import ROAD
from simulator.world.solids import seen_by

_EARTH_RADIUS_M = 6378137.0
"""The Earth has this radius at the equator, which the Mercator projection uses."""
_GNSS_PARTS = "lat", "lon", "alt"
"""A GNSS's attributes name its three readings so."""
_IMU_NOISE = tuple(f"noise_{part}_stddev_{axis}" for part in ("accel", "gyro") for axis in "xyz")
"""These attributes of an IMU give the noise of its accelerometer, and then of its gyroscope."""


def gnss(sensor: Sensor, episode: LoadedWorld, stretch: tuple[float, float]) -> Vector:
    """Returns the latitude, longitude and altitude, by spherical Mercator about the map's origin."""
    lat, lon = map(math.radians, episode.town.geo_origin)
    radius = _EARTH_RADIUS_M * math.cos(lat)
    east, north = sensor.pose.x * stretch[0] / radius, -sensor.pose.y * stretch[1] / radius
    true = math.degrees(math.atan(math.sinh(math.asinh(math.tan(lat)) + north))), math.degrees(lon + east)
    parts = zip((*true, sensor.pose.z), _GNSS_PARTS, strict=True)
    biased = [value + sensor.numbers[f"noise_{name}_bias"] for value, name in parts]
    x, y, z = sensor.with_noise(biased, [f"noise_{name}_stddev" for name in _GNSS_PARTS])
    return x, y, z


def imu(sensor: Sensor) -> tuple[list[float], list[float], float]:
    """Returns the specific force, the rates of turn and the compass heading.

    The first two are in the sensor's frame, in m/s² and rad/s. The heading is in radians, clockwise from the world's
    -y.
    """
    body = sensor.parent or sensor
    frame = axis_vectors(sensor.pose)
    ax, ay, az = body.acceleration
    force = [x * ax + y * ay + z * (az + GRAVITY_MPS2) for x, y, z in frame]
    turning = [z * math.radians(body.yaw_rate) for _, _, z in frame]
    readings = sensor.with_noise(force + turning, _IMU_NOISE)
    forward_x, forward_y, _ = frame[0]
    return readings[:3], readings[3:], math.atan2(forward_x, -forward_y) % math.tau


def lidar(sensor: Sensor, episode: LoadedWorld, dt: float) -> tuple[NDArray[np.intp], Floats]:
    """Returns the number of points in each channel, and the x, y, z and intensity of every point."""
    numbers = sensor.numbers
    channel, rays = _sweep(sensor, dt, numbers["dropoff_general_rate"])
    distances = _cast(sensor, episode, rays)[0].distances
    found = np.flatnonzero(np.isfinite(distances))
    intensity = np.exp(-numbers["atmosphere_attenuation_rate"] * distances[found])
    weakness = 1 - intensity / max(numbers["dropoff_intensity_limit"], 1e-9)
    seen = sensor.rng.random(len(found)) >= numbers["dropoff_zero_intensity"] * weakness
    found = found[seen]
    intensity = intensity[seen]
    points = np.column_stack([rays[found] * distances[found, None], intensity])
    return np.bincount(channel[found], minlength=int(numbers["channels"])), points


def semantic_lidar(
    sensor: Sensor, episode: LoadedWorld, dt: float
) -> tuple[NDArray[np.intp], Floats, NDArray[np.int64]]:
    """Returns the number of points in each channel, their x, y, z and cosine of incidence, and their id and tag."""
    channel, rays = _sweep(sensor, dt, 0.0)
    hits, solids = _cast(sensor, episode, rays)
    found = np.flatnonzero(np.isfinite(hits.distances))
    points = np.column_stack([rays[found] * hits.distances[found, None], hits.cosines[found]])
    labels = np.array([*((solid.actor_id, solid.tag) for solid in solids), (0, ROAD)])[hits.solids[found]]
    return np.bincount(channel[found], minlength=int(sensor.numbers["channels"])), points, labels


def radar(sensor: Sensor, episode: LoadedWorld, dt: float) -> Floats:
    """Returns the receding speed, azimuth, altitude and depth of each detection."""
    count = _ray_count(sensor, dt)
    off_axis = sensor.rng.random(count)
    around = sensor.rng.random(count) * math.tau
    azimuths = off_axis * np.cos(around) * math.radians(sensor.numbers["horizontal_fov"]) / 2
    altitudes = off_axis * np.sin(around) * math.radians(sensor.numbers["vertical_fov"]) / 2
    rays = directions(azimuths, altitudes)
    hits, solids = _cast(sensor, episode, rays)
    velocities = np.array([*(solid.velocity for solid in solids), ZERO])[hits.solids]
    receding = ((velocities - (sensor.parent or sensor).velocity) * (rays @ axes(sensor.pose))).sum(axis=1)
    return np.column_stack([receding, azimuths, altitudes, hits.distances])[np.isfinite(hits.distances)]


def _sweep(sensor: Sensor, dt: float, dropped_share: float) -> tuple[NDArray[np.intp], Floats]:
    """Turns a lidar on by one frame, and returns the channel and the direction of each ray."""
    numbers = sensor.numbers
    channels = int(numbers["channels"])
    sweep = math.tau * numbers["rotation_frequency"] * dt
    each = _ray_count(sensor, dt) // channels
    kept = np.flatnonzero(sensor.rng.random(channels * each) >= dropped_share)
    channel, turn = np.divmod(kept, max(each, 1))
    azimuths = (sensor.angle + sweep * turn / max(each, 1)) % math.tau - math.pi
    altitudes = np.radians(np.linspace(numbers["upper_fov"], numbers["lower_fov"], channels))[channel]
    sensor.angle = (sensor.angle + sweep) % math.tau
    return channel, directions(azimuths, altitudes)


def _ray_count(sensor: Sensor, dt: float) -> int:
    return round(sensor.numbers["points_per_second"] * dt)


def _cast(sensor: Sensor, episode: LoadedWorld, rays: Floats) -> tuple[Hits, list[Solid]]:
    """Casts rays that are given in the sensor's frame, and returns their hits and the solids that those index."""
    reach = sensor.numbers["range"]
    solids = seen_by(sensor, episode, reach)
    return cast(episode.town, solids, sensor.pose, rays @ axes(sensor.pose), reach), solids
