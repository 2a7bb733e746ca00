"""Answers the calls that are about single actors."""

from simulator.errors import Refusal
from simulator.protocol import structs
from simulator.protocol.frames import Frames
from simulator.protocol.physics import chaos_physics, physx_physics
from simulator.protocol.rpc import Bare, enveloped
from simulator.protocol.streams import Streams
from simulator.protocol.structs import Encoder, Wire
from simulator.world.actors import ZERO, Actor, Body, Door, Vehicle, Walker
from simulator.world.episode import LoadedWorld
from simulator.world.lights import GREEN, RED, UNKNOWN, YELLOW
from simulator.world.simulation import Simulation

_SPAWN_COMMAND = 0
"""The batch command that spawns an actor has this number."""
_ALL_DOORS = 6
"""This value of `carla.VehicleDoor` stands for all four doors."""


class ActorCalls:
    """Each public method of this class is CARLA's server function of that name, and takes its arguments as sent."""

    def __init__(self, simulation: Simulation, encoder: Encoder, streams: Streams, frames: Frames) -> None:
        self._simulation = simulation
        self._encoder = encoder
        self._streams = streams
        self._frames = frames
        self._commands: dict[int, Wire] = {
            1: self.destroy_actor,
            2: self.apply_control_to_vehicle,
            4: self.apply_control_to_walker,
            6: self.set_actor_transform,
            8: self.set_actor_target_velocity,
            9: self.set_actor_target_angular_velocity,
            14: self.set_actor_simulate_physics,
            15: self.set_actor_enable_gravity,
            16: lambda actor_id, _on: self._episode.get(actor_id, Vehicle),  # autopilots live in the client
            18: lambda actor_id, mask: self.set_vehicle_light_state(actor_id, [mask]),
            19: self.set_actor_location,
            21: self.set_traffic_light_state,
        }
        """Every other batch command has its function here, by CARLA's number for it."""

    @property
    def _episode(self) -> LoadedWorld:
        return self._simulation.episode

    def get_spectator(self) -> Wire:
        return self._encoder.actor(self._episode.spectator)

    def get_actors_by_id(self, ids: list[int]) -> Wire:
        return [self._encoder.actor(actor) for actor in map(self._episode.find, ids) if actor is not None]

    def get_actor_bounding_box(self, actor_id: int) -> Wire:
        return structs.encode_box(self._episode.find(actor_id))

    def spawn_actor(self, description: Wire, transform: Wire) -> Wire:
        return self._encoder.actor(self._spawn(description, transform, None))

    def spawn_actor_with_parent(self, description: Wire, transform: Wire, parent: int, *_attachment: Wire) -> Wire:
        return self._encoder.actor(self._spawn(description, transform, parent))

    def destroy_actor(self, actor_id: int) -> bool:
        self._episode.destroy(actor_id)
        self._streams.forget(actor_id)
        return True

    def set_actor_transform(self, actor_id: int, transform: Wire) -> None:
        self._episode.teleport(actor_id, structs.pose(transform))

    def set_actor_location(self, actor_id: int, location: Wire) -> None:
        self.set_actor_transform(actor_id, [location, self._episode.get(actor_id, Actor).pose[3:]])

    def set_actor_target_velocity(self, actor_id: int, velocity: Wire) -> None:
        body = self._episode.get(actor_id, Body)
        if body.physics:
            body.velocity = structs.vector(velocity)
            if isinstance(body, Vehicle):
                body.parked = False

    def set_actor_target_angular_velocity(self, actor_id: int, degrees: Wire) -> None:
        self._episode.get(actor_id, Body).yaw_rate = structs.vector(degrees)[2]

    def enable_actor_constant_velocity(self, actor_id: int, velocity: Wire) -> None:
        self._episode.get(actor_id, Vehicle).constant_velocity = structs.vector(velocity)

    def disable_actor_constant_velocity(self, actor_id: int) -> None:
        self._episode.get(actor_id, Vehicle).constant_velocity = None

    def set_actor_simulate_physics(self, actor_id: int, on: bool) -> None:
        body = self._episode.get(actor_id, Body)
        body.physics = bool(on)
        if not on:
            body.velocity = ZERO
            body.acceleration = ZERO
            body.yaw_rate = 0.0

    def set_actor_collisions(self, actor_id: int, on: bool) -> None:
        self._episode.get(actor_id, Body).collides = bool(on)

    def set_actor_enable_gravity(self, actor_id: int, on: bool) -> None:
        self._episode.get(actor_id, Body).gravity = bool(on)

    def apply_control_to_vehicle(self, actor_id: int, control: Wire) -> None:
        self._episode.get(actor_id, Vehicle).control = structs.vehicle_control(control)

    def apply_control_to_walker(self, actor_id: int, control: Wire) -> None:
        self._episode.get(actor_id, Walker).control = structs.walker_control(control)

    def get_vehicle_light_state(self, actor_id: int) -> Wire:
        return [self._episode.get(actor_id, Vehicle).lamps]

    def set_vehicle_light_state(self, actor_id: int, state: Wire) -> None:
        self._episode.get(actor_id, Vehicle).lamps = int(state[0]) % 2**32

    def get_physics_control(self, actor_id: int) -> Wire:
        encode = chaos_physics if self._simulation.edition.has_chaos_physics else physx_physics
        return encode(self._episode.get(actor_id, Vehicle), self._simulation.handling)

    def open_vehicle_door(self, actor_id: int, door: int) -> None:
        vehicle = self._episode.get(actor_id, Vehicle)
        if vehicle.blueprint.attributes["has_dynamic_doors"].value != "true":
            raise Refusal(f"the doors of {vehicle.blueprint.id} do not open")
        vehicle.doors |= {number: Door.of(vehicle, number) for number in range(4) if door in (number, _ALL_DOORS)}

    def close_vehicle_door(self, actor_id: int, door: int) -> None:
        vehicle = self._episode.get(actor_id, Vehicle)
        vehicle.doors = {number: kept for number, kept in vehicle.doors.items() if door not in (number, _ALL_DOORS)}

    def set_traffic_light_state(self, actor_id: int, state: int) -> None:
        if state not in range(UNKNOWN + 1):
            raise Refusal(f"there is no light state {state}")
        self._episode.lights.states[self._episode.light_index(actor_id)] = state

    def set_traffic_light_green_time(self, actor_id: int, seconds: float) -> None:
        self._episode.lights.set_duration(self._episode.light_index(actor_id), GREEN, structs.number(seconds))

    def set_traffic_light_yellow_time(self, actor_id: int, seconds: float) -> None:
        self._episode.lights.set_duration(self._episode.light_index(actor_id), YELLOW, structs.number(seconds))

    def set_traffic_light_red_time(self, actor_id: int, seconds: float) -> None:
        self._episode.lights.set_duration(self._episode.light_index(actor_id), RED, structs.number(seconds))

    def freeze_all_traffic_lights(self, frozen: bool) -> None:
        self._episode.lights.frozen = bool(frozen)

    def reset_all_traffic_lights(self) -> None:
        self._episode.lights.reset_all()

    def reset_traffic_light_group(self, actor_id: int) -> None:
        self._episode.lights.reset_group_of(self._episode.light_index(actor_id))

    def get_group_traffic_lights(self, actor_id: int) -> Wire:
        group = self._episode.lights.group_of(self._episode.light_index(actor_id))
        return [self._episode.signals[index].id for index in group]

    def apply_batch(self, commands: Wire, tick: bool) -> Bare:
        """Carries out the commands in order, and returns a result for each. One that fails stops no other."""
        results = [enveloped(self._command, command) for [command] in commands]
        if tick:
            self._frames.step()
        return Bare(results)

    def _command(self, number: int, fields: Wire) -> int:
        """Carries out one command of a batch, and returns the id of the actor that it was about."""
        if number == _SPAWN_COMMAND:
            description, transform, parent, *_, follow_ups = fields
            actor = self._spawn(description, transform, structs.optional(parent))
            for [[follow_up, [_, *arguments]]] in follow_ups:
                enveloped(self._command, [follow_up, [actor.id, *arguments]])
            return actor.id
        if number not in self._commands:
            raise Refusal(f"the embedded server has no batch command {number}")
        self._commands[number](*fields)
        return int(fields[0])

    def _spawn(self, description: Wire, transform: Wire, parent: int | None) -> Actor:
        _, blueprint, attributes = description
        values = {str(name): str(value) for name, _, value in attributes}
        return self._episode.spawn(blueprint, values, structs.pose(transform), parent)
