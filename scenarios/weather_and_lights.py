"""Sets the weather along the route, and switches on the lamps near the ego at night."""

from collections.abc import Sequence

import carla

from recorder.episode_spec import Keyframe
from scenarios.engines import light_manager
from scenarios.stage.actor_manager import NIGHT_LAMPS
from scenarios.stage.stage import Stage
from scenarios.weather import is_night, weather_at

_EVERY_TICKS = 10
"""The weather and the street lamps are updated once in this many ticks."""
_LIT_WITHIN_M = 100.0
"""At night, lamps are on within this distance of the ego."""
_LIT_WITHIN_S = 15.0
"""At night, lamps are also on as far away as the ego travels in this time."""
_LIT_ROLES = ("hero", "background", "scenario")
"""Only vehicles with one of these roles have their lamps switched."""
_NO_REACH_M = -1.0
"""This reach keeps every lamp off, as is wanted by day."""


class WeatherAndLights:
    """Keeps the weather, the street lamps and the vehicles' lamps in step with the ego's progress."""

    def __init__(self, stage: Stage, keyframes: Sequence[Keyframe]) -> None:
        self._stage = stage
        self._keyframes = keyframes
        self._weather: dict[str, float] = {}
        self._ticks = 0
        self._reach_m = _NO_REACH_M
        """Lamps this close to the ego are on."""
        self._streets_are_dark = False
        self._manager = light_manager(stage.world)
        if self._manager is not None:
            self._manager.set_day_night_cycle(False)
            stage.actor_manager.await_calls()  # or the first weather could still switch every lamp

    def step(self) -> None:
        stage = self._stage
        route = self._stage.route
        if self._ticks % _EVERY_TICKS == 0 and not stage.engine.fixed_weather:
            weather = weather_at(self._keyframes, 100 * (stage.progress - route.start) / (route.end - route.start))
            if weather != self._weather:
                self._weather = weather
                stage.world.set_weather(carla.WeatherParameters(**weather))
            self._reach_m = max(_LIT_WITHIN_M, _LIT_WITHIN_S * stage.ego.speed) if is_night(weather) else _NO_REACH_M
            self._light_streets()
        self._ticks += 1
        # The first step is the set-up's. Officially the agent's first frame is taken with the ego's lamps off.
        actors = stage.actor_manager.members
        if self._ticks > 1:
            actors = [stage.ego, *actors]
        if self._reach_m == _NO_REACH_M:
            actors = [actor for actor in actors if actor.lamps & NIGHT_LAMPS]
        for actor in actors:
            if actor.role in _LIT_ROLES and actor.is_vehicle:
                stage.actor_manager.set_lamps(actor, NIGHT_LAMPS, actor.distance(stage.ego) <= self._reach_m)

    def close(self) -> None:
        """Lets the server switch the street lamps by the sun again."""
        if self._manager is not None:
            self._manager.set_day_night_cycle(True)

    def _light_streets(self) -> None:
        """Switches on the street lamps within reach of the ego, and switches off the others.

        The lamps are listed anew each time, since on a large map more appear whenever a tile loads.
        """
        if self._manager is None or (self._reach_m < 0 and self._streets_are_dark):
            return
        ego = carla.Location(*self._stage.ego.spot[:3])
        lamps = [(lamp, lamp.location.distance_2d(ego) <= self._reach_m) for lamp in self._manager.get_all_lights()]
        self._manager.turn_on([lamp for lamp, wanted in lamps if wanted and not lamp.is_on])
        self._manager.turn_off([lamp for lamp, wanted in lamps if not wanted and lamp.is_on])
        self._streets_are_dark = self._reach_m < 0
