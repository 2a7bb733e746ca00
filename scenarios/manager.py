"""Builds a route's scenarios as the ego nears them, steps them once a tick, and logs the life of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from recorder import Control, InputError
from recorder.episode_spec import OWN_SCENARIOS, EpisodeSpec, Route, ScenarioSpec
from recorder.ticks import ScenarioEvent
from scenarios.catalogue import find_type
from scenarios.route_file import OFF_THE_ROUTE
from scenarios.script.play import Cues, Play
from scenarios.script.types import Script, Skip
from scenarios.stage.models import TRAFFIC_CAR, Models
from scenarios.stage.stage import Stage
from scenarios.traffic.background import Background
from scenarios.weather_and_lights import WeatherAndLights

BUILD_WITHIN_M = 500.0
TIMER_S = 240.0


def check_scenarios(specs: Sequence[ScenarioSpec], models: Models) -> None:
    """Refuses an unknown type, a bad parameter or a missing blueprint."""
    models.matching(TRAFFIC_CAR)
    for spec, needed in [(spec, find_type(spec.type).all_models(spec)) for spec in specs]:
        try:
            for model in needed:
                models.matching(model)
        except InputError as error:
            raise type(error)(f"{error}, which {spec.type} needs") from None


@dataclass
class _Running:
    play: Play
    script: Script
    timer: bool
    since: float | None = None
    """The time of its trigger."""


class OwnScenarios:
    """The `ScenarioSource` that plays Tachograph's own scenarios and traffic."""

    name = OWN_SCENARIOS

    def scenarios_for(self, stage: Stage, spec: EpisodeSpec) -> "ScenarioManager":
        return ScenarioManager(stage, spec.route, spec.background_traffic)


class ScenarioManager:
    def __init__(self, stage: Stage, route: Route, background: bool = True) -> None:
        self._stage = stage
        self._specs = route.scenarios
        self._cues = Cues()
        self._weather_and_lights = WeatherAndLights(stage, route.weathers)
        self._background = Background(stage) if background else None
        self._running: list[_Running] = []
        self._unbuilt: dict[int, float] = {}
        for index, spec in enumerate(self._specs):
            start = stage.route.trigger_distance(spec.trigger, spec.trigger_yaw)
            if start is None:
                self._log(index, "skipped", OFF_THE_ROUTE)
            else:
                self._unbuilt[index] = start

    def set_up(self) -> None:
        self._build_near()
        self._weather_and_lights.step()
        self._stage.actor_manager.flush()

    def step(self, control: Control) -> Cues:
        cues = self._cues
        cues.control = control
        self._build_near()
        self._running = [running for running in self._running if self._advance(running)]
        if self._background:
            self._background.step(running.play.traffic for running in self._running)
        self._weather_and_lights.step()
        self._cues = Cues()
        return cues

    def official_record(self, failure: str) -> None:
        """The official criteria run only with a checkout's scenarios."""

    def close(self) -> None:
        self._stage.actor_manager.dismiss()
        for running in self._running:
            running.play.undo.close()
        self._weather_and_lights.close()

    def _build_near(self) -> None:
        for index, start in list(self._unbuilt.items()):
            if start - self._stage.progress < BUILD_WITHIN_M:
                del self._unbuilt[index]
                self._build(index, start)

    def _build(self, index: int, start: float) -> None:
        scenario_type = find_type(self._specs[index].type)
        play = Play(self._stage, index, start, lambda: self._cues)
        script = scenario_type.script(play, **scenario_type.arguments(self._specs[index]))
        try:
            _step(script)
        except Skip as skip:
            play.undo.close()
            self._log(index, "skipped", str(skip))
        else:
            self._running.append(_Running(play, script, scenario_type.timer))
            self._log(index, "built")

    def _advance(self, running: _Running) -> bool:
        """Whether the scenario goes on."""
        play, now = running.play, self._stage.time
        try:
            goes_on = _step(running.script)
            # A sideline may start another, which then takes its first step on this tick too.
            play.sidelines = [script for script in play.sidelines if _step(script)]
        except Skip as skip:
            play.undo.close()
            self._log(play.index, "skipped", str(skip))
            return False
        if play.triggered and running.since is None:
            running.since = now
            self._log(play.index, "triggered")
            if running.timer:
                play.suspend("blocked")
        if goes_on and running.timer and running.since is not None and now - running.since > TIMER_S:
            goes_on = False
            self._log(play.index, "timed_out")
        if not goes_on:
            play.undo.close()
            self._log(play.index, "finished")
        return goes_on

    def _log(self, index: int, event: str, reason: str | None = None) -> None:
        self._cues.scenario_events.append(
            ScenarioEvent.model_validate({"scenario": index, "event": event, "reason": reason})
        )


def _step(script: Script) -> bool:
    return next(script, StopIteration) is not StopIteration
