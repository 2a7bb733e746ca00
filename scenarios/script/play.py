"""What a scenario's script can do. Whatever it sets up is undone when it ends."""

import contextlib
import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import carla

from recorder import Control
from recorder.ticks import EmergencyVehicle, ScenarioEvent, Switch
from scenarios.script.types import Script, Skip
from scenarios.stage.actors import ActorState
from scenarios.stage.driver import Driver
from scenarios.stage.junctions import Crossing
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import Side, Spot, lanes_beside
from scenarios.stage.models import Model
from scenarios.stage.stage import Stage
from scenarios.traffic.orders import Orders
from scenarios.traffic.vehicles import ROLE as BACKGROUND

LIT, UNLIT = "scenario", "scenario no lights"
"""Values of an actor's `role_name`. Only the first has its lamps on at night."""

SIDEWALK_LIFT_M = 0.2
"""The `lift` for what stands on a sidewalk, whose waypoints lie at the level of the road."""

_TRIGGER_M = 2.0
_SPAWN_SHIFTS_M = (0.0, 0.4, 0.8, 1.2, 1.6, 2.0)
_SPAWN_LIFTS_M = (0.0, 0.3, 0.6)
"""Any higher, and an actor could be put on top of what is in its way."""
_JUNCTION_WITHIN_M = 250.0


@dataclass
class Cues:
    """What the scenarios did on one tick, for the log."""

    control: Control = field(default_factory=Control)
    """The agent's control, which a scenario may disturb."""
    switches: list[Switch] = field(default_factory=list)
    scenario_events: list[ScenarioEvent] = field(default_factory=list)
    emergency_vehicles: list[EmergencyVehicle] = field(default_factory=list)


class Play:
    def __init__(self, stage: Stage, index: int, start: float, cues: Callable[[], Cues]) -> None:
        self.stage = stage
        self.ego = stage.ego
        self.route = stage.route
        self.index = index
        self.start = start
        """The trigger's distance along `route`."""
        self.cues = cues
        self.rng: random.Random = stage.random(f"scenario {index}")
        self.traffic = Orders()
        self.triggered = False
        self.sidelines: list[Script] = []
        self.undo = contextlib.ExitStack()

    # Locating

    def spot(self, ahead: float) -> Spot:
        """The centre of the route's lane, that far beyond the trigger."""
        return self.route.lane_spot(self.start + ahead)

    def lanes_beside(self, ahead: float, side: Side) -> list[carla.Waypoint]:
        return lanes_beside(self.stage.road_map, self.route.lane(self.start + ahead), side)

    def next_lane(self, ahead: float, side: Side) -> Spot:
        """The centre of the adjacent lane, of whatever type, heading the route's way."""
        for lane in self.lanes_beside(ahead, side)[:1]:
            return Spot.of(lane)._replace(yaw=self.spot(ahead).yaw)
        raise Skip(f"there is no lane to the {side.name.lower()}")

    def short_of_junction(self, ahead: float, length: float = 0.0) -> float:
        """`ahead`, or less if something of that length would otherwise reach into the next junction."""
        crossing = self.route.next_crossing(self.start)
        room = crossing.entry - self.start - length - 1 if crossing else math.inf
        return min(ahead, room) if room > 15 else ahead

    def junction(self) -> Crossing:
        crossing = self.route.next_crossing(self.start)
        if crossing is None or crossing.entry > self.start + _JUNCTION_WITHIN_M:
            raise Skip("there is no junction ahead")
        self.hazard_at(crossing.entry - self.start)
        return crossing

    def hazard_at(self, ahead: float) -> None:
        """Skips the scenario if the route ends before the ego has come that far beyond the trigger."""
        if (beyond := self.start + ahead - self.route.end) > 0:
            raise Skip(f"its hazard lies {beyond:.0f} m beyond the route's goal")

    # Placing and moving

    def place(
        self, model: Model, spot: Spot, role: str = UNLIT, lamps: int = 0, speed: float = 0.0, lift: float = 0.0
    ) -> ActorState:
        """Background cars make way. A vehicle stands on its hand brake until it is driven.

        `lift` raises the actor, as a sidewalk needs. If the server refuses it, it is tried higher, and then further on.
        """
        actor_manager = self.stage.actor_manager
        for actor in list(actor_manager.members):
            ahead, right = spot.offset_of(actor.x, actor.y)
            if actor.role == BACKGROUND and abs(right) < 2.6 and abs(ahead) < 8 + actor.speed:
                actor_manager.remove(actor)
        lifts = [lift, *(higher for higher in _SPAWN_LIFTS_M if higher > lift)]
        for shift, height in itertools.product(_SPAWN_SHIFTS_M, lifts):
            if placed := self.try_place(model, spot.moved(shift), role, speed, height):
                if placed.is_vehicle:
                    actor_manager.set_lamps(placed, lamps)
                    actor_manager.control(placed, carla.VehicleControl(hand_brake=True))
                return placed
        raise Skip(f"there is no room for {model} at x={spot.x:.1f}, y={spot.y:.1f}")

    def try_place(self, model: Model, spot: Spot, role: str, speed: float, lift: float = 0.0) -> ActorState | None:
        actor = self.stage.actor_manager.spawn(model, spot, role, self.rng, speed, lift)
        if actor:
            self.undo.callback(self.remove, actor)
        return actor

    def remove(self, *actors: ActorState) -> None:
        for actor in actors:
            self.stage.actor_manager.remove(actor)

    def drive(
        self,
        actor: ActorState,
        path: LanePath,
        speed: float,
        careful: bool = True,
        forced: bool = False,
        lawful: bool = False,
    ) -> Driver:
        """Gives the vehicle a `Driver` along the path. A lawful driver stops for lights and signs."""
        distance, _ = path.nearest(actor.x, actor.y)
        stops = [stop for stop in self.stage.signals.stops_on(path) if stop.distance > distance] if lawful else []
        driver = self.stage.drivers[actor] = Driver(actor, path, speed, careful, forced, stops, distance=distance)
        return driver

    def move_straight(self, actor: ActorState, speed: float, distance: float) -> Script:
        """It reacts to nothing, and vanishes after that distance or the time that it should take."""
        origin = actor.spot
        if actor.is_vehicle:
            self.drive(actor, LanePath.straight(origin, distance + 1), speed, careful=False, forced=True)
        else:
            heading = carla.Rotation(yaw=origin.yaw).get_forward_vector()
            self.stage.actor_manager.send(
                actor, carla.command.ApplyWalkerControl(actor.id, carla.WalkerControl(heading, speed))
            )
        yield from self.until(lambda: actor.distance(origin) >= distance, at_most=distance / speed)
        self.remove(actor)

    def meanwhile(self, script: Script) -> None:
        """Runs another script beside this one, until either ends."""
        self.sidelines.append(script)

    # Waiting

    def trigger(self) -> Script:
        """Ends the set-up. Every script waits here once."""
        yield
        yield from self.passed(-_TRIGGER_M)
        self.triggered = True

    def until(self, condition: Callable[[], object], at_most: float = math.inf) -> Script:
        deadline = self.stage.time + at_most - 1e-6
        while not condition() and self.stage.time < deadline:
            yield

    def wait(self, seconds: float) -> Script:
        yield from self.until(lambda: False, at_most=seconds)

    def passed(self, ahead: float) -> Script:
        """Waits until the ego is that far beyond the trigger, along the route."""
        yield from self.until(lambda: self.stage.progress >= self.start + ahead)

    def near(self, target: Spot | ActorState, metres: float) -> Script:
        yield from self.until(lambda: self.ego.distance(target) < metres)

    def release(self, conflict: Spot, seconds: float, metres: float) -> Script:
        """Waits until the ego is that close to the point, in time or in distance."""
        yield from self.until(lambda: self.ego.distance(conflict) < max(metres, seconds * self.ego.speed))

    def driven(self, metres: float, actor: ActorState | None = None) -> Script:
        """Waits until the ego, or the given actor, has covered that distance from now."""
        actor = actor or self.ego
        while metres > 0 and actor in self.stage.actor_cache:
            before = actor.spot
            yield
            metres -= actor.distance(before)

    def left(self, crossing: Crossing, beyond: float = 0.0) -> Script:
        yield from self.passed(crossing.exit + beyond - self.start)

    def announce(self, kind: str, first: ActorState, last: ActorState | None, side: Side | None = None) -> None:
        """In the shape that PDM-Lite expects of `active_scenarios`. The last four items are for its notes."""
        self.stage.announce(kind, [first, last, *([side.name.lower()] if side else []), False, 1e9, 1e9, False])

    # The ego's criteria

    def switch(self, check: Literal["blocked", "wrong_direction"], on: bool) -> None:
        self.cues().switches.append(Switch(check=check, on=on))

    def suspend(self, check: Literal["blocked", "wrong_direction"]) -> None:
        """Switches that check of the ego off until the scenario ends."""
        self.switch(check, False)
        self.undo.callback(self.switch, check, True)
