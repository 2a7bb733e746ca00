"""The scenario types. Each tells its `story` in a generator that yields once a tick. All roads run along x."""

import random
from dataclasses import dataclass
from pathlib import Path

import carla
import numpy as np
import py_trees
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider
from srunner.scenariomanager.timer import GameTime

BLACKBOARD = py_trees.blackboard.Blackboard()
SWITCHES = "AC_SwitchActorBlockedTest", "AC_SwitchWrongDirectionTest"


@dataclass
class ScenarioTimeoutTest:
    _scenario_name: str


@dataclass
class YieldToEmergencyVehicleTest:
    _ev: carla.Vehicle


class Miniature:
    def __init__(self, world, egos, config):
        self.config = config
        self.x = config.trigger_points[0].location.x
        self.criteria = []
        (self.ego,) = egos
        self.build()

    def build(self):
        pass

    def get_criteria(self):
        return self.criteria

    def parameter(self, name):
        return self.config.other_parameters[name]["value"]

    def add_car(self, ahead_m, y):
        return CarlaDataProvider.add_car("scenario", carla.Transform(carla.Location(self.x + ahead_m, y, 0.3)))


class Breakdown(Miniature):
    """A car stands at the roadside 10 m on. The checks are off until the ego has passed it, or `seconds` are over."""

    def build(self):
        self.car = self.add_car(10, y=9)
        self.criteria.append(ScenarioTimeoutTest(self.config.name))

    def story(self):
        CarlaDataProvider.active_scenarios.append(("Breakdown", [self.car, None, "right"]))
        for switch in SWITCHES:
            BLACKBOARD.set(switch, False)
        deadline = GameTime.get_time() + float(self.parameter("seconds"))
        while CarlaDataProvider.get_transform(self.ego).location.x < self.x + 10:
            if GameTime.get_time() > deadline:
                BLACKBOARD.set(f"ScenarioTimeout_{self.config.name}", True)
                break
            yield
        for switch in SWITCHES:
            BLACKBOARD.set(switch, True)


class Ambulance(Miniature):
    """A car follows from 20 m behind for 30 ticks, and never gets past."""

    def build(self):
        self.car = self.add_car(-20, y=9)
        self.criteria.append(YieldToEmergencyVehicleTest(self.car))

    def story(self):
        self.car.enable_constant_velocity(carla.Vector3D(3, 0, 0))
        yield from range(30)
        self.car.enable_constant_velocity(carla.Vector3D())


class Gust(Miniature):
    """Pulls at the wheel for 5 ticks, by amounts from both of the global generators."""

    def story(self):
        for _ in range(5):
            BLACKBOARD.get("AV_control").steer += random.uniform(0.01, 0.02) + np.random.uniform(0.01, 0.02)
            yield


class Faulty(Miniature):
    """Cannot be built, for the reason that `fault` names."""

    def build(self):
        if self.parameter("fault") == "disk":
            Path("/dev/full").write_text("notes")
        if self.parameter("fault") == "breakpoint":
            breakpoint()
        raise LookupError("there is no side street here")


TYPES = {kind.__name__: kind for kind in (Breakdown, Ambulance, Gust, Faulty)}
