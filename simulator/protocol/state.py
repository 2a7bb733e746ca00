"""The episode state: the one message per frame from which a client reads every actor."""

import struct
import time

import numpy as np

from simulator.world.actors import Actor, Vehicle, Walker
from simulator.world.episode import LoadedWorld

_PREFIX = struct.Struct("<Qdf12xI")
_MAP_CHANGED, _LAMPS_CHANGED = 1, 2
_ACTIVE = 1
_COMMON = struct.Struct("<IB6f3f3f3f")
_VEHICLE = struct.Struct("<3f3BifBBIB24x")
_WALKER = struct.Struct("<4fB37x")
_OTHER = bytes(54)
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


class StateEncoder:
    """For one episode. Lights and signs never move, so their records are packed once and then patched."""

    def __init__(self, episode: LoadedWorld, episode_id: int) -> None:
        self._episode = episode
        self._episode_id = episode_id
        self._flags = _MAP_CHANGED
        self._signals = np.zeros(len(episode.signals), _SIGNAL)
        self._signals["common"] = [_common(actor) for actor in episode.signals]
        self._signals["signal_id"] = [signal.id.encode()[:31] for signal in episode.town.signals.all]
        self._lights = self._signals[: len(episode.town.signals.lights)]
        self._lights["pole_index"] = episode.lights.pole_indices

    def encode(self, dt: float) -> bytes:
        lights = self._episode.lights
        self._lights["durations"] = lights.durations()
        self._lights["elapsed"] = lights.elapsed()
        self._lights["frozen"] = lights.frozen
        self._lights["state"] = lights.states
        if self._episode.street_lamps.has_news:
            self._flags |= _LAMPS_CHANGED
            self._episode.street_lamps.has_news = False
        parts = [_PREFIX.pack(self._episode_id, time.monotonic(), dt, self._flags), self._signals.tobytes()]
        self._flags = 0
        for actor in self._episode.actors.values():
            parts += _common(actor), self._particular(actor)
        return b"".join(parts)

    def _particular(self, actor: Actor) -> bytes:
        if isinstance(actor, Vehicle):
            light_id = 0 if actor.light is None else self._episode.signals[actor.light].id
            seen = self._episode.light_seen_by(actor)
            return _VEHICLE.pack(*actor.control, actor.speed_limit, seen, bool(light_id), light_id, 0)
        if isinstance(actor, Walker):
            return _WALKER.pack(*actor.control.direction, actor.control.speed, actor.control.jump)
        return _OTHER


def _common(actor: Actor) -> bytes:
    return _COMMON.pack(actor.id, _ACTIVE, *actor.pose, *actor.velocity, 0, 0, actor.yaw_rate, *actor.acceleration)
