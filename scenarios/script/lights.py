"""Holds a junction's lights in the states that a scenario needs."""

import carla

from scenarios.script.play import Play
from scenarios.stage.junctions import Crossing
from scenarios.stage.lane_path import LanePath

_FOREVER_S = 1e6
"""A light is held by giving each of its stages this duration."""
_AT_ENTRY_M = 12
"""A stop line this close to where the route enters a junction belongs to that junction."""


class JunctionLights:
    """Controls the lights of one junction on the route, and gives them their cycle back when the scenario ends.

    At a junction without lights it does nothing.
    """

    def __init__(self, play: Play, crossing: Crossing) -> None:
        self._play = play
        stops = play.stage.signals.stops_on(play.route)
        at_entry = (stop for stop in stops if abs(stop.distance - crossing.entry) < _AT_ENTRY_M)
        self.ego = next((stop.light for stop in at_entry if stop.light), None)
        """The light with this id governs the ego. It is None if no light does."""
        self._held: list[carla.TrafficLight] = []

    def of(self, path: LanePath) -> int | None:
        """Returns the id of the first light on a path, or None if there is none."""
        return next((stop.light for stop in self._play.stage.signals.stops_on(path) if stop.light), None)

    def green_only(self, *green: int | None) -> None:
        """Holds the lights with these ids at green, and the junction's other lights at red."""
        if self.ego is not None and not self._held:
            self._take_over(self._play.stage.signals.actors[self.ego])
        for light in self._held:
            light.set_state(carla.TrafficLightState.Green if light.id in green else carla.TrafficLightState.Red)
        if self._held:
            self._play.stage.actor_manager.await_calls()

    def _take_over(self, own: carla.TrafficLight) -> None:
        """Stops the cycle of the light's group until the scenario ends.

        Freezing one light would freeze the whole town's, so their stages are made endless instead.
        """
        self._held = own.get_group_traffic_lights()
        self._play.undo.callback(self._play.stage.actor_manager.await_calls)
        for light in self._held:
            times = light.get_green_time(), light.get_yellow_time(), light.get_red_time()
            self._play.undo.callback(_set_state_and_times, light, light.state, *times)
            _set_times(light, _FOREVER_S, _FOREVER_S, _FOREVER_S)


def hold(light: carla.TrafficLight, state: carla.TrafficLightState) -> None:
    """Sets a light to a state, and keeps it there."""
    _set_state_and_times(light, state, _FOREVER_S, _FOREVER_S, _FOREVER_S)


def _set_state_and_times(
    light: carla.TrafficLight, state: carla.TrafficLightState, green: float, yellow: float, red: float
) -> None:
    light.set_state(state)
    _set_times(light, green, yellow, red)


def _set_times(light: carla.TrafficLight, green: float, yellow: float, red: float) -> None:
    light.set_green_time(green)
    light.set_yellow_time(yellow)
    light.set_red_time(red)
