"""The traffic lights' cycle. A large town has over a thousand lights, so their state is held in arrays."""

import numpy as np
from numpy.typing import NDArray

RED, YELLOW, GREEN, OFF, UNKNOWN = range(5)
STAGES = (GREEN, YELLOW, RED)
_STAGE_SECONDS = (10.0, 3.0, 2.0)
_LONE_RED_SECONDS = 10.0


class Lights:
    """In each group one controller at a time goes through the stages, while the others show red."""

    def __init__(self, count: int, controlled: list[list[list[int]]]) -> None:
        lone = set(range(count)).difference(*(lights for group in controlled for lights in group))
        groups = controlled + [[[light]] for light in sorted(lone)]
        self._members = [lights for group in groups for lights in group]
        self._controllers: list[range] = []
        self.states = np.full(count, RED, np.uint8)
        self.pole_indices = np.zeros(count, np.uint32)
        self.frozen = False
        self._controller_of = np.zeros(count, np.intp)
        self._group_of = np.zeros(count, np.intp)
        self._durations = np.tile(_STAGE_SECONDS, (len(self._members), 1))
        for controller, lights in enumerate(self._members):
            self._controller_of[lights] = controller
        for number, group in enumerate(groups):
            first = self._controllers[-1].stop if self._controllers else 0
            self._controllers.append(range(first, first + len(group)))
            lights = [light for members in group for light in members]
            self._group_of[lights] = number
            self.pole_indices[lights] = range(len(lights))
            if number >= len(controlled):
                self._durations[first, STAGES.index(RED)] = _LONE_RED_SECONDS
        self._running = np.zeros(len(groups), np.intp)
        self._stage = np.zeros(len(groups), np.intp)
        self._elapsed = np.zeros(len(groups))
        self.reset_all()

    def step(self, dt: float) -> None:
        if self.frozen:
            return
        self._elapsed += dt
        for group in np.flatnonzero(self._elapsed > self._durations[self._running, self._stage]).tolist():
            controller, stage = self._running[group], self._stage[group] + 1
            if stage == len(STAGES):
                controllers = self._controllers[group]
                controller, stage = (controller + 1 if controller + 1 < controllers.stop else controllers.start, 0)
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
        return [int(index) for index in np.flatnonzero(self._group_of == self._group_of[light])]

    def set_duration(self, light: int, state: int, seconds: float) -> None:
        self._durations[self._controller_of[light], STAGES.index(state)] = seconds

    def durations(self) -> NDArray[np.float64]:
        """Per light, its seconds of green, yellow and red."""
        return self._durations[self._controller_of]

    def elapsed(self) -> NDArray[np.float64]:
        """Per light, the seconds into its stage; 0 while another controller runs."""
        running = self._running[self._group_of] == self._controller_of
        return np.where(running, self._elapsed[self._group_of], 0.0)

    def _enter(self, group: int, controller: int, stage: int) -> None:
        self._running[group], self._stage[group], self._elapsed[group] = controller, stage, 0.0
        self.states[self._members[controller]] = STAGES[stage]
