"""Keeps the state of every vehicle, walker and prop in the world, which is read once a tick."""

import math
from dataclasses import dataclass, field

import carla

from recorder.base import Vector
from scenarios.engines import Engine
from scenarios.stage.convert import vector
from scenarios.stage.lanes import Side, Spot
from scenarios.stage.props import MESH, prop_extent

DOOR_REACH_M = 1.1
"""An open door stands out this far from the side of its car."""
_WATCHED = ("vehicle.", "walker.", "static.")
"""The state of an actor is kept if its type id begins with one of these."""
_FLAT_M = 0.2
"""An actor that is no higher is driven over."""


@dataclass(eq=False, slots=True)
class ActorState:
    """Holds an actor's size, pose and speed on this tick, without its intentions. Units are m, m/s and degrees."""

    carla_actor: carla.Actor
    id: int
    type_id: str
    role: str
    extent: Vector
    """The three items are half the actor's length, width and height."""
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0
    vx: float = 0.0
    vy: float = 0.0
    speed: float = 0.0
    lamps: int = 0
    """These bits of `carla.VehicleLightState` are on."""
    open_door: Side | None = None
    is_vehicle: bool = field(init=False)
    is_solid: bool = field(init=False)
    """The actor is high enough to be hit. Debris is driven over."""

    def __post_init__(self) -> None:
        self.is_vehicle = self.type_id.startswith("vehicle.")
        self.is_solid = 2 * self.extent[2] > _FLAT_M

    @classmethod
    def of(cls, actor: carla.Actor, engine: Engine) -> "ActorState":
        """Returns a CARLA actor's state with its size filled in. Its pose and speed are left at zero."""
        extent = vector(actor.bounding_box.extent)
        if actor.type_id.startswith("static."):
            extent = prop_extent(actor.type_id, extent, engine)
        return cls(actor, actor.id, actor.type_id, actor.attributes.get("role_name", ""), extent)

    @property
    def spot(self) -> Spot:
        return Spot(self.x, self.y, self.z, self.yaw)

    def distance(self, other: "ActorState | Spot") -> float:
        """Returns the horizontal distance from this actor's centre to the other's, or to a spot."""
        return math.hypot(other.x - self.x, other.y - self.y)

    def reach(self, yaw: float) -> float:
        """Returns how far the actor's outline extends from its centre in a direction."""
        angle = math.radians(yaw - self.yaw)
        return self.extent[0] * abs(math.cos(angle)) + self.extent[1] * abs(math.sin(angle))

    def clearance(self, other: "ActorState") -> float:
        """Returns the gap between the two actors' outlines, in metres. It is negative if they overlap."""
        gaps = []
        for yaw in self.yaw, self.yaw + 90, other.yaw, other.yaw + 90:
            apart, _ = Spot(self.x, self.y, self.z, yaw).offset_of(other.x, other.y)
            gaps.append(abs(apart) - self.reach(yaw) - other.reach(yaw))
        return max(gaps)


class ActorCache:
    """Holds the `ActorState` of every vehicle, walker and prop, and updates them from each tick's snapshot.

    A large town has thousands of lights and signs, so the whole list is read only when an unknown actor has appeared.
    """

    def __init__(self, world: carla.World, ego: carla.Vehicle, engine: Engine) -> None:
        self._world = world
        self._engine = engine
        self._fixtures: set[int] = {actor.id for actor in world.get_actors().filter(MESH)}
        """These ids are of lights, signs, and the scenery that CARLA lists as meshes from the start."""
        self._unwatched: set[int] = set()
        """These ids are of the other actors whose state is not kept, such as sensors."""
        self.ego = ActorState.of(ego, engine)
        self.by_id = {self.ego.id: self.ego}
        """Every watched actor is here by its id, oldest first."""

    def __contains__(self, actor: ActorState) -> bool:
        return actor.id in self.by_id

    def add(self, actor: carla.Actor) -> ActorState:
        state = ActorState.of(actor, self._engine)
        self.by_id[actor.id] = state
        return state

    def others(self) -> list[ActorState]:
        """Returns every watched actor but the ego."""
        return [actor for actor in self.by_id.values() if actor is not self.ego]

    def refresh(self, snapshot: carla.WorldSnapshot) -> None:
        """Drops the actors that have gone, adds the new ones, and reads the pose and velocity of each."""
        self.by_id = {actor_id: actor for actor_id, actor in self.by_id.items() if snapshot.has_actor(actor_id)}
        self._unwatched = set(filter(snapshot.has_actor, self._unwatched))
        if len(snapshot) != len(self._fixtures) + len(self._unwatched) + len(self.by_id):
            self._add_new_actors(snapshot)
        for actor in self.by_id.values():
            state = snapshot.find(actor.id)
            pose = state.get_transform()
            velocity = state.get_velocity()
            location = pose.location
            actor.x, actor.y, actor.z, actor.yaw = location.x, location.y, location.z, pose.rotation.yaw
            actor.vx, actor.vy = velocity.x, velocity.y
            actor.speed = math.hypot(actor.vx, actor.vy)

    def _add_new_actors(self, snapshot: carla.WorldSnapshot) -> None:
        present = {state.id for state in snapshot}
        self._fixtures &= present
        new_actors = self._world.get_actors(list(present - self._fixtures - self._unwatched - self.by_id.keys()))
        for actor in sorted(new_actors, key=lambda actor: actor.id):
            if actor.type_id.startswith(_WATCHED):
                self.add(actor)
            elif actor.type_id.startswith("traffic."):
                self._fixtures.add(actor.id)
            else:
                self._unwatched.add(actor.id)
