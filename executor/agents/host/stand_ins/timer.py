"""`GameTime`: simulated seconds since the agent's first tick began."""

from __future__ import annotations

import datetime

import carla
from _tachograph_executor.agents.host.not_supplied import StandIn


class GameTime(metaclass=StandIn):  # type: ignore[metaclass]
    """The simulated clock that agents read. The host advances it on each tick."""

    _time = 0.0
    _carla_time = 0.0
    _frame = 0
    _wall_clock = datetime.datetime.now()

    @classmethod
    def restart(cls) -> None:
        cls._time = 0.0
        cls._carla_time = 0.0
        cls._frame = 0

    @classmethod
    def on_carla_tick(cls, timestamp: carla.Timestamp) -> None:
        cls._time += timestamp.delta_seconds * (timestamp.frame - cls._frame if cls._frame else 1)
        cls._frame = timestamp.frame
        cls._carla_time = timestamp.elapsed_seconds
        cls._wall_clock = datetime.datetime.now()

    @classmethod
    def get_time(cls) -> float:
        return cls._time

    @classmethod
    def get_carla_time(cls) -> float:
        return cls._carla_time

    @classmethod
    def get_frame(cls) -> int:
        return cls._frame

    @classmethod
    def get_wallclocktime(cls) -> datetime.datetime:
        return cls._wall_clock
