"""Nudges a recorded control, so that a car that has drifted from the recorded path returns to it.

CARLA does not repeat a drive exactly, and it cannot restore a car's wheels and gears, so the car is never put in place.
"""

import math
from typing import NamedTuple

from recorder import Control
from recorder.ticks import EgoState

MOST_PEDAL = 0.25
"""A pedal is moved by no more than this from where it was recorded."""
MOST_STEER = 0.1
"""The steering is moved by no more than this from where it was recorded."""

_IGNORED_M = 0.01
"""An offset up to this size is left alone, so that a server that repeats gets exactly the recorded controls."""
_IGNORED_MPS = 0.01
"""A difference in speed up to this size is left alone."""
_IGNORED_RAD = 0.001
"""A difference in heading up to this size is left alone."""
_PEDAL_PER_M = 0.5
_PEDAL_PER_MPS = 0.5
_STEER_PER_M = 0.15
_STEER_PER_RAD = 0.8
_FULL_STEERING_UP_TO_MPS = 6.0
"""A faster car is steered back more gently, in proportion to its speed."""
_STANDING_MPS = 0.05
"""While the recorded car is slower than this, the pedals stay as recorded, so that the car does not creep."""


class Motion(NamedTuple):
    """This says where a car is on one tick, and how fast it moves along its heading."""

    x: float
    y: float
    yaw_deg: float
    forward_mps: float

    @classmethod
    def of(cls, ego: EgoState) -> "Motion":
        yaw_deg = ego.rotation[1]
        yaw = math.radians(yaw_deg)
        return cls(*ego.location[:2], yaw_deg, ego.velocity[0] * math.cos(yaw) + ego.velocity[1] * math.sin(yaw))

    def distance(self, other: "Motion") -> float:
        return math.hypot(self.x - other.x, self.y - other.y)


def corrected(control: Control, recorded: Motion, now: Motion) -> Control:
    """Returns the recorded control, changed a little if the car is not where and as fast as it was in the recording."""
    yaw = math.radians(recorded.yaw_deg)
    dx = recorded.x - now.x
    dy = recorded.y - now.y
    behind_m = _beyond(dx * math.cos(yaw) + dy * math.sin(yaw), _IGNORED_M)
    left_m = _beyond(dy * math.cos(yaw) - dx * math.sin(yaw), _IGNORED_M)
    slower_mps = _beyond(recorded.forward_mps - now.forward_mps, _IGNORED_MPS)
    turn_rad = _beyond(math.remainder(yaw - math.radians(now.yaw_deg), math.tau), _IGNORED_RAD)

    direction = -1 if control.reverse else 1
    push = direction * _within(_PEDAL_PER_M * behind_m + _PEDAL_PER_MPS * slower_mps, MOST_PEDAL)
    if push and abs(recorded.forward_mps) >= _STANDING_MPS:
        control = _pushed(control.clamped(), push)
    gentleness = _FULL_STEERING_UP_TO_MPS / max(abs(now.forward_mps), _FULL_STEERING_UP_TO_MPS)
    steer = _within(
        gentleness * (gentleness * _STEER_PER_M * left_m + direction * _STEER_PER_RAD * turn_rad), MOST_STEER
    )
    if steer:
        control = control.model_copy(update={"steer": control.clamped().steer + steer}).clamped()
    return control


def _pushed(control: Control, push: float) -> Control:
    """Returns the control with more drive, or with less if `push` is negative. The opposing pedal is released first."""
    if push > 0:
        released = min(control.brake, push)
        pedals = {"brake": control.brake - released, "throttle": control.throttle + push - released}
    else:
        released = min(control.throttle, -push)
        pedals = {"throttle": control.throttle - released, "brake": control.brake - push - released}
    return control.model_copy(update=pedals).clamped()


def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def _beyond(value: float, margin: float) -> float:
    """Returns the part of the value that exceeds the margin, with its sign."""
    return value - _within(value, margin)
