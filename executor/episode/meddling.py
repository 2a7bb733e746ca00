"""Notices when another client has done something to the world that would make the log untrue."""

import math

import carla

from recorder.episode_spec import STEP_S
from scenarios.stage.stage import Stage

_ON_THE_ROAD_M = 3.0
"""An ego that vanishes within this height of the road has not fallen out of the world."""


def find_meddling(stage: Stage, snapshot: carla.WorldSnapshot, collision_sensor: int) -> str | None:
    """Returns what another client has done, in words that follow its name, or None if all is well."""
    step = snapshot.timestamp.delta_seconds
    if not math.isclose(step, STEP_S, rel_tol=1e-3):
        return f"changed the world's step from {STEP_S:g} s to {step:g} s"
    if stage.foreign_ticks or snapshot.frame != stage.ticked_to:
        return "ticked the world, or changed its settings"
    if not snapshot.has_actor(stage.ego.id):
        # The server itself removes a car that has fallen out of the world.
        road = stage.road_map.get_waypoint(carla.Location(stage.ego.x, stage.ego.y, stage.ego.z)).transform.location
        return "destroyed the ego" if abs(road.z - stage.ego.z) < _ON_THE_ROAD_M else None
    if not snapshot.has_actor(collision_sensor):
        return "destroyed the collision sensor"
    return None
