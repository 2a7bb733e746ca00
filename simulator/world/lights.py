"""Runs the traffic lights' cycle. A large town has over a thousand lights, so their state is held in arrays."""

import numpy as np
from numpy.typing import NDArray

# These are the values of `carla.TrafficLightState`.
RED = 0
YELLOW = 1
GREEN = 2
OFF = 3
UNKNOWN = 4

STAGES = (GREEN, YELLOW, RED)
"""A controller's lights go through these states in its turn."""
_STAGE_DURATIONS_S = (10.0, 3.0, 2.0)
"""Each of `STAGES` lasts this long, until a client sets another time."""
_LONE_RED_S = 10.0
"""A light that has no controller is a group of its own, and stays red for this long."""


class Lights:
    """Holds a town's lights. In each group one controller at a time goes through the stages, and the others show red.

    A controller is a set of lights that switch together, and a group is the controllers of one junction. `controlled`
    lists the lights' indices by group and controller.
    """

    def __init__(self, count: int, controlled: list[list[list[int]]]) -> None:
        lone = set(range(count)).difference(*(lights for group in controlled for lights in group))
        groups = controlled + [[[light]] for light in sorted(lone)]
        self._members = [lights for group in groups for lights in group]
        """Each controller has the lights with these indices."""
        self._controllers: list[range] = []
        """Each group has this range of controllers."""
        self.states = np.full(count, RED, np.uint8)
        self.pole_indices = np.zeros(count, np.uint32)
        self.frozen = False
        self.has_new_durations = True
        """Durations have been set of which the clients have not been told."""
        self._controller_of = np.zeros(count, np.intp)
        self._group_of = np.zeros(count, np.intp)
        self._durations = np.tile(_STAGE_DURATIONS_S, (len(self._members), 1))
        for controller, lights in enumerate(self._members):
            self._controller_of[lights] = controller
        for number, group in enumerate(groups):
            first = self._controllers[-1].stop if self._controllers else 0
            self._controllers.append(range(first, first + len(group)))
            lights = [light for members in group for light in members]
            self._group_of[lights] = number
            self.pole_indices[lights] = range(len(lights))
            if number >= len(controlled):
                self._durations[first, STAGES.index(RED)] = _LONE_RED_S
        self._running = np.array([controllers.start for controllers in self._controllers], np.intp)
        """In each group, this controller has its turn."""
        self._stage = np.zeros(len(groups), np.intp)
        self._elapsed = np.zeros(len(groups))
        self._stage_s = np.zeros(len(groups))
        """In each group, the present stage lasts this long."""
        self._has_turn = np.zeros(count)
        """This is 1 for each light whose controller has its turn, and 0 for the others."""
        self.reset_all()

    def step(self, dt: float) -> None:
        if self.frozen:
            return
        self._elapsed += dt
        for group in (self._elapsed > self._stage_s).nonzero()[0].tolist():
            controller = self._running[group]
            stage = self._stage[group] + 1
            if stage == len(STAGES):
                controllers = self._controllers[group]
                controller = controller + 1 if controller + 1 < controllers.stop else controllers.start
                stage = 0
            self._enter(group, controller, stage)

    def reset_all(self) -> None:
        self.states[:] = RED
        for group, controllers in enumerate(self._controllers):
            self._enter(group, controllers.start, 0)

    def reset_group_of(self, light: int) -> None:
        group = int(self._group_of[light])
        self.states[self.group_of(light)] = RED
        self._enter(group, self._controllers[group].start, 0)

    def group_of(self, light: int) -> list[int]:
        """Returns the indices of all the lights in that light's group."""
        return [int(index) for index in np.flatnonzero(self._group_of == self._group_of[light])]

    def set_duration(self, light: int, state: int, seconds: float) -> None:
        """Sets how long a state lasts, for this light and all the others of its controller."""
        self._durations[self._controller_of[light], STAGES.index(state)] = seconds
        self._stage_s = self._durations[self._running, self._stage]
        self.has_new_durations = True

    def durations(self) -> NDArray[np.float64]:
        """Returns each light's seconds of green, yellow and red."""
        return self._durations[self._controller_of]

    def elapsed(self) -> NDArray[np.float64]:
        """Returns how many seconds each light is into its stage, or 0 while another controller has its turn."""
        return self._elapsed[self._group_of] * self._has_turn

    def _enter(self, group: int, controller: int, stage: int) -> None:
        """Starts a stage of one controller, which then has the group's turn."""
        self._has_turn[self._members[self._running[group]]] = 0
        self._has_turn[self._members[controller]] = 1
        self._running[group] = controller
        self._stage[group] = stage
        self._stage_s[group] = self._durations[controller, stage]
        self._elapsed[group] = 0.0
        self.states[self._members[controller]] = STAGES[stage]
