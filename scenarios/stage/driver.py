"""Drives our vehicles along their paths, and finds what each of them has in its way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import carla
import numpy as np

from scenarios.controllers import SpeedController, SteeringController, lookahead
from scenarios.stage.actor_manager import BRAKE_LAMPS, ActorManager
from scenarios.stage.actors import ActorState
from scenarios.stage.lane_path import SIGHT_SAMPLES, LanePath
from scenarios.stage.lanes import STEP_M
from scenarios.stage.signals import Signals, Stop

_BRAKING_MPS2 = 4.0
"""A driver counts on this deceleration when it closes up to the actor ahead."""
_HARDEST_STOP_MPS2 = 5.5
"""A driver that would have to brake harder to stop for a light drives on."""
_STANDING_GAP_M = 4.0
"""A driver stops this far behind the actor ahead."""
_HEADWAY_S = 0.7
"""A moving driver also keeps the distance that it covers in this time."""
_ONCOMING_S = 3.0
"""A driver leaves room for an actor that comes towards it to go on for this long."""
_PEDAL_LAG_S = 0.4
"""A driver allows this long for its brake to take effect."""
_AT_SIGN_M = 2.0
"""A halt this close to where a driver should stop counts as a halt there."""
_SIGN_BEYOND_HOLD_M = 3.5
"""A driver that waits for its turn has also stopped for a sign that lies this much further on."""
_MPS_PER_GEAR = 5.0
"""A vehicle starts one gear higher for each step of this speed. The automatic gearbox carries on from there."""
_HIGHEST_GEAR = 4
"""A vehicle starts in no higher gear, since not every vehicle has a fifth."""
_PLANNED_BRAKING_SHARE = 0.75
"""A stop at a fixed place is planned with this share of `_BRAKING_MPS2`."""
_SHORT_OF_SIGN_M = 0.5
"""A vehicle's centre stops this far before the middle of a stop sign's box."""
_SHORT_OF_LINE_M = 0.7
"""A vehicle's nose stops this far before a light's stop line."""
_OVERRUN_M = 2.5
"""A driver that is further past its stopping place leaves that light or sign behind."""
_STOPPED_MPS = 0.1
"""A slower vehicle has stopped for a sign."""
_ARRIVED_M = 2.0
"""A driver this close to the end of its path has arrived."""
_BRAKE_LAMPS_ABOVE = 0.1
"""The brake lamps are on while the brake control exceeds this."""
_PASSING_MARGIN_M = 0.25
"""An actor is in a driver's way if the vehicle would pass it with less room than this."""
_SAME_LEVEL_M = 3.0
"""An actor that is further above or below a driver's path is not in its way."""


def forward_speed(actor: ActorState) -> float:
    """Returns the vehicle's speed, which is negative while it moves backwards."""
    yaw = math.radians(actor.yaw)
    return math.copysign(actor.speed, actor.vx * math.cos(yaw) + actor.vy * math.sin(yaw))


class Lead(NamedTuple):
    """A lead is the first actor in a driver's way."""

    gap: float
    """This many metres lie between the driver's nose and the actor's outline."""
    speed: float
    """The actor moves along the driver's path at this speed, in m/s. It is negative if the actor is oncoming."""


@dataclass(eq=False)
class Driver:
    """A driver steers one vehicle along a path, and slows for bends, signals and whatever is in its way."""

    actor: ActorState
    path: LanePath
    speed: float
    """The driver holds this speed where nothing is in the way, in m/s."""
    careful: bool = True
    """A careful driver brakes for whatever is in its way."""
    forced: bool = False
    """A forced vehicle has `speed` at once and keeps it through bends, whatever its engine and tyres could do."""
    stops: list[Stop] = field(default_factory=list)
    """The driver will obey these lights and signs, which are still ahead."""
    hold_at: float | None = None
    """The vehicle's nose must not pass this distance along the path for now."""
    distance: float = 0.0
    """The vehicle's centre is at this distance along the path."""
    lead: Lead | None = None
    _speed_control: SpeedController = field(default_factory=SpeedController)
    _imposed: float | None = None
    _in_gear: bool = False

    def __post_init__(self) -> None:
        self._steering = SteeringController(self.actor.extent[0])

    @property
    def arrived(self) -> bool:
        return self.distance >= self.path.length - _ARRIVED_M

    def act(self, actor_manager: ActorManager, signals: Signals) -> None:
        """Queues this tick's control and brake lamps for the vehicle."""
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
        if self.forced and wanted:
            throttle = brake = 0.0
        else:
            throttle, brake = self._speed_control.step(speed, wanted)
        target = self.path.at(self.distance + lookahead(actor.speed))
        steer = self._steering.towards(target, actor.x, actor.y, actor.yaw)
        control = carla.VehicleControl(throttle, steer, brake)
        if not self.forced and not self._in_gear:
            # Left alone, a vehicle would coast in neutral for a while, and then drag in first gear.
            control.manual_gear_shift = True
            control.gear = min(1 + int(actor.speed / _MPS_PER_GEAR), _HIGHEST_GEAR)
        self._in_gear = not self.forced
        actor_manager.control(actor, control)
        actor_manager.set_lamps(actor, BRAKE_LAMPS, brake > _BRAKE_LAMPS_ABOVE)

    def waits_at_signal(self, signals: Signals, before: float) -> bool:
        """Returns whether a stop sign, or a red or yellow light, lies before that distance along the path."""
        return any(
            stop.distance < before and (stop.light is None or signals.must_stop(stop.light)) for stop in self.stops
        )

    def _signal_speed(self, signals: Signals) -> float:
        """Returns the highest speed that the next light or sign allows, and drops it from `stops` once it is done."""
        if not self.stops:
            return math.inf
        stop = self.stops[0]
        actor = self.actor
        room = (
            stop.distance
            - self.distance
            - (_SHORT_OF_SIGN_M if stop.light is None else actor.extent[0] + _SHORT_OF_LINE_M)
        )
        # A sign can lie just beyond the place at which the driver has to wait for its turn. A stop there counts.
        held = self.hold_at is not None and self.hold_at - self.distance - actor.extent[0] < _AT_SIGN_M
        at_sign = room < _AT_SIGN_M + (actor.extent[0] + _SIGN_BEYOND_HOLD_M if held else 0.0)
        if room < -_OVERRUN_M or (stop.light is None and at_sign and actor.speed < _STOPPED_MPS):
            self.stops = self.stops[1:]
        elif stop.light is None or (
            signals.must_stop(stop.light)
            and (self.forced or actor.speed**2 < 2 * _HARDEST_STOP_MPS2 * (room + _OVERRUN_M))
        ):
            return self._stopping_within(room)
        return math.inf

    def _stopping_within(self, room: float) -> float:
        """Returns the highest speed from which the vehicle can stop in `room` metres."""
        return math.sqrt(2 * _PLANNED_BRAKING_SHARE * _BRAKING_MPS2 * max(room - _PEDAL_LAG_S * self.actor.speed, 0.0))

    def _impose(self, speed: float | None) -> None:
        """Gives the vehicle a constant velocity, or takes it away if the speed is None.

        CARLA has no batch command for this, so it is sent only when it changes.
        """
        if speed is None and self._imposed is not None:
            self.actor.carla_actor.disable_constant_velocity()
        elif speed is not None and speed != self._imposed:
            self.actor.carla_actor.enable_constant_velocity(carla.Vector3D(speed, 0, 0))
        self._imposed = speed


def find_leads(drivers: Sequence[Driver], actors: Sequence[ActorState]) -> None:
    """Sets each driver's `lead` to the first of the actors that is in its way, or to None.

    All the drivers are worked out together, since that is many times quicker.
    """
    if not drivers:
        return
    firsts = [min(max(int(d.distance / STEP_M) + 1, 0), len(d.path.samples) - SIGHT_SAMPLES) for d in drivers]
    # The drivers' samples follow each other in one array, since numpy is quickest along few, long axes.
    ahead = [d.path.samples[first : first + SIGHT_SAMPLES] for d, first in zip(drivers, firsts, strict=True)]
    ahead_x, ahead_y, ahead_z = np.concatenate(ahead).T.copy()
    x, y, z, yaw, length, width = np.array([(t.x, t.y, t.z, t.yaw, t.extent[0], t.extent[1]) for t in actors]).T
    dx, dy = ahead_x - x[:, None], ahead_y - y[:, None]
    # Few samples are anywhere near an actor, so the exact test is for those alone.
    near = dx * dx + dy * dy < (length + width + 2.0)[:, None] ** 2
    # `what` indexes the actors, `where` the samples, and `who` the drivers.
    pairs = near.ravel().nonzero()[0]
    what, where = np.divmod(pairs, len(ahead_x))
    who = where // SIGHT_SAMPLES
    dx, dy = dx.take(pairs), dy.take(pairs)
    heading = np.radians(yaw)
    cos, sin = np.cos(heading)[what], np.sin(heading)[what]
    room = np.array([driver.actor.extent[1] + _PASSING_MARGIN_M for driver in drivers])[who]
    blocked = (
        (np.abs(dx * cos + dy * sin) < length[what] + room)
        & (np.abs(dy * cos - dx * sin) < width[what] + room)
        & (np.abs(ahead_z[where] - z[what]) < _SAME_LEVEL_M)
    )
    for driver in drivers:
        driver.lead = None
    for sample, other in sorted(zip(where[blocked].tolist(), what[blocked].tolist(), strict=True)):
        index, step = divmod(sample, SIGHT_SAMPLES)
        driver = drivers[index]
        if driver.lead is None and actors[other] is not driver.actor:
            driver.lead = _lead(driver, actors[other], STEP_M * (firsts[index] + step))


def _lead(driver: Driver, other: ActorState, near: float) -> Lead | None:
    """Returns the gap to an actor on the driver's path and its speed, or None if it is behind the driver."""
    distance, _ = driver.path.locate(other.x, other.y, near)
    if distance < driver.distance:
        return None
    yaw = driver.path.yaw(distance)
    gap = distance - other.reach(yaw) - driver.distance - driver.actor.extent[0]
    return Lead(gap, other.vx * math.cos(math.radians(yaw)) + other.vy * math.sin(math.radians(yaw)))
