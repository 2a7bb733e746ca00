"""Keeps track of the vehicles, walkers and props in the world."""

import math
import statistics
from typing import NamedTuple

import carla

from executor.drive.convert import vector
from recorder.base import Vector
from recorder.ticks import NearbyActor

NEARBY_M = 60.0
_WATCHED = ("vehicle.", "walker.", "static.")


class _Known(NamedTuple):
    type_id: str
    role: str
    extent: Vector


class Surroundings:
    """A large town has thousands of lights and signs, so the whole list is read only when it has grown."""

    def __init__(self, world: carla.World, ego_id: int) -> None:
        self._world = world
        self._ego_id = ego_id
        self._fixtures: set[int] = set()
        self._others: dict[int, _Known | None] = {}

    def step(self, snapshot: carla.WorldSnapshot, ego: Vector) -> tuple[list[NearbyActor], int, float | None]:
        """The actors near the ego; then the number and mean speed of background vehicles at any distance."""
        self._others = {actor_id: known for actor_id, known in self._others.items() if snapshot.has_actor(actor_id)}
        if len(snapshot) != len(self._fixtures) + len(self._others):
            self._learn(snapshot)
        nearby, background = [], []
        for actor_id, known in self._others.items():
            if known is None:
                continue
            state = snapshot.find(actor_id)
            pose, velocity = state.get_transform(), state.get_velocity()
            location, speed = vector(pose.location), math.hypot(velocity.x, velocity.y)
            if known.role == "background" and known.type_id.startswith("vehicle."):
                background.append(speed)
            if math.dist(location, ego) <= NEARBY_M:
                yaw = pose.rotation.yaw
                nearby.append(NearbyActor(id=actor_id, location=location, yaw=yaw, speed=speed, **known._asdict()))
        return nearby, len(background), statistics.fmean(background) if background else None

    def _learn(self, snapshot: carla.WorldSnapshot) -> None:
        present = {state.id for state in snapshot}
        self._fixtures &= present
        for actor in self._world.get_actors(sorted(present - self._fixtures - self._others.keys())):
            if actor.type_id.startswith("traffic."):
                self._fixtures.add(actor.id)
            elif actor.type_id.startswith(_WATCHED) and actor.id != self._ego_id:
                role = actor.attributes.get("role_name", "")
                self._others[actor.id] = _Known(actor.type_id, role, vector(actor.bounding_box.extent))
            else:
                self._others[actor.id] = None
