"""Steps the simulation and streams each frame, in the real server's order: collisions, the state, other sensors."""

import time
from collections import deque

import msgpack

from simulator.protocol.outbox import Outbox
from simulator.protocol.readings import TYPE_IDS, reading
from simulator.protocol.state import StateEncoder
from simulator.protocol.streams import EPISODE_STREAM, Message, message
from simulator.protocol.structs import Encoder
from simulator.world.actors import Sensor
from simulator.world.camera import Cameras
from simulator.world.catalogue import COLLISION_SENSOR
from simulator.world.contacts import BodyContact
from simulator.world.geometry import Pose
from simulator.world.simulation import Simulation

_COLLISION_TYPE = 0
_QUIET_AFTER_LOAD_S = 0.2
"""Client 0.9.16 tears its episode down when a load is answered, and crashes if a state arrives meanwhile."""


class Frames:
    def __init__(self, simulation: Simulation, encoder: Encoder, outbox: Outbox, collision_delay: int) -> None:
        self._simulation = simulation
        self._encoder = encoder
        self.outbox = outbox
        self._collision_delay = collision_delay
        self._held: deque[tuple[int, int, Message]] = deque()
        self.begin_episode()

    def begin_episode(self) -> None:
        self._state = StateEncoder(self._simulation.episode, self._simulation.episode_id)
        self.outbox.begin_episode()
        self._quiet_until = time.monotonic() + _QUIET_AFTER_LOAD_S

    def step_if_free_running(self) -> None:
        if not self._simulation.settings.synchronous_mode and time.monotonic() > self._quiet_until:
            self.step()

    def step(self) -> None:
        simulation, dialect = self._simulation, self._encoder.dialect
        for contact in simulation.step():
            self._report(contact)
        messages = []
        while self._held and self._held[0][0] + self._collision_delay <= simulation.frame:
            messages.append(self._held.popleft()[1:])
        state = self._state.encode(simulation.dt)
        self.outbox.post([*messages, (EPISODE_STREAM, self._message(dialect.episode_state_type, Pose(), state))])
        cameras = Cameras(simulation.episode, dialect.instance_id_factor)
        for sensor in simulation.episode.actors.values():
            if isinstance(sensor, Sensor) and sensor.blueprint.id in TYPE_IDS and self.outbox.is_heard(sensor.id):
                payload = reading(sensor, simulation, dialect, cameras)
                self.outbox.post([(sensor.id, self._message(TYPE_IDS[sensor.blueprint.id], sensor.pose, payload))])

    def _report(self, contact: BodyContact) -> None:
        first, second, impulse = contact
        for sensor in self._simulation.episode.actors.values():
            if sensor.parent in (first, second) and sensor.blueprint.id == COLLISION_SENSOR:
                own, other, sign = (first, second, -1) if sensor.parent is first else (second, first, 1)
                event = [self._encoder.actor(own), self._encoder.actor(other), [sign * part for part in impulse]]
                data = self._message(_COLLISION_TYPE, sensor.pose, msgpack.packb(event))
                self._held.append((self._simulation.frame, sensor.id, data))

    def _message(self, sensor_type: int, pose: Pose, payload: bytes | memoryview) -> Message:
        return message(sensor_type, self._simulation.frame, self._simulation.episode.elapsed, pose, payload)
