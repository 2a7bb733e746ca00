"""Drives one of our vehicles along its course."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import carla

from scenarios.pilot import Pedals, Wheel, lookahead
from scenarios.stage.cast import BRAKE_LAMPS, Cast
from scenarios.stage.course import Course
from scenarios.stage.scene import Thing
from scenarios.stage.signals import Signals, Stop

_BRAKING_MPS2 = 4.0
_HARDEST_STOP_MPS2 = 5.5
_STANDING_GAP_M = 4.0
_HEADWAY_S = 0.7
_ONCOMING_S = 3.0
"""It leaves room for something that comes towards it to go on for this long."""
_PEDAL_LAG_S = 0.4


class Lead(NamedTuple):
    """The first thing in a driver's way."""

    gap: float
    speed: float
    """Along the course."""


@dataclass(eq=False)
class Driver:
    thing: Thing
    course: Course
    speed: float
    """The speed to hold where nothing is in the way, m/s."""
    careful: bool = True
    """Brakes for whatever is in its way."""
    forced: bool = False
    """Has `speed` at once and keeps it through bends, whatever its engine and tyres could do."""
    stops: list[Stop] = field(default_factory=list)
    """The lights and signs still ahead that it will obey."""
    hold_at: float | None = None
    """A point on the course that its nose must not pass for now."""
    distance: float = 0.0
    lead: Lead | None = None
    _pedals: Pedals = field(default_factory=Pedals)
    _imposed: float | None = None

    def __post_init__(self) -> None:
        self._wheel = Wheel(self.thing.extent[0])

    @property
    def arrived(self) -> bool:
        return self.distance >= self.course.length - 2.0

    def act(self, cast: Cast, signals: Signals) -> None:
        thing = self.thing
        wanted = min(self.speed, self._signal_speed(signals))
        if self.hold_at is not None:
            wanted = min(wanted, self._stopping_within(self.hold_at - self.distance - thing.extent[0]))
        if not self.forced:
            wanted = min(wanted, self.course.bend_speeds[self.course.index(self.distance)])
        if self.careful and self.lead:
            room = self.lead.gap - _STANDING_GAP_M - _HEADWAY_S * thing.speed
            room -= _ONCOMING_S * max(-self.lead.speed, 0.0)
            wanted = min(wanted, math.sqrt(max(max(self.lead.speed, 0.0) ** 2 + 2 * _BRAKING_MPS2 * room, 0.0)))
        self._impose(wanted if self.forced else None)
        throttle, brake = (0.0, 0.0) if self.forced and wanted else self._pedals.step(thing.speed, wanted)
        target = self.course.at(self.distance + lookahead(thing.speed))
        steer = self._wheel.towards(target, thing.x, thing.y, thing.yaw)
        cast.control(thing, carla.VehicleControl(throttle, steer, brake))
        cast.set_lamps(thing, BRAKE_LAMPS, brake > 0.1)

    def waits_at_signal(self, signals: Signals, before: float) -> bool:
        return any(
            stop.distance < before and (stop.light is None or signals.must_stop(stop.light)) for stop in self.stops
        )

    def _signal_speed(self, signals: Signals) -> float:
        if not self.stops:
            return math.inf
        stop, thing = self.stops[0], self.thing
        room = stop.distance - self.distance - (0.5 if stop.light is None else thing.extent[0] + 0.7)
        if room < -2.5 or (stop.light is None and room < 2.0 and thing.speed < 0.1):
            self.stops = self.stops[1:]
        elif stop.light is None or (
            signals.must_stop(stop.light) and (self.forced or thing.speed**2 < 2 * _HARDEST_STOP_MPS2 * (room + 2.5))
        ):
            return self._stopping_within(room)
        return math.inf

    def _stopping_within(self, room: float) -> float:
        return math.sqrt(2 * 0.75 * _BRAKING_MPS2 * max(room - _PEDAL_LAG_S * self.thing.speed, 0.0))

    def _impose(self, speed: float | None) -> None:
        """CARLA has no batch command for this, so it is sent only when it changes."""
        if speed is None and self._imposed is not None:
            self.thing.actor.disable_constant_velocity()
        elif speed is not None and speed != self._imposed:
            self.thing.actor.enable_constant_velocity(carla.Vector3D(speed, 0, 0))
        self._imposed = speed
