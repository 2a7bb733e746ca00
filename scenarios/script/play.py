"""A `Play` offers all that a scenario's script can do. Whatever a script sets up is undone when it ends."""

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

LIT = "scenario"
"""A scenario's vehicle with this `role_name` has its lamps on at night."""
UNLIT = "scenario no lights"
"""A scenario's vehicle with this `role_name` stays dark at night."""

SIDEWALK_LIFT_M = 0.2
"""An actor on a sidewalk needs this `lift`, since a sidewalk's waypoints lie at the level of the road."""

_TRIGGER_M = 2.0
"""A scenario is triggered when the ego is this far before its trigger point, along the route."""
_SPAWN_SHIFTS_M = (0.0, 0.4, 0.8, 1.2, 1.6, 2.0)
"""An actor that the server refuses is tried again this far ahead of its spot."""
_SPAWN_LIFTS_M = (0.0, 0.3, 0.6)
"""A refused actor is tried at these heights. Any higher, it could be put on top of what is in its way."""
_JUNCTION_WITHIN_M = 250.0
"""A scenario that needs a junction is skipped if there is none this close beyond its trigger."""
_LEAST_ROOM_M = 15
"""A hazard is moved to before a junction only if that leaves more than this between it and the trigger."""
_MAKE_WAY_M = 8
"""A background car makes way for a new actor within this distance, plus a second of its travel."""
_MAKE_WAY_ASIDE_M = 2.6
"""A background car that is further to the side of a new actor need not make way."""
_ROUNDING_S = 1e-6
"""A wait ends this much early, so that rounding in the simulation time cannot add a tick to it."""
_AGENT_NOTES = (False, 1e9, 1e9, False)
"""An entry of `active_scenarios` ends with these four items, in which PDM-Lite keeps its own notes."""


@dataclass
class Cues:
    """The cues say what the scenarios did on one tick, for the log."""

    control: Control = field(default_factory=Control)
    """The ego gets this control. It is the agent's, unless a scenario has disturbed it."""
    switches: list[Switch] = field(default_factory=list)
    scenario_events: list[ScenarioEvent] = field(default_factory=list)
    emergency_vehicles: list[EmergencyVehicle] = field(default_factory=list)


class Play:
    """A play is one scenario's handle on the stage: it locates places, puts actors there, and waits.

    An argument named `ahead` is a distance beyond the trigger, along the route. Distances are in metres and speeds in
    m/s. A method that returns a `Script` takes time, and is called with `yield from`.
    """

    def __init__(self, stage: Stage, index: int, start: float, cues: Callable[[], Cues]) -> None:
        self.stage = stage
        self.ego = stage.ego
        self.route = stage.route
        self.index = index
        """The scenario has this position among those of its route."""
        self.start = start
        """The trigger lies at this distance along `route`."""
        self.cues = cues
        """A call of this function returns the current tick's cues."""
        self.rng: random.Random = stage.random(f"scenario {index}")
        self.traffic = Orders()
        """The background traffic obeys these orders until the scenario ends."""
        self.triggered = False
        self.sidelines: list[Script] = []
        """These scripts were started by `meanwhile`, and run beside the scenario's own."""
        self.undo = contextlib.ExitStack()
        """The callbacks on this stack run when the scenario ends."""

    # Locating

    def spot(self, ahead: float) -> Spot:
        """Returns the centre of the route's lane, that far beyond the trigger."""
        return self.route.lane_spot(self.start + ahead)

    def lanes_beside(self, ahead: float, side: Side) -> list[carla.Waypoint]:
        """Returns the road's other lanes on one side of the route, that far beyond the trigger, nearest first."""
        return lanes_beside(self.stage.road_map, self.route.lane(self.start + ahead), side)

    def next_lane(self, ahead: float, side: Side) -> Spot:
        """Returns the centre of the adjacent lane of any type, heading the route's way, or skips the scenario."""
        lanes = self.lanes_beside(ahead, side)
        if not lanes:
            raise Skip(f"there is no lane to the {side.name.lower()}")
        return Spot.of(lanes[0])._replace(yaw=self.spot(ahead).yaw)

    def short_of_junction(self, ahead: float, length: float = 0.0) -> float:
        """Returns `ahead`, or less if something of that length would otherwise reach into the next junction."""
        crossing = self.route.next_crossing(self.start)
        room = crossing.entry - self.start - length - 1 if crossing else math.inf
        return min(ahead, room) if room > _LEAST_ROOM_M else ahead

    def junction(self) -> Crossing:
        """Returns the route's next junction, and skips the scenario if there is none near and before the goal."""
        crossing = self.route.next_crossing(self.start)
        if crossing is None or crossing.entry > self.start + _JUNCTION_WITHIN_M:
            raise Skip("there is no junction ahead")
        self.hazard_at(crossing.entry - self.start)
        return crossing

    def hazard_at(self, ahead: float) -> None:
        """Skips the scenario if the route ends before the ego has come that far beyond the trigger."""
        beyond = self.start + ahead - self.route.end
        if beyond > 0:
            raise Skip(f"its hazard lies {beyond:.0f} m beyond the route's goal")

    # Placing and moving

    def place(
        self, model: Model, spot: Spot, role: str = UNLIT, lamps: int = 0, speed: float = 0.0, lift: float = 0.0
    ) -> ActorState:
        """Spawns an actor at a spot, from which background cars are removed, or skips the scenario.

        A vehicle stands on its hand brake until it is driven. `lift` raises the actor, as a sidewalk needs. If the
        server refuses it, it is tried higher, and then further on.
        """
        actor_manager = self.stage.actor_manager
        for actor in list(actor_manager.members):
            ahead, right = spot.offset_of(actor.x, actor.y)
            if actor.role == BACKGROUND and abs(right) < _MAKE_WAY_ASIDE_M and abs(ahead) < _MAKE_WAY_M + actor.speed:
                actor_manager.remove(actor)
        lifts = [lift, *(higher for higher in _SPAWN_LIFTS_M if higher > lift)]
        for shift, height in itertools.product(_SPAWN_SHIFTS_M, lifts):
            placed = self.try_place(model, spot.moved(shift), role, speed, height)
            if placed:
                if placed.is_vehicle:
                    actor_manager.set_lamps(placed, lamps)
                    actor_manager.control(placed, carla.VehicleControl(hand_brake=True))
                return placed
        raise Skip(f"there is no room for {model} at x={spot.x:.1f}, y={spot.y:.1f}")

    def try_place(self, model: Model, spot: Spot, role: str, speed: float, lift: float = 0.0) -> ActorState | None:
        """Spawns an actor exactly at a spot until the scenario ends, or returns None if the server refuses it."""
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
        """Gives the vehicle a `Driver` along the path, and returns it.

        A careful driver brakes for what is in its way, a forced one has its speed at once and keeps it through bends,
        and a lawful one stops for lights and signs.
        """
        distance, _ = path.nearest(actor.x, actor.y)
        stops = [stop for stop in self.stage.signals.stops_on(path) if stop.distance > distance] if lawful else []
        driver = Driver(actor, path, speed, careful, forced, stops, distance=distance)
        self.stage.drivers[actor] = driver
        return driver

    def move_straight(self, actor: ActorState, speed: float, distance: float) -> Script:
        """Moves an actor straight ahead, heedless of everything, and then removes it.

        The actor goes for that distance, or for the time that the distance should take.
        """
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
        """Ends the set-up, and waits until the ego reaches the trigger point. Every script waits here once."""
        yield
        yield from self.passed(-_TRIGGER_M)
        self.triggered = True

    def until(self, condition: Callable[[], object], at_most: float = math.inf) -> Script:
        """Waits until the condition holds, but for no more than `at_most` seconds."""
        deadline = self.stage.time + at_most - _ROUNDING_S
        while not condition() and self.stage.time < deadline:
            yield

    def wait(self, seconds: float) -> Script:
        yield from self.until(lambda: False, at_most=seconds)

    def passed(self, ahead: float) -> Script:
        """Waits until the ego is that far beyond the trigger, along the route."""
        yield from self.until(lambda: self.stage.progress >= self.start + ahead)

    def near(self, target: Spot | ActorState, metres: float) -> Script:
        """Waits until the ego is that close to the target, in a straight line."""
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
        """Waits until the ego has left the junction, and is `beyond` metres past its exit."""
        yield from self.passed(crossing.exit + beyond - self.start)

    def announce(self, kind: str, first: ActorState, last: ActorState | None, side: Side | None = None) -> None:
        """Tells a privileged agent of a hazard, in the shape that PDM-Lite expects of `active_scenarios`."""
        entry: list[object] = [first, last]
        if side:
            entry.append(side.name.lower())
        self.stage.announce(kind, [*entry, *_AGENT_NOTES])

    # The ego's criteria

    def switch(self, check: Literal["blocked", "wrong_direction"], on: bool) -> None:
        """Records in the log that a check of the ego is switched on or off from this tick."""
        self.cues().switches.append(Switch(check=check, on=on))

    def suspend(self, check: Literal["blocked", "wrong_direction"]) -> None:
        """Switches that check of the ego off until the scenario ends."""
        self.switch(check, False)
        self.undo.callback(self.switch, check, True)
