"""Drives one of our vehicles along its path."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import carla

from scenarios.controllers import SpeedController, SteeringController, lookahead
from scenarios.stage.actor_manager import BRAKE_LAMPS, ActorManager
from scenarios.stage.actors import ActorState
from scenarios.stage.lane_path import LanePath
from scenarios.stage.signals import Signals, Stop

_BRAKING_MPS2 = 4.0
_HARDEST_STOP_MPS2 = 5.5
_STANDING_GAP_M = 4.0
_HEADWAY_S = 0.7
_ONCOMING_S = 3.0
"""A driver leaves room for an actor that comes towards it to go on for this long."""
_PEDAL_LAG_S = 0.4
_AT_SIGN_M, _SIGN_BEYOND_HOLD_M = 2.0, 3.5
_MPS_PER_GEAR, _HIGHEST_GEAR = 5.0, 4
"""A guess at a suitable gear, from which the automatic gearbox carries on. Not every vehicle has a fifth."""


def forward_speed(actor: ActorState) -> float:
    """The vehicle's speed, negative while it moves backwards."""
    yaw = math.radians(actor.yaw)
    return math.copysign(actor.speed, actor.vx * math.cos(yaw) + actor.vy * math.sin(yaw))


class Lead(NamedTuple):
    """The first actor in a driver's way."""

    gap: float
    speed: float
    """The component of its speed along the driver's path."""


@dataclass(eq=False)
class Driver:
    actor: ActorState
    path: LanePath
    speed: float
    """The speed to hold where nothing is in the way, m/s."""
    careful: bool = True
    """Whether the driver brakes for whatever is in its way."""
    forced: bool = False
    """Has `speed` at once and keeps it through bends, whatever its engine and tyres could do."""
    stops: list[Stop] = field(default_factory=list)
    """The lights and signs still ahead that it will obey."""
    hold_at: float | None = None
    """A point on the path that its nose must not pass for now."""
    distance: float = 0.0
    lead: Lead | None = None
    _speed_control: SpeedController = field(default_factory=SpeedController)
    _imposed: float | None = None
    _in_gear: bool = False

    def __post_init__(self) -> None:
        self._steering = SteeringController(self.actor.extent[0])

    @property
    def arrived(self) -> bool:
        return self.distance >= self.path.length - 2.0

    def act(self, actor_manager: ActorManager, signals: Signals) -> None:
        actor = self.actor
        wanted = min(self.speed, self._signal_speed(signals))
        if self.hold_at is not None:
            wanted = min(wanted, self._stopping_within(self.hold_at - self.distance - actor.extent[0]))
        if not self.forced:
            wanted = min(wanted, self.path.bend_speeds[self.path.index(self.distance)])
        if self.careful and self.lead:
            room = self.lead.gap - _STANDING_GAP_M - _HEADWAY_S * actor.speed
            room -= _ONCOMING_S * max(-self.lead.speed, 0.0)
            wanted = min(wanted, math.sqrt(max(max(self.lead.speed, 0.0) ** 2 + 2 * _BRAKING_MPS2 * room, 0.0)))
        self._impose(wanted if self.forced else None)
        speed = forward_speed(actor)
        throttle, brake = (0.0, 0.0) if self.forced and wanted else self._speed_control.step(speed, wanted)
        target = self.path.at(self.distance + lookahead(actor.speed))
        steer = self._steering.towards(target, actor.x, actor.y, actor.yaw)
        control = carla.VehicleControl(throttle, steer, brake)
        if not self.forced and not self._in_gear:
            # Left alone, a vehicle would coast in neutral for a while, and then drag in first gear.
            control.manual_gear_shift, control.gear = True, min(1 + int(actor.speed / _MPS_PER_GEAR), _HIGHEST_GEAR)
        self._in_gear = not self.forced
        actor_manager.control(actor, control)
        actor_manager.set_lamps(actor, BRAKE_LAMPS, brake > 0.1)

    def waits_at_signal(self, signals: Signals, before: float) -> bool:
        return any(
            stop.distance < before and (stop.light is None or signals.must_stop(stop.light)) for stop in self.stops
        )

    def _signal_speed(self, signals: Signals) -> float:
        if not self.stops:
            return math.inf
        stop, actor = self.stops[0], self.actor
        room = stop.distance - self.distance - (0.5 if stop.light is None else actor.extent[0] + 0.7)
        # A sign can lie just beyond the place at which the driver has to wait for its turn. A stop there counts.
        held = self.hold_at is not None and self.hold_at - self.distance - actor.extent[0] < _AT_SIGN_M
        at_sign = room < _AT_SIGN_M + (actor.extent[0] + _SIGN_BEYOND_HOLD_M if held else 0.0)
        if room < -2.5 or (stop.light is None and at_sign and actor.speed < 0.1):
            self.stops = self.stops[1:]
        elif stop.light is None or (
            signals.must_stop(stop.light) and (self.forced or actor.speed**2 < 2 * _HARDEST_STOP_MPS2 * (room + 2.5))
        ):
            return self._stopping_within(room)
        return math.inf

    def _stopping_within(self, room: float) -> float:
        return math.sqrt(2 * 0.75 * _BRAKING_MPS2 * max(room - _PEDAL_LAG_S * self.actor.speed, 0.0))

    def _impose(self, speed: float | None) -> None:
        """CARLA has no batch command for this, so it is sent only when it changes."""
        if speed is None and self._imposed is not None:
            self.actor.carla_actor.disable_constant_velocity()
        elif speed is not None and speed != self._imposed:
            self.actor.carla_actor.enable_constant_velocity(carla.Vector3D(speed, 0, 0))
        self._imposed = speed
