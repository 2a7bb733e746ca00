"""Spawns and removes our actors, and sends the one batch of commands that moves them on each tick.

A server may handle a call that the client does not wait for after later calls, a tick included. So we wait for the
batch, which also gives the calls that have no batch command the time to arrive.
"""

import math
import random

import carla

from scenarios.engines import WAKING_MPS, Engine
from scenarios.stage.actors import ActorCache, ActorState
from scenarios.stage.lanes import Spot
from scenarios.stage.models import Model, Models

Lamp = carla.VehicleLightState
BEACONS = int(Lamp.Special1) | int(Lamp.Special2)
"""These bits of `carla.VehicleLightState` are an emergency vehicle's flashing lights."""
HAZARD_LAMPS = int(Lamp.LeftBlinker) | int(Lamp.RightBlinker)
BRAKE_LAMPS = int(Lamp.Brake)
NIGHT_LAMPS = int(Lamp.Position) | int(Lamp.LowBeam)

_CLEARANCE_M = {"vehicle": 0.2, "walker": 1.4}
"""The official scenarios spawn an actor at least this high above its lane. A walker's origin is its middle."""
_HALF_WHEELBASE_M = 1.5
"""The road's slope is measured between the points this far behind a spot and ahead of it."""
_SPECTATOR_HEIGHT_M = 70.0
"""The spectator looks down on the ego from this height."""


class ActorManager:
    """Owns the actors that our scenarios and traffic put into the world, and queues the commands for them."""

    def __init__(
        self, client: carla.Client, world: carla.World, road_map: carla.Map, engine: Engine, actor_cache: ActorCache
    ) -> None:
        self._cars_sleep = engine.cars_sleep
        self._client = client
        self._world = world
        self._map = road_map
        self._cache = actor_cache
        self._spectator_id = world.get_spectator().id
        self._commands: list[tuple[ActorState, object]] = []
        self.models = Models(world, engine)
        self.members: list[ActorState] = []
        """These actors were spawned here and have not been removed. The ego is not among them."""

    def spawn(
        self, model: Model, spot: Spot, role: str, rng: random.Random, speed: float = 0.0, lift: float = 0.0
    ) -> ActorState | None:
        """Spawns an actor `lift` metres higher than its kind needs, or returns None if the spot is taken."""
        blueprint = self.models.pick(model, role, rng)
        kind = blueprint.id.partition(".")[0]
        z = spot.z + _CLEARANCE_M.get(kind, 0.0) + lift
        slope = 0.0 if kind == "walker" else self._slope(spot)
        spawned = self._world.try_spawn_actor(blueprint, _transform(spot._replace(z=z), slope))
        if spawned is None:
            return None
        actor = self._cache.add(spawned)
        actor.x, actor.y, actor.z, actor.yaw = spot.x, spot.y, z, spot.yaw
        actor.speed = speed
        actor.vx, actor.vy = speed * math.cos(math.radians(spot.yaw)), speed * math.sin(math.radians(spot.yaw))
        if speed:
            velocity = carla.Vector3D(actor.vx, actor.vy, speed * slope)
            self.send(actor, carla.command.ApplyTargetVelocity(actor.id, velocity))
        self.members.append(actor)
        return actor

    def remove(self, actor: ActorState) -> None:
        """Destroys the actor at once, so that something else can take its place on the same tick."""
        if actor in self.members:
            self.members.remove(actor)
            if actor in self._cache:
                del self._cache.by_id[actor.id]
                # `Actor.destroy` reads uninitialised memory before an actor's first tick, and may then do nothing.
                self._client.apply_batch_sync([carla.command.DestroyActor(actor.id)])

    def teleport(self, actor: ActorState, spot: Spot) -> None:
        """Moves the actor at once, so that something else can take its place on the same tick."""
        actor.x, actor.y, actor.z, actor.yaw = spot[:4]
        lifted = _transform(spot._replace(z=spot.z + _CLEARANCE_M["vehicle"]), self._slope(spot))
        self._client.apply_batch_sync([carla.command.ApplyTransform(actor.id, lifted)])

    def set_lamps(self, actor: ActorState, lamps: int, on: bool = True) -> None:
        """Switches the given bits of `carla.VehicleLightState` on or off, and leaves the other lamps as they are."""
        wanted = actor.lamps | lamps if on else actor.lamps & ~lamps
        if wanted != actor.lamps:
            actor.lamps = wanted
            self.send(actor, carla.command.SetVehicleLightState(actor.id, Lamp(wanted)))

    def control(self, actor: ActorState, control: carla.VehicleControl) -> bool:
        """Queues a vehicle's control, and returns whether its physics had to be woken."""
        self.send(actor, carla.command.ApplyVehicleControl(actor.id, control))
        resting = self._cars_sleep and actor.speed < WAKING_MPS / 2
        wakes = bool(resting and control.throttle > control.brake and not control.hand_brake)
        if wakes:
            speed = -WAKING_MPS if control.reverse else WAKING_MPS
            nudge = carla.Rotation(yaw=actor.yaw).get_forward_vector() * speed
            self.send(actor, carla.command.ApplyTargetVelocity(actor.id, nudge))
        return wakes

    def send(self, actor: ActorState, command: object) -> None:
        """Queues a batch command for the next `flush`, which drops it if the actor has gone by then."""
        self._commands.append((actor, command))

    def flush(self) -> None:
        """Sends the queued commands, and puts the spectator above the ego as the official evaluator does."""
        ego = self._cache.ego
        above = carla.Transform(carla.Location(ego.x, ego.y, ego.z + _SPECTATOR_HEIGHT_M), carla.Rotation(pitch=-90))
        commands = [command for actor, command in self._commands if actor in self._cache]
        self._client.apply_batch_sync([*commands, carla.command.ApplyTransform(self._spectator_id, above)])
        self._commands.clear()

    def await_calls(self) -> None:
        """Keeps the calls made so far ahead of those that follow. Call it between two that set the same thing."""
        self._client.apply_batch_sync([])

    def dismiss(self) -> None:
        """Destroys all the actors that were spawned here."""
        self._client.apply_batch_sync([carla.command.DestroyActor(actor.id) for actor in self.members])
        self.members.clear()

    def _slope(self, spot: Spot) -> float:
        """Returns the road's rise per metre along the spot's heading.

        A vehicle must be spawned with it: a constant velocity follows the body's axis, and would carry a level one off
        a road that falls. It is taken from two heights, since the nearest lane in a junction may run across.
        """
        rear, front = (
            self._map.get_waypoint(carla.Location(*spot.moved(ahead)[:3])).transform.location.z
            for ahead in (-_HALF_WHEELBASE_M, _HALF_WHEELBASE_M)
        )
        return float(front - rear) / (2 * _HALF_WHEELBASE_M)


def _transform(spot: Spot, slope: float) -> carla.Transform:
    return carla.Transform(carla.Location(*spot[:3]), carla.Rotation(math.degrees(math.atan(slope)), spot.yaw))
