"""Steps the simulation and streams each frame, in the real server's order: collisions, then the state."""

import time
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
_QUIET_AFTER_LOAD_S = 0.2
"""Client 0.9.16 tears its episode down when a load is answered, and crashes if a state arrives meanwhile."""


class Frames:
    def __init__(self, simulation: Simulation, encoder: Encoder, streams: Streams, collision_delay: int) -> None:
        self._simulation = simulation
        self._encoder = encoder
        self._streams = streams
        self._collision_delay = collision_delay
        self._held: deque[tuple[int, int, bytes]] = deque()
        self.begin_episode()

    def begin_episode(self) -> None:
        self._state = StateEncoder(self._simulation.episode, self._simulation.episode_id)
        self._streams.begin_episode()
        self._quiet_until = time.monotonic() + _QUIET_AFTER_LOAD_S

    def step_if_free_running(self) -> None:
        if not self._simulation.settings.synchronous_mode and time.monotonic() > self._quiet_until:
            self.step()

    def step(self) -> None:
        simulation = self._simulation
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
                event = [self._encoder.actor(own), self._encoder.actor(other), [sign * part for part in impulse]]
                data = self._message(_COLLISION_TYPE, sensor.pose, msgpack.packb(event))
                self._held.append((self._simulation.frame, sensor.id, data))

    def _message(self, sensor_type: int, pose: Pose, payload: bytes) -> bytes:
        return message(sensor_type, self._simulation.frame, self._simulation.episode.elapsed, pose, payload)
