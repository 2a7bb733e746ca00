"""The weather along the route, and the lamps that come on at night."""

import math
from collections.abc import Sequence

import carla

from scenarios.engines import light_manager
from scenarios.stage.actor_manager import NIGHT_LAMPS
from scenarios.stage.stage import Stage
from scenarios.weather import Keyframe, is_night, weather_at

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
        self._lit: set[int] = set()
        self._manager = light_manager(stage.world)
        self._street_lamps = []
        if self._manager is not None:
            self._manager.set_day_night_cycle(False)
            stage.actor_manager.await_calls()  # or the first weather could still switch every lamp
            lamps = self._manager.get_all_lights()
            self._street_lamps = [(lamp, (lamp.location.x, lamp.location.y)) for lamp in lamps]
            self._lit = {lamp.id for lamp in lamps if lamp.is_on}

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
        for actor in (stage.ego, *stage.actor_manager.members):
            if actor.role in _LIT_ROLES and actor.is_vehicle:
                stage.actor_manager.set_lamps(actor, NIGHT_LAMPS, actor.distance(stage.ego) <= self._reach)

    def close(self) -> None:
        if self._manager is not None:
            self._manager.set_day_night_cycle(True)

    def _light_streets(self) -> None:
        if self._manager is None or (self._reach < 0 and not self._lit):
            return
        ego = self._stage.ego.x, self._stage.ego.y
        lit = {lamp.id for lamp, place in self._street_lamps if math.dist(place, ego) <= self._reach}
        if lit != self._lit:
            self._manager.turn_on(
                [lamp for lamp, _ in self._street_lamps if lamp.id in lit and lamp.id not in self._lit]
            )
            self._manager.turn_off(
                [lamp for lamp, _ in self._street_lamps if lamp.id in self._lit and lamp.id not in lit]
            )
            self._lit = lit
