"""Adapts the official route scenario to our plan and our ego. Import the checkout before this module."""

import bdb
import functools
import traceback
from typing import Any

import carla
from agents.navigation.local_planner import RoadOption
from leaderboard.scenarios.route_scenario import RouteScenario
from srunner.scenarioconfigs.route_scenario_configuration import RouteScenarioConfiguration
from srunner.scenarioconfigs.scenario_configuration import ScenarioConfiguration
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

from recorder.episode_spec import Route, ScenarioSpec
from scenarios.official.lock_step import LockStepWorld
from scenarios.stage.stage import Stage


class OfficialRoute(RouteScenario):  # type: ignore[misc]
    """This `RouteScenario` uses our plan and our ego, and notes why a scenario could not be built."""

    def __init__(self, world: LockStepWorld, stage: Stage, route: Route) -> None:
        self._stage = stage
        self.specs = [_scenario_config(spec) for spec in route.scenarios]
        self.failures: dict[int, str] = {}
        """Each scenario that could not be built has the reason here, by index. The official code only prints it."""
        self.outside_error: Exception | None = None
        """A breakpoint or a failing disk must end the attempt, since a skipped scenario would raise its score."""
        config = RouteScenarioConfiguration()
        config.name = f"RouteScenario_{route.id}"
        config.town = route.town
        config.scenario_configs = self.specs
        config.keypoints = [carla.Location(*point) for point in route.keypoints]
        config.weather = [[percentage, carla.WeatherParameters(**weather)] for percentage, weather in route.weathers]
        super().__init__(world, config)

    def get_all_scenario_classes(self) -> dict[str, Any]:
        """Returns a builder for each of the route's scenario types, in place of the official classes."""
        known = {name.casefold(): member for name, member in super().get_all_scenario_classes().items()}
        return {spec.type: functools.partial(self._build, known.get(spec.type.casefold())) for spec in self.specs}

    def _build(self, scenario_class: Any, world: LockStepWorld, egos: list[Any], config: Any, **options: Any) -> Any:
        """Builds one official scenario, and notes any error before the official code catches it."""
        try:
            if scenario_class is None:
                raise ValueError(f"the checkout has no scenario type {config.type}")
            return scenario_class(world, egos, config, **options)
        except (bdb.BdbQuit, OSError) as error:
            self.outside_error = error
            raise
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            reason = f"{type(error).__name__} at {last.filename}, line {last.lineno}: {error}"
            self.failures[self.specs.index(config)] = reason
            raise

    def _get_route(self, config: Any) -> list[tuple[carla.Transform, Any]]:
        """Returns our plan in the official form, so that the official code does not plan the route again."""
        return [
            (carla.Transform(carla.Location(*p.location), carla.Rotation(p.pitch, p.yaw)), RoadOption(p.option))
            for p in self._stage.route.plan.points
        ]

    def _spawn_ego_vehicle(self) -> carla.Vehicle:
        """Registers our ego with the official code, which would otherwise spawn its own.

        Officially two ticks follow the ego's spawning. The episode has made the first, and the second is made here.
        """
        ego = self._stage.ego.carla_actor
        CarlaDataProvider._carla_actor_pool[self._stage.ego.id] = ego
        CarlaDataProvider.register_actor(ego, self.route[0][0])
        self.world.tick()
        return ego


def _scenario_config(spec: ScenarioSpec) -> Any:
    """Returns a scenario of our route as the official `ScenarioConfiguration`."""
    config = ScenarioConfiguration()
    config.name = spec.name
    config.type = spec.type
    config.trigger_points = [carla.Transform(carla.Location(*spec.trigger), carla.Rotation(yaw=spec.trigger_yaw))]
    config.other_parameters = {name: dict(attributes) for name, attributes in spec.parameters.items()}
    return config
