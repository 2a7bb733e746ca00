"""Holds one town with its actors, from one map load to the next. CARLA calls that an episode."""

from collections.abc import Iterator
from typing import TypeVar

from simulator.errors import Refusal
from simulator.world import contacts, level, motion, response
from simulator.world.actors import ZERO, Actor, Body, Sensor, Vehicle, Walker
from simulator.world.catalogue import SPECTATOR, ActorKind, Blueprint
from simulator.world.drift import Drift
from simulator.world.editions import Edition
from simulator.world.geometry import Pose
from simulator.world.lights import GREEN, RED, Lights
from simulator.world.rays import mounted
from simulator.world.signals import LIGHT, SPEED_LIMIT, STOP
from simulator.world.town import Town

A = TypeVar("A", bound=Actor)

STOP_SIGN_WAIT_S = 2.0
"""A vehicle that enters a stop sign's box is shown red for this long."""
_CLASSES: dict[ActorKind, type[Body]] = {ActorKind.VEHICLE: Vehicle, ActorKind.WALKER: Walker, ActorKind.PROP: Body}
_LIGHT_TAG = 7
"""A traffic light has this semantic tag."""
_SIGN_TAG = 8
"""A traffic sign has this semantic tag."""


class LoadedWorld:
    """A loaded world is one town with its lights and actors, which it spawns, steps and destroys."""

    def __init__(self, town: Town, edition: Edition, ids: Iterator[int], handling: response.Handling) -> None:
        self.town = town
        self._edition = edition
        self.elapsed = 0.0
        self.lights = Lights(len(town.signals.lights), town.signals.groups)
        self._ids = ids
        self._handling = handling
        self._drift = Drift(handling.drift)
        self.spectator = Actor(next(ids), SPECTATOR, Pose())
        self.signals = [
            Actor(
                next(ids),
                Blueprint(signal.type_id, ActorKind.FIXTURE, tag=_LIGHT_TAG if signal.kind == LIGHT else _SIGN_TAG),
                signal.pose,
                centre=signal.centre,
                extent=signal.extent,
            )
            for signal in town.signals.all
        ]
        """These actors stand for `town.signals.all`, and have consecutive ids."""
        self.actors = {actor.id: actor for actor in (self.spectator, *level.movable_meshes(town.name, ids))}
        """Every actor is here by its id, except the lights and signs."""
        self.scenery = level.scenery(town.name)
        self.street_lamps = level.StreetLamps(town.name, [light.pose[:3] for light in town.signals.lights])

    def find(self, actor_id: int) -> Actor | None:
        """Returns the actor, light or sign with that id, or None."""
        index = actor_id - self.spectator.id - 1
        return self.signals[index] if 0 <= index < len(self.signals) else self.actors.get(actor_id)

    def get(self, actor_id: int, kind: type[A]) -> A:
        """Returns the actor with that id, and refuses one that is missing, of another class, or a light or sign."""
        actor = self.actors.get(actor_id)
        if not isinstance(actor, kind):
            problem = "was not found" if self.find(actor_id) is None else "does not support this"
            raise Refusal(f"actor {actor_id} {problem}")
        return actor

    def light_index(self, actor_id: int) -> int:
        """Returns a traffic light's index in `lights`, and refuses any other actor."""
        index = actor_id - self.spectator.id - 1
        if not 0 <= index < len(self.town.signals.lights):
            raise Refusal(f"actor {actor_id} is not a traffic light")
        return index

    def spawn(self, blueprint_id: str, attributes: dict[str, str], pose: Pose, parent_id: int | None) -> Actor:
        """Adds an actor, and refuses a vehicle or a walker whose place is obstructed."""
        blueprint = self._edition.blueprints.get(blueprint_id)
        if blueprint is None:
            raise Refusal(f"the embedded server has no blueprint {blueprint_id}")
        if blueprint.kind is ActorKind.SENSOR:
            actor: Actor = Sensor(0, blueprint, pose, attributes, mount=pose)
            if parent_id is not None:
                actor.parent = self.get(parent_id, Actor)
                _follow_parent(actor)
        elif parent_id is not None:
            raise Refusal("the embedded server attaches only sensors")
        else:
            # A walker's origin is its middle; the others stand on theirs.
            extent = blueprint.extent_with(attributes)
            centre = ZERO if blueprint.kind is ActorKind.WALKER else (0.0, 0.0, extent[2])
            actor = _CLASSES[blueprint.kind](0, blueprint, pose, attributes, centre, extent)
            actor.physics = blueprint.kind is not ActorKind.PROP
            if actor.physics and self._is_obstructed(actor):
                raise Refusal("Spawn failed because of collision at spawn position")
        actor.id = next(self._ids)
        self.actors[actor.id] = actor
        return actor

    def destroy(self, actor_id: int) -> None:
        if self.get(actor_id, Actor) is self.spectator:
            raise Refusal("the spectator cannot be destroyed")
        del self.actors[actor_id]

    def teleport(self, actor_id: int, pose: Pose) -> None:
        actor = self.get(actor_id, Actor)
        actor.pose = pose
        actor.mount = pose
        if isinstance(actor, Body):
            actor.grounded = False

    def step(self, dt: float, tile_stream_distance: float) -> list[contacts.BodyContact]:
        """Advances the lights and the actors by one frame, and returns the contacts that occurred."""
        self.elapsed += dt
        self.lights.step(dt)
        before = {body: body.pose for body in self._solid_bodies()}
        moving = {body: body.velocity for body in self.actors.values() if isinstance(body, Body) and body.physics}
        touching = []
        for body in moving:
            was_on_road = body.grounded and not body.on_sidewalk
            if isinstance(body, Vehicle):
                response.drive(body, self._handling, self._edition, body.pose.pitch, dt)
                self._drift.disturb(body, self.elapsed, dt)
            elif isinstance(body, Walker):
                motion.walk(body)
            else:
                body.velocity = (0.0, 0.0, body.velocity[2])
            motion.move(body, self.town, dt)
            if was_on_road and body.on_sidewalk and _can_strike_a_kerb(body):
                touching.append(contacts.BodyContact(level.KERB, body, ZERO))
        touching += contacts.resolve(before, dt)
        for body, (vx, vy, vz) in moving.items():
            now = body.velocity
            body.acceleration = ((now[0] - vx) / dt, (now[1] - vy) / dt, (now[2] - vz) / dt)
        for actor in self.actors.values():
            if isinstance(actor, Vehicle):
                self._meet_signals(actor, dt)
                if actor.attributes.get("role_name") == "hero":
                    self.street_lamps.load_tiles(actor.pose, tile_stream_distance)
            elif actor.parent is not None:
                _follow_parent(actor)
        return touching

    def light_seen_by(self, vehicle: Vehicle) -> int:
        """Returns the light state that a vehicle reports.

        As in CARLA it is green, unless the vehicle is in a light's box or has just met a stop sign.
        """
        if vehicle.light is not None:
            return int(self.lights.states[vehicle.light])
        return RED if vehicle.stop_wait > 0 else GREEN

    def _meet_signals(self, vehicle: Vehicle, dt: float) -> None:
        """Updates a vehicle's light, stop sign and speed limit from the trigger boxes that it touches."""
        touched = self.town.signals.touched_by(vehicle)
        vehicle.light = None
        vehicle.stop_wait -= dt
        for trigger in touched:
            signal = self.town.signals.all[trigger.signal]
            entering = trigger.number not in vehicle.triggers
            if signal.kind == LIGHT:
                vehicle.light = trigger.signal
            elif signal.kind == STOP and entering:
                vehicle.stop_wait = STOP_SIGN_WAIT_S
            elif signal.kind == SPEED_LIMIT and entering:
                vehicle.speed_limit = signal.value
        vehicle.triggers = frozenset(trigger.number for trigger in touched)

    def _is_obstructed(self, body: Body) -> bool:
        box = body.box()
        return motion.cuts_ground(body, self.town) or any(box.touches(other.box()) for other in self._solid_bodies())

    def _solid_bodies(self) -> list[Body]:
        """Returns every solid body, open door and piece of scenery.

        Doors are first moved with their cars.
        """
        bodies = [body for body in self.actors.values() if isinstance(body, Body) and contacts.is_solid(body)]
        doors = [door for body in bodies if isinstance(body, Vehicle) for door in body.doors.values()]
        for door in doors:
            _follow_parent(door)
        return [*bodies, *doors, *self.scenery]


def _can_strike_a_kerb(body: Body) -> bool:
    return isinstance(body, Vehicle) and body.collides and body.blueprint.attributes["number_of_wheels"].value == "4"


def _follow_parent(actor: Actor) -> None:
    assert actor.parent is not None
    actor.pose = mounted(actor.mount, actor.parent.pose)
