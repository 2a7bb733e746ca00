"""Finds the last moment at which a student's mistake can still be mended.

It uses only the state of the world and the two drivers' controls, so that any agent can be the teacher.
"""

import copy
import math
from collections.abc import Iterator
from typing import Literal

import carla

from recorder import Control
from recorder.ticks import EgoState
from scenarios.stage.actors import ActorState
from scenarios.stage.driver import forward_speed
from scenarios.stage.lanes import Spot, turn_between
from scenarios.stage.stage import Stage

Danger = Literal["collision", "red light", "stop sign", "off the route"]

_REACTION_S = 0.5
"""A rescue is taken to begin this late. That covers the teacher's planning and the lag of the brakes."""
_BRAKING_MPS2 = 5.0
"""A rescue is taken to brake this hard. A car can do more, which is the teacher's margin."""
_MOST_ACCELERATION_MPS2 = 4.0
"""The ego is forecast to speed up at most this hard, since a measured acceleration may hold a jolt."""
_SETTING_OFF_MPS = 1.0
"""Below this speed, the ego's acceleration is taken from the throttle, and its course is taken to be straight."""
_FORECAST_STEP_S = 0.1
"""The poses of a forecast are this far apart in time."""
_FORECAST_STEPS = 25
"""A forecast has this many poses."""
_CLEARANCE_M = 0.2
"""Outlines that come closer than this in a forecast count as a collision."""
_SAME_LEVEL_M = 3.0
"""An actor that is further above or below the ego is on another road."""
_SAME_WAY_DEG = 30.0
"""A vehicle behind the ego follows it if their headings are within this angle."""

_OTHER_PEDAL = 0.2
"""Two drivers disagree if their pedals differ by more than this. The brake counts as a negative throttle."""
_OTHER_STEER = 0.1
"""Two drivers disagree if their steering differs by more than this."""

_STOOD_MPS = 0.1
"""The ego has stopped for a sign if it was slower than this."""
_AT_SIGN_M = 4.0
"""A stop counts for a sign if the ego's centre is this close to the middle of the sign's box."""
_PAST_STOP_M = 2.0
"""Once the ego's centre is this far past a stop line or a sign, it is too late to stop for it."""

_ASTRAY_DEG = 40.0
"""The ego is leaving the route if it heads away from it at more than this angle."""
_OWN_LANE_M = 1.5
"""Within this distance of the route, the ego is still in the route's lane."""
_ASTRAY_M = 5.0
"""The ego has left the route if it is further beside it than the next lane's far edge."""
_ROADSIDE_M = 0.5
"""The ego is leaving the road if its centre is about to be this far outside the nearest driving lane."""


def pedal(control: Control) -> float:
    """Returns the throttle less the brake. In reverse, the throttle counts as negative too."""
    if control.hand_brake:
        return -1.0
    return (-control.throttle if control.reverse else control.throttle) - control.brake


class Dangers:
    """Tells what a student's control is about to cause, unless the teacher steps in now."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._stops = stage.signals.stops_on(stage.route)
        """The lights and signs ahead, without the signs at which the ego has stopped."""

    def watch(self) -> None:
        """Forgets the lights and signs that are done with. It is called on every tick, since a stop may be short."""
        stage = self._stage
        self._stops = [stop for stop in self._stops if stop.distance > stage.progress - _PAST_STOP_M]
        if stage.ego.speed < _STOOD_MPS:
            self._stops = [stop for stop in self._stops if stop.light or stop.distance > stage.progress + _AT_SIGN_M]

    def find(self, ego: EgoState, student: Control, teacher: Control) -> Danger | None:
        """Returns the danger, or None. There is none while the teacher would do as the student does."""
        faster_by = pedal(student) - pedal(teacher)
        steers_otherwise = abs(student.steer - teacher.steer) > _OTHER_STEER
        if (steers_otherwise or abs(faster_by) > _OTHER_PEDAL) and self._is_about_to_collide(ego, student):
            return "collision"
        if faster_by > _OTHER_PEDAL and (missed := self._stop_about_to_be_missed()):
            return missed
        if steers_otherwise and self._is_leaving_the_route():
            return "off the route"
        return None

    def _is_about_to_collide(self, ego: EgoState, student: Control) -> bool:
        """Returns whether the ego hits somebody if it goes on, and would also if it braked any later than now."""
        going_on = list(self._poses(ego, student, brakes_after_s=math.inf))
        braking = list(self._poses(ego, student, brakes_after_s=_REACTION_S))
        others = filter(self._can_be_hit, self._stage.actor_cache.others())
        return any(self._meets(going_on, other) and self._meets(braking, other) for other in others)

    def _poses(self, ego: EgoState, student: Control, brakes_after_s: float) -> Iterator[Spot]:
        """Yields the ego's coming poses, on the arc that it is driving and with the acceleration that it has."""
        own = self._stage.ego
        spot = own.spot
        speed = own.speed
        if speed < _SETTING_OFF_MPS:
            direction = -1.0 if student.reverse else 1.0
            turn_deg_per_m = 0.0
            acceleration = _MOST_ACCELERATION_MPS2 * (student.throttle - student.brake)
        else:
            direction = math.copysign(1.0, forward_speed(own))
            turn_deg_per_m = ego.angular_velocity[2] / speed
            measured = (ego.acceleration[0] * own.vx + ego.acceleration[1] * own.vy) / speed
            acceleration = min(max(measured, -_BRAKING_MPS2), _MOST_ACCELERATION_MPS2)
        for step in range(_FORECAST_STEPS):
            change = acceleration if step * _FORECAST_STEP_S < brakes_after_s else -_BRAKING_MPS2
            speed = max(speed + change * _FORECAST_STEP_S, 0.0)
            metres = speed * _FORECAST_STEP_S
            spot = spot.turned(turn_deg_per_m * metres).moved(direction * metres)
            yield spot

    def _can_be_hit(self, other: ActorState) -> bool:
        """Returns False for flat things, for other roads, and for a follower, who has to look out for the ego."""
        own = self._stage.ego
        ahead, right = own.spot.offset_of(other.x, other.y)
        is_in_line = abs(right) < own.extent[1] and abs(turn_between(own.yaw, other.yaw)) < _SAME_WAY_DEG
        follows = ahead < 0 and is_in_line and forward_speed(own) > -_STOOD_MPS
        return other.is_solid and abs(other.z - own.z) < _SAME_LEVEL_M and not follows

    def _meets(self, poses: list[Spot], other: ActorState) -> bool:
        """Returns whether the ego, in one of those poses, touches an actor that keeps its velocity."""
        own = self._stage.ego
        reach_m = math.hypot(*own.extent[:2]) + math.hypot(*other.extent[:2]) + _CLEARANCE_M
        for step, spot in enumerate(poses, start=1):
            x = other.x + other.vx * step * _FORECAST_STEP_S
            y = other.y + other.vy * step * _FORECAST_STEP_S
            if math.hypot(x - spot.x, y - spot.y) < reach_m:
                own_then = copy.copy(own)
                own_then.x, own_then.y, own_then.yaw = spot.x, spot.y, spot.yaw
                other_then = copy.copy(other)
                other_then.x, other_then.y = x, y
                if own_then.clearance(other_then) < _CLEARANCE_M:
                    return True
        return False

    def _stop_about_to_be_missed(self) -> Danger | None:
        """Returns the kind of stop for which a rescue has only just enough room left, or None."""
        stage = self._stage
        speed = stage.ego.speed
        stops_at = stage.progress + speed * _REACTION_S + speed**2 / (2 * _BRAKING_MPS2)
        for stop in self._stops:
            if stop.light is None and stops_at > stop.distance:
                return "stop sign"
            if stop.light and stage.signals.must_stop(stop.light) and stops_at + stage.ego.extent[0] > stop.distance:
                return "red light"
        return None

    def _is_leaving_the_route(self) -> bool:
        """Returns whether the ego is about to take another way, or to leave the road for scenery that has no box."""
        stage = self._stage
        own = stage.ego
        soon = own.spot.moved(forward_speed(own) * _REACTION_S)
        along, aside = stage.route.locate(soon.x, soon.y, stage.progress)
        _, aside_now = stage.route.locate(own.x, own.y, stage.progress)
        if abs(aside) < max(_OWN_LANE_M, abs(aside_now)):
            return False
        lane = Spot.of(stage.road_map.get_waypoint(carla.Location(soon.x, soon.y, soon.z)))
        is_off_road = abs(lane.offset_of(soon.x, soon.y)[1]) > lane.width / 2 + _ROADSIDE_M
        return is_off_road or abs(aside) > _ASTRAY_M or abs(turn_between(stage.route.yaw(along), own.yaw)) > _ASTRAY_DEG
