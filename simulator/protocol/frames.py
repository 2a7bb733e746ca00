"""Steps the simulation and streams each frame, in the real server's order: collisions, then the state."""

from collections import deque

import msgpack

from simulator.protocol.state import StateEncoder
from simulator.protocol.streams import EPISODE_STREAM, Streams, message
from simulator.protocol.structs import Encoder
from simulator.world.catalogue import COLLISION_SENSOR
from simulator.world.contacts import Contact
from simulator.world.geometry import Pose
from simulator.world.simulation import Simulation

_COLLISION_TYPE = 0


class Frames:
    def __init__(self, simulation: Simulation, encoder: Encoder, streams: Streams, collision_delay: int) -> None:
        self._simulation = simulation
        self._encoder = encoder
        self._streams = streams
        self._collision_delay = collision_delay
        self._held: deque[tuple[int, int, bytes]] = deque()
        self._state = StateEncoder(simulation.episode, simulation.episode_id)

    def step(self) -> None:
        simulation = self._simulation
        if self._state.episode is not simulation.episode:
            self._state = StateEncoder(simulation.episode, simulation.episode_id)
        for contact in simulation.step():
            self._report(contact)
        while self._held and self._held[0][0] + self._collision_delay <= simulation.frame:
            self._streams.send(*self._held.popleft()[1:])
        state = self._message(self._encoder.dialect.episode_state_type, Pose(), self._state.encode(simulation.dt))
        self._streams.send(EPISODE_STREAM, state)

    def _report(self, contact: Contact) -> None:
        first, second, impulse = contact
        for sensor in self._simulation.episode.actors.values():
            if sensor.parent in (first, second) and sensor.blueprint.id == COLLISION_SENSOR:
                own, other, sign = (first, second, -1) if sensor.parent is first else (second, first, 1)
                event = [
                    self._encoder.actor(own),
                    self._encoder.actor(other),
                    [sign * part for part in impulse],
                ]
                data = self._message(_COLLISION_TYPE, sensor.pose, msgpack.packb(event))
                self._held.append((self._simulation.frame, sensor.id, data))

    def _message(self, sensor_type: int, pose: Pose, payload: bytes) -> bytes:
        return message(sensor_type, self._simulation.frame, self._simulation.episode.elapsed, pose, payload)
