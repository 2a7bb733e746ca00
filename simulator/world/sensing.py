"""What the sensors that report on every frame measure."""

import math

import numpy as np
from numpy.typing import NDArray

from simulator.world.actors import Body, Sensor
from simulator.world.episode import LoadedWorld
from simulator.world.geometry import Vector
from simulator.world.motion import GRAVITY
from simulator.world.rays import Floats, Hits, axes, cast, directions

_EARTH_RADIUS_M = 6378137.0


def gnss(sensor: Sensor, episode: LoadedWorld, stretch: tuple[float, float]) -> Vector:
    """Latitude, longitude and altitude, by spherical Mercator about the map's origin."""
    lat, lon = map(math.radians, episode.town.geo_origin)
    radius = _EARTH_RADIUS_M * math.cos(lat)
    east, north = sensor.pose.x * stretch[0] / radius, -sensor.pose.y * stretch[1] / radius
    true = math.degrees(math.atan(math.sinh(math.asinh(math.tan(lat)) + north))), math.degrees(lon + east)
    parts = zip((*true, sensor.pose.z), ("lat", "lon", "alt"), strict=True)
    x, y, z = (v + sensor.numbers[f"noise_{name}_bias"] + sensor.noise(f"noise_{name}_stddev") for v, name in parts)
    return x, y, z


def imu(sensor: Sensor) -> tuple[list[float], list[float], float]:
    """Specific force and rad/s in the sensor's frame, and the compass: radians clockwise from world -y."""
    body, frame = sensor.parent or sensor, _frame(sensor)
    force = frame @ np.add(body.acceleration, (0.0, 0.0, GRAVITY))
    turning = frame[:, 2] * math.radians(body.yaw_rate)
    force += [sensor.noise(f"noise_accel_stddev_{axis}") for axis in "xyz"]
    turning += [sensor.noise(f"noise_gyro_stddev_{axis}") for axis in "xyz"]
    return force.tolist(), turning.tolist(), math.atan2(frame[0, 0], -frame[0, 1]) % math.tau


def lidar(sensor: Sensor, episode: LoadedWorld, dt: float) -> tuple[NDArray[np.intp], Floats]:
    """The number of points of each channel, and x, y, z and intensity of all of them."""
    numbers = sensor.numbers
    channels, sweep = int(numbers["channels"]), math.tau * numbers["rotation_frequency"] * dt
    each = _ray_count(sensor, dt) // channels
    kept = np.flatnonzero(sensor.rng.random(channels * each) >= numbers["dropoff_general_rate"])
    channel, turn = np.divmod(kept, max(each, 1))
    azimuths = (sensor.angle + sweep * turn / max(each, 1)) % math.tau - math.pi
    altitudes = np.radians(np.linspace(numbers["upper_fov"], numbers["lower_fov"], channels))[channel]
    sensor.angle = (sensor.angle + sweep) % math.tau

    rays = directions(azimuths, altitudes)
    distances = _cast(sensor, episode, rays).distances
    found = np.flatnonzero(np.isfinite(distances))
    intensity = np.exp(-numbers["atmosphere_attenuation_rate"] * distances[found])
    weakness = 1 - intensity / max(numbers["dropoff_intensity_limit"], 1e-9)
    seen = sensor.rng.random(len(found)) >= numbers["dropoff_zero_intensity"] * weakness
    found, intensity = found[seen], intensity[seen]
    points = np.column_stack([rays[found] * distances[found, None], intensity])
    return np.bincount(channel[found], minlength=channels), points


def radar(sensor: Sensor, episode: LoadedWorld, dt: float) -> Floats:
    """Per detection its receding speed, azimuth, altitude and depth."""
    count = _ray_count(sensor, dt)
    off_axis, around = sensor.rng.random(count), sensor.rng.random(count) * math.tau
    azimuths = off_axis * np.cos(around) * math.radians(sensor.numbers["horizontal_fov"]) / 2
    altitudes = off_axis * np.sin(around) * math.radians(sensor.numbers["vertical_fov"]) / 2
    rays = directions(azimuths, altitudes)
    hits = _cast(sensor, episode, rays)
    receding = ((hits.velocities - (sensor.parent or sensor).velocity) * (rays @ _frame(sensor))).sum(axis=1)
    return np.column_stack([receding, azimuths, altitudes, hits.distances])[np.isfinite(hits.distances)]


def _ray_count(sensor: Sensor, dt: float) -> int:
    return round(sensor.numbers["points_per_second"] * dt)


def _frame(sensor: Sensor) -> Floats:
    return axes(sensor.mount) @ axes(sensor.parent.pose) if sensor.parent else axes(sensor.pose)


def _cast(sensor: Sensor, episode: LoadedWorld, rays: Floats) -> Hits:
    """A box is a poor likeness of the vehicle that carries the sensor, so that one is left out."""
    bodies = [actor for actor in episode.actors.values() if isinstance(actor, Body) and actor is not sensor.parent]
    return cast(episode.town, [*bodies, *episode.scenery], sensor.pose, rays @ _frame(sensor), sensor.numbers["range"])
