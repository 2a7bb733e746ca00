"""The actors that we put into the world, and the one batch of commands that moves them each tick."""

import math
import random

import carla

from scenarios.engines import WAKING_MPS, Engine
from scenarios.stage.lanes import Spot
from scenarios.stage.models import Model, Models
from scenarios.stage.scene import Scene, Thing

Lamp = carla.VehicleLightState
BEACONS = int(Lamp.Special1) | int(Lamp.Special2)
HAZARD_LAMPS = int(Lamp.LeftBlinker) | int(Lamp.RightBlinker)
BRAKE_LAMPS = int(Lamp.Brake)
NIGHT_LAMPS = int(Lamp.Position) | int(Lamp.LowBeam)

_CLEARANCE_M = {"vehicle": 0.2, "walker": 1.2}
"""Above the road, for the spawn not to collide with it. A walker's origin is its middle."""


class Cast:
    def __init__(self, client: carla.Client, world: carla.World, engine: Engine, scene: Scene) -> None:
        self._cars_sleep = engine.cars_sleep
        self._client = client
        self._world = world
        self._scene = scene
        self._commands: list[tuple[Thing, object]] = []
        self.models = Models(world, engine)
        self.members: list[Thing] = []

    def spawn(self, model: Model, spot: Spot, role: str, rng: random.Random, speed: float = 0.0) -> Thing | None:
        """None if the server finds the spot taken."""
        blueprint = self.models.pick(model, role, rng)
        z = spot.z + _CLEARANCE_M.get(blueprint.id.partition(".")[0], 0.0)
        actor = self._world.try_spawn_actor(blueprint, _transform(spot._replace(z=z)))
        if actor is None:
            return None
        thing = self._scene.things[actor.id] = Thing.of(actor)
        thing.x, thing.y, thing.z, thing.yaw, thing.speed = spot.x, spot.y, z, spot.yaw, speed
        thing.vx, thing.vy = speed * math.cos(math.radians(spot.yaw)), speed * math.sin(math.radians(spot.yaw))
        if speed:
            self.send(thing, carla.command.ApplyTargetVelocity(thing.id, carla.Vector3D(thing.vx, thing.vy, 0)))
        self.members.append(thing)
        return thing

    def remove(self, thing: Thing) -> None:
        """At once, so that something else can take its place on the same tick."""
        if thing in self.members:
            self.members.remove(thing)
            if self._scene.things.pop(thing.id, None):
                thing.actor.destroy()

    def teleport(self, thing: Thing, spot: Spot) -> None:
        thing.x, thing.y, thing.z, thing.yaw = spot[:4]
        thing.actor.set_transform(_transform(spot._replace(z=spot.z + _CLEARANCE_M["vehicle"])))

    def set_lamps(self, thing: Thing, lamps: int, on: bool = True) -> None:
        wanted = thing.lamps | lamps if on else thing.lamps & ~lamps
        if wanted != thing.lamps:
            thing.lamps = wanted
            self.send(thing, carla.command.SetVehicleLightState(thing.id, Lamp(wanted)))

    def control(self, thing: Thing, control: carla.VehicleControl) -> bool:
        """Returns whether the vehicle had to be woken."""
        self.send(thing, carla.command.ApplyVehicleControl(thing.id, control))
        resting = self._cars_sleep and thing.speed < WAKING_MPS / 2
        if wakes := bool(resting and control.throttle > control.brake and not control.hand_brake):
            nudge = carla.Rotation(yaw=thing.yaw).get_forward_vector() * (
                -WAKING_MPS if control.reverse else WAKING_MPS
            )
            self.send(thing, carla.command.ApplyTargetVelocity(thing.id, nudge))
        return wakes

    def send(self, thing: Thing, command: object) -> None:
        self._commands.append((thing, command))

    def flush(self) -> None:
        self._client.apply_batch([command for thing, command in self._commands if thing in self._scene])
        self._commands.clear()

    def dismiss(self) -> None:
        self._client.apply_batch_sync([carla.command.DestroyActor(thing.id) for thing in self.members])
        self.members.clear()


def _transform(spot: Spot) -> carla.Transform:
    return carla.Transform(carla.Location(spot.x, spot.y, spot.z), carla.Rotation(yaw=spot.yaw))
