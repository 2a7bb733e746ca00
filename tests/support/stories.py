"""Plays one scenario in the bundled town, and keeps what was to be seen on every tick."""

import copy
import math
from dataclasses import dataclass

import pytest

from executor.agents.blind import Blind
from recorder import Control
from recorder.episode_spec import ScenarioSpec
from scenarios.catalogue import TYPES
from tests.support.driving import Scripted, drive_route, light_near, make_route
from tests.support.engine import ENGINE, OTHER_ENGINE

AVENUE = ((-260, 5.25, 0), (-90, 5.25, 0)), (-250, 5.25, 0)
"""Keypoints, and the trigger's x, y and yaw. Eastwards, in the right one of two lanes."""
STREET = ((1.75, 270, 0), (1.75, 100, 0)), (1.75, 260, -90)
"""Northwards, in the only lane. The oncoming one is at x = -1.75."""
LIT_STRAIGHT = ((-80, 5.25, 0), (90, 5.25, 0)), (-70, 5.25, 0)
LIT_LEFT = ((-80, 1.75, 0), (1.75, -75, 0)), (-70, 1.75, 0)
LIT_RIGHT = ((1.75, 80, 0), (90, 5.25, 0)), (1.75, 70, -90)
UNLIT_STRAIGHT = ((160, 5.25, 0), (330, 5.25, 0)), (170, 5.25, 0)
UNLIT_LEFT = ((160, 1.75, 0), (241.75, -90, 0)), (170, 1.75, 0)
UNLIT_RIGHT = ((241.75, 80, 0), (330, 5.25, 0)), (241.75, 70, -90)
INNER_LANE = ((160, 1.75, 0), (400, 1.75, 0)), (170, 1.75, 0)
INTO_RIGHT_LANE = ((60, 1.75, 0), (140, 1.75, 0), (200, 5.25, 0), (238.25, 70, 0)), (70, 1.75, 0)
LONG = ((-300, 5.25, 0), (-40, 5.25, 0)), (-290, 5.25, 0)

FLOW = {"flow_speed": 10, "source_dist_interval": (30, 40)}
EASTWARDS = FLOW | {"start_actor_flow": (170, 5.25, 0), "end_actor_flow": (310, 5.25, 0)}
WESTWARDS = FLOW | {"start_actor_flow": (320, -1.75, 0), "end_actor_flow": (190, -1.75, 0)}

SETTINGS = {
    **{name: (AVENUE, {"distance": 40}) for name in ("Accident", "ConstructionObstacle", "ParkedObstacle")},
    **{
        f"{name}TwoWays": (STREET, {"distance": 40, "frequency": (120, 140)})
        for name in ("Accident", "ConstructionObstacle", "ParkedObstacle", "VehicleOpensDoor")
    },
    "HazardAtSideLane": (AVENUE, {"distance": 40, "bicycle_speed": 9, "bicycle_drive_distance": 30}),
    "HazardAtSideLaneTwoWays": (STREET, {"distance": 40, "bicycle_speed": 9, "bicycle_drive_distance": 30}),
    "DynamicObjectCrossing": (AVENUE, {"distance": 40, "blocker_model": "static.prop.advertisement"}),
    "ParkingCrossingPedestrian": (AVENUE, {"distance": 40}),
    "PedestrianCrossing": (UNLIT_STRAIGHT, {}),
    "VehicleTurningRoute": (UNLIT_LEFT, {}),
    "VehicleTurningRoutePedestrian": (UNLIT_LEFT, {}),
    **{f"SignalizedJunction{turn}": (LIT_LEFT, FLOW) for turn in ("LeftTurn", "LeftTurnEnterFlow")},
    **{f"NonSignalizedJunction{turn}": (UNLIT_LEFT, FLOW) for turn in ("LeftTurn", "LeftTurnEnterFlow")},
    "SignalizedJunctionRightTurn": (LIT_RIGHT, FLOW),
    "NonSignalizedJunctionRightTurn": (UNLIT_RIGHT, FLOW),
    **dict.fromkeys(
        ("EnterActorFlow", "EnterActorFlowV2", "MergerIntoSlowTraffic", "MergerIntoSlowTrafficV2"),
        (UNLIT_RIGHT, EASTWARDS),
    ),
    "HighwayExit": (INTO_RIGHT_LANE, FLOW | {"start_actor_flow": (30, 5.25, 0), "end_actor_flow": (280, 5.25, 0)}),
    "InterurbanActorFlow": (UNLIT_LEFT, WESTWARDS),
    "InterurbanAdvancedActorFlow": (
        (((241.75, 80, 0), (140, -1.75, 0)), (241.75, 70, -90)),
        FLOW | {"start_actor_flow": (170, 1.75, 0), "end_actor_flow": (310, 1.75, 0)},
    ),
    "CrossingBicycleFlow": (UNLIT_LEFT, {"start_actor_flow": (300, -12.75, 0), "source_dist_interval": (25, 30)}),
    "InvadingTurn": (STREET, {"distance": 60, "offset": 0.3}),
    "ParkingCutIn": (AVENUE, {}),
    "StaticCutIn": (AVENUE, {"distance": 40, "direction": "left"}),
    "HighwayCutIn": (INNER_LANE, {"other_actor_location": (185, 5.25, 0)}),
    "OppositeVehicleRunningRedLight": (LIT_STRAIGHT, {}),
    "OppositeVehicleTakingPriority": (UNLIT_STRAIGHT, {"direction": "left"}),
    "BlockedIntersection": (UNLIT_LEFT, {}),
    "YieldToEmergencyVehicle": (AVENUE, {"distance": 30}),
    "ParkingExit": ((AVENUE[0], (-260, 5.25, 0)), {"front_vehicle_distance": 9, "behind_vehicle_distance": 9}),
    "ControlLoss": (AVENUE, {}),
    "HardBreakRoute": (AVENUE, {}),
    "VanillaSignalizedTurnEncounterGreenLight": (LIT_RIGHT, {}),
    "VanillaSignalizedTurnEncounterRedLight": (LIT_LEFT, {}),
    "PriorityAtJunction": (LIT_RIGHT, {}),
    "VanillaNonSignalizedTurn": (UNLIT_LEFT, {}),
    "VanillaNonSignalizedTurnEncounterStopsign": (UNLIT_RIGHT, {}),
    "T_Junction": (LONG, {}),
    "SequentialLaneChange": ((((-300, 5.25, 0), (-200, 5.25, 0), (-40, 1.75, 0)), LONG[1]), {}),
}
"""A place and parameters for every type."""


def types(*names):
    """Marks a test as the one that shows what these types do."""
    return pytest.mark.parametrize("scenario", names)


def spec(name, trigger, parameters):
    def attributes(value):
        names = {2: ("from", "to"), 3: "xyz"}[len(value)] if isinstance(value, tuple) else None
        return dict(zip(names, map(str, value), strict=True)) if names else {"value": str(value)}

    x, y, yaw = trigger
    return ScenarioSpec(f"{name}_1", name, (x, y, 0), yaw, {k: attributes(v) for k, v in parameters.items()})


def route_with(name, **changes):
    if any(ENGINE.lacks.intersection(model.ids.split()) for model in TYPES[name].models):
        pytest.skip(OTHER_ENGINE)
    (keypoints, trigger), parameters = SETTINGS[name]
    return make_route(keypoints, [spec(name, trigger, parameters | changes)])


@dataclass
class Frame:
    tick: int
    ego: object
    actors: list
    lights: dict
    """States, by the arm that each light faces."""

    def all(self, prefix=""):
        return [actor for actor in self.actors if actor.type_id.startswith(prefix) and actor.role != "background"]

    def one(self, prefix):
        (actor,) = self.all(prefix)
        return actor

    @property
    def background(self):
        return [actor for actor in self.actors if actor.role == "background"]


class Story:
    def __init__(self, result, frames):
        self.result, self.frames = result, frames
        details = [(tick.tick, tick.detail) for tick in result.ticks]
        self.life = {event.event: tick for tick, detail in details for event in detail.scenario_events}
        self.switches = [(s.check, s.on, tick) for tick, detail in details for s in detail.switches]

    def at(self, event, seconds=0.0):
        """A frame is seen before the scenarios act, so what an event does shows on the next."""
        return self.frames[self.life[event] + round(seconds * 20)]

    def first(self, condition):
        return next(frame for frame in self.frames if condition(frame))

    def track(self, actor):
        return [(frame, other) for frame in self.frames for other in frame.actors if other.id == actor.id]

    def release(self, actor):
        """The frame on which it was told to move."""
        moving, first = next((frame, other) for frame, other in self.track(actor) if other.speed > 0.01)
        by_pedals = first.is_vehicle and first.speed < 0.2  # then its brake has taken a tick to let go
        return self.frames[moving.tick - 2 - by_pedals]


def time_to(frame, x, y):
    return math.hypot(frame.ego.x - x, frame.ego.y - y) / frame.ego.speed


def tell(port, folder, route, agent=Blind, halt=lambda stage: False, ghost=True, **options):
    """By default the ego is a ghost that drives through everything at 8 m/s, so that it changes nothing."""
    frames = []

    def make_agent(context):
        stage, driver = context.stage, agent(context)
        stage.ego.carla_actor.set_collisions(not ghost)
        arms = {"west": (-21, 3), "east": (21, -3), "south": (2, 21), "north": (-2, -21)}
        lights = {arm: light_near(stage.world, *place) for arm, place in arms.items()}

        def step(seen):
            states = {arm: str(light.state) for arm, light in lights.items()}
            frames.append(
                Frame(len(frames) + 1, copy.copy(stage.ego), [*map(copy.copy, stage.actor_cache.others())], states)
            )
            control = driver.step(seen)
            return Control(brake=1, steer=control.steer) if halt(stage) else control

        return Scripted(step)

    return Story(drive_route(port, folder, route, make_agent, **options), frames)
