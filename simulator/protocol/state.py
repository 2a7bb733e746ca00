"""Encodes the episode state: the one message per frame from which a client reads every actor."""

import struct
import time

import numpy as np

from simulator.world.actors import Actor, Vehicle, Walker
from simulator.world.episode import LoadedWorld

_PREFIX = struct.Struct("<Qdf12xI")
"""The message begins with the episode's id, the wall time, the length of the step and the flags."""
_MAP_CHANGED_FLAG = 1
"""This flag tells a client that a town has been loaded."""
_LAMPS_CHANGED_FLAG = 2
"""This flag tells a client to ask for the street lamps again."""
_ACTIVE = 1
"""An actor in this state is not dormant, and here none ever is."""
_COMMON = struct.Struct("<IB6f3f3f3f")
"""Every actor's record begins with its id, state, pose, velocity, angular velocity and acceleration."""
_VEHICLE = struct.Struct("<3f3BifBBIB24x")
"""A vehicle's record goes on with its control, its speed limit and its traffic light."""
_WALKER = struct.Struct("<4fB37x")
"""A walker's record goes on with its control."""
_OTHER = bytes(54)
"""Any other actor's record is padded to the same length."""
_SIGNAL = np.dtype(
    [
        ("common", f"V{_COMMON.size}"),
        ("signal_id", "S32"),
        ("durations", "<f4", 3),
        ("elapsed", "<f4"),
        ("pole_index", "<u4"),
        ("frozen", "u1"),
        ("state", "u1"),
    ]
)
"""The whole record of a light or a sign has this layout."""


class StateEncoder:
    """Encodes the state of one loaded world. Lights and signs never move, so their records are only patched."""

    def __init__(self, episode: LoadedWorld, episode_id: int) -> None:
        self._episode = episode
        self._episode_id = episode_id
        self._flags = _MAP_CHANGED_FLAG
        self._signals = np.zeros(len(episode.signals), _SIGNAL)
        self._signals["common"] = [_common(actor) for actor in episode.signals]
        self._signals["signal_id"] = [signal.id.encode()[:31] for signal in episode.town.signals.all]
        self._signal_bytes = self._signals.view(np.uint8).data
        self._lights = self._signals[: len(episode.town.signals.lights)]
        self._lights["pole_index"] = episode.lights.pole_indices

    def encode(self, dt: float) -> list[bytes | memoryview]:
        """Returns the parts of the current frame's payload, and clears the flags that it carries.

        The parts hold only until the next call.
        """
        lights = self._episode.lights
        if lights.has_new_durations:
            self._lights["durations"] = lights.durations()
            lights.has_new_durations = False
        self._lights["elapsed"] = lights.elapsed()
        self._lights["frozen"] = lights.frozen
        self._lights["state"] = lights.states
        if self._episode.street_lamps.has_news:
            self._flags |= _LAMPS_CHANGED_FLAG
            self._episode.street_lamps.has_news = False
        prefix = _PREFIX.pack(self._episode_id, time.monotonic(), dt, self._flags)
        parts: list[bytes | memoryview] = [prefix, self._signal_bytes]
        self._flags = 0
        for actor in self._episode.actors.values():
            parts += _common(actor), self._particular(actor)
        return parts

    def _particular(self, actor: Actor) -> bytes:
        """Returns the part of an actor's record that depends on its kind."""
        if isinstance(actor, Vehicle):
            light_id = 0 if actor.light is None else self._episode.signals[actor.light].id
            seen = self._episode.light_seen_by(actor)
            return _VEHICLE.pack(*actor.control, actor.speed_limit, seen, bool(light_id), light_id, 0)
        if isinstance(actor, Walker):
            return _WALKER.pack(*actor.control.direction, actor.control.speed, actor.control.jump)
        return _OTHER


def _common(actor: Actor) -> bytes:
    """Returns the part of an actor's record that all kinds share."""
    return _COMMON.pack(actor.id, _ACTIVE, *actor.pose, *actor.velocity, 0, 0, actor.yaw_rate, *actor.acceleration)
