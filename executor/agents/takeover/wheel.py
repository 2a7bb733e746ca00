"""Decides who drives: the student until it is in trouble, and then the teacher until that is over."""

from typing import Literal

from executor.agents.takeover.dangers import Danger, Dangers
from executor.episode.observer import Observation
from recorder import Control
from recorder.episode_spec import STEP_S
from scenarios.stage.driver import forward_speed
from scenarios.stage.lanes import turn_between
from scenarios.stage.stage import Stage

Reason = Danger | Literal["no progress"]
"""Why the teacher has taken over."""

_PROGRESS_M = 1.5
"""The student makes progress whenever it gets this much further along the route."""
_STALLED_MPS = 1.0
"""A slower ego holds back a teacher that wants to drive."""
_PATIENCE_S = 2.5
"""The teacher takes over once it has been held back for this long, in all, since the last progress."""
_SHORTEST_TAKEOVER_S = 6.0
"""The teacher drives at least this long. AD-MLP's script needs 5.6 s of frames to make a sample."""
_CALM_S = 1.0
"""The teacher hands back once the student could have driven on for this long."""
_UNDER_WAY_MPS = 2.0
"""The teacher hands back only above this speed, so that it also shows how to set off."""
_ON_ROUTE_M = 1.0
"""The teacher hands back only this close to the route, and so never in the middle of an overtaking."""
_ON_ROUTE_DEG = 15.0
"""The teacher hands back only with a heading this close to the route's."""


class Wheel:
    """Passes the wheel between the student and the teacher."""

    def __init__(self, stage: Stage, period_ticks: int) -> None:
        """The wheel changes hands only on the first of every `period_ticks` ticks, so never between two frames."""
        self._stage = stage
        self._period_ticks = period_ticks
        self._dangers = Dangers(stage)
        self.reason: Reason | None = None
        """Why the teacher has the wheel. It is None while the student drives."""
        self._progress = stage.progress
        """Where on the route the ego last made progress."""
        self._held_back_s = 0.0
        """How long the teacher has been held back since then."""
        self._taken_at_s = 0.0
        self._unsettled_at_s = 0.0
        """The last time at which the teacher could not have handed back."""

    def step(self, observation: Observation, student: Control, teacher: Control) -> None:
        """Takes both drivers' controls for a tick, and sets `reason` for that tick."""
        self._dangers.watch()
        self._note_progress(teacher)
        if (observation.tick.tick - 1) % self._period_ticks:
            return
        now_s = observation.tick.tick * STEP_S
        danger = self._dangers.find(observation.detail.ego, student, teacher)
        if self.reason is None:
            self.reason = danger or ("no progress" if self._held_back_s > _PATIENCE_S else None)
            self._taken_at_s = now_s
            return
        if danger or not self._is_under_way():
            self._unsettled_at_s = now_s
        if now_s > max(self._taken_at_s + _SHORTEST_TAKEOVER_S, self._unsettled_at_s + _CALM_S) - STEP_S / 2:
            self.reason = None

    def _note_progress(self, teacher: Control) -> None:
        """Counts the time for which the student holds the teacher back. A wait that both agree on does not count."""
        if self.reason or self._stage.progress > self._progress + _PROGRESS_M:
            self._progress = self._stage.progress
            self._held_back_s = 0.0
        elif teacher.throttle > teacher.brake and forward_speed(self._stage.ego) < _STALLED_MPS:
            self._held_back_s += STEP_S

    def _is_under_way(self) -> bool:
        """Returns whether the ego is driving along its route."""
        stage = self._stage
        own = stage.ego
        _, aside = stage.route.locate(own.x, own.y, stage.progress)
        off_course_deg = abs(turn_between(stage.route.yaw(stage.progress), own.yaw))
        return own.speed > _UNDER_WAY_MPS and abs(aside) < _ON_ROUTE_M and off_course_deg < _ON_ROUTE_DEG
