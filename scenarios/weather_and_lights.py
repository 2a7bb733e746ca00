"""The weather along the route, and the lamps that come on at night."""

from collections.abc import Sequence

import carla

from recorder.episode_spec import Keyframe
from scenarios.engines import light_manager
from scenarios.stage.actor_manager import NIGHT_LAMPS
from scenarios.stage.stage import Stage
from scenarios.weather import is_night, weather_at

_EVERY_TICKS = 10
_LIT_WITHIN_M = 100.0
_LIT_WITHIN_S = 15.0
_LIT_ROLES = ("hero", "background", "scenario")


class WeatherAndLights:
    def __init__(self, stage: Stage, keyframes: Sequence[Keyframe]) -> None:
        self._stage = stage
        self._keyframes = keyframes
        self._weather: dict[str, float] = {}
        self._ticks = 0
        self._reach = -1.0
        """Lamps this close to the ego are on."""
        self._streets_are_dark = False
        self._manager = light_manager(stage.world)
        if self._manager is not None:
            self._manager.set_day_night_cycle(False)
            stage.actor_manager.await_calls()  # or the first weather could still switch every lamp

    def step(self) -> None:
        stage, route = self._stage, self._stage.route
        if self._ticks % _EVERY_TICKS == 0 and not stage.engine.fixed_weather:
            weather = weather_at(self._keyframes, 100 * (stage.progress - route.start) / (route.end - route.start))
            if weather != self._weather:
                self._weather = weather
                stage.world.set_weather(carla.WeatherParameters(**weather))
            self._reach = max(_LIT_WITHIN_M, _LIT_WITHIN_S * stage.ego.speed) if is_night(weather) else -1.0
            self._light_streets()
        self._ticks += 1
        # The first step is the set-up's. Officially the agent's first frame is taken with the ego's lamps off.
        for actor in (stage.ego, *stage.actor_manager.members) if self._ticks > 1 else stage.actor_manager.members:
            if actor.role in _LIT_ROLES and actor.is_vehicle:
                stage.actor_manager.set_lamps(actor, NIGHT_LAMPS, actor.distance(stage.ego) <= self._reach)

    def close(self) -> None:
        if self._manager is not None:
            self._manager.set_day_night_cycle(True)

    def _light_streets(self) -> None:
        """The lamps are listed anew each time, since on a large map more appear whenever a tile loads."""
        if self._manager is None or (self._reach < 0 and self._streets_are_dark):
            return
        ego = carla.Location(*self._stage.ego.spot[:3])
        lamps = [(lamp, lamp.location.distance_2d(ego) <= self._reach) for lamp in self._manager.get_all_lights()]
        self._manager.turn_on([lamp for lamp, wanted in lamps if wanted and not lamp.is_on])
        self._manager.turn_off([lamp for lamp, wanted in lamps if not wanted and lamp.is_on])
        self._streets_are_dark = self._reach < 0
