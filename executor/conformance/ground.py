"""A proving ground: the ego on a clear stretch of road that leads to a turn."""

import contextlib
import queue
import random
from collections.abc import Callable
from typing import Any

import carla

from executor.episode.session import Session
from recorder import InputError
from scenarios.lane_graph import lane_key, position
from scenarios.stage.actors import ActorState
from scenarios.stage.lanes import Spot, follow, is_drivable, turn_between, yaw_of
from scenarios.stage.models import EGO, Model, Models
from scenarios.stage.stage import Stage

_STRAIGHT_M = 50.0
"""The ego starts on a straight of this length."""
_BEYOND_M = 60.0
"""The route goes on for this distance after the straight, and turns within it."""
_SETTLING_TICKS = 10
"""The world is stepped this often after anything is spawned."""


class ProvingGround(contextlib.ExitStack):
    """A freshly loaded town with an ego and a stage. Closing it removes all that was put there."""

    def __init__(self, session: Session, town: str, heartbeat: Callable[[], None]) -> None:
        super().__init__()
        self.session = session
        self.town = town
        self._heartbeat = heartbeat
        self._rng = random.Random(0)
        planner = session.load(town)
        self.world = session.world
        self.engine = session.engine
        lane = _lane_with_a_turn(planner.road_map)
        blueprint = Models(self.world, self.engine).pick(EGO, "hero", self._rng)
        start = lane[0].transform
        ego = self.world.spawn_actor(blueprint, carla.Transform(start.location + carla.Location(z=0.5), start.rotation))
        self.callback(session.clean_up, ego.destroy)
        self.world.tick()
        plan = planner.plan_between((position(lane[0]), position(lane[-1])))
        self.stage = Stage(session.client, self.engine, planner, plan, ego, "conformance")
        self.callback(session.clean_up, self.stage.actor_manager.dismiss)
        self.ego = self.stage.ego
        self.tick(_SETTLING_TICKS)

    def moved_to(self, town: str) -> "ProvingGround":
        """Clears this ground, and returns one in another town, which is cleared in its place."""
        self.close()
        return self.enter_context(ProvingGround(self.session, town, self._heartbeat))

    def tick(self, count: int = 1) -> int:
        """Sends the controls and steps the world that many times, and returns the last frame."""
        for _ in range(count):
            self.stage.act()
            self.stage.tick()
            snapshot = self.world.get_snapshot()
            self.stage.refresh(snapshot, self.stage.time + snapshot.timestamp.delta_seconds)
            self._heartbeat()
        return int(self.stage.frame)

    def press(self, throttle: float, ticks: int) -> None:
        """Holds the ego's throttle there for that many ticks."""
        for _ in range(ticks):
            self.stage.actor_manager.control(self.ego, carla.VehicleControl(throttle))
            self.tick()

    def ahead(self, metres: float) -> Spot:
        """Returns the spot on the route that far ahead of the ego."""
        return self.stage.route.spot(self.stage.progress + metres)

    def height_of(self, actor: ActorState) -> float:
        """Returns the height of the actor's origin above the nearest driving lane."""
        return actor.z - position(self.stage.road_map.get_waypoint(carla.Location(*actor.spot[:3])))[2]

    def try_place(self, model: Model, spot: Spot, lift: float = 0.0) -> ActorState | None:
        """Spawns an actor there, or returns None if there is no room."""
        return self.stage.actor_manager.spawn(model, spot, "scenario", self._rng, lift=lift)

    def place(self, model: Model, spot: Spot) -> ActorState:
        """Spawns an actor there and lets it settle. Raises if there is no room."""
        actor = self.try_place(model, spot)
        if actor is None:
            raise RuntimeError(f"there was no room for {model}")
        self.tick(_SETTLING_TICKS)
        return actor

    def listen(self, kind: str, note: Callable[[Any], Any] = lambda data: data) -> "queue.SimpleQueue[Any]":
        """Attaches a new sensor to the ego, and returns a queue of what `note` makes of each message on arrival."""
        arrivals: queue.SimpleQueue[Any] = queue.SimpleQueue()
        blueprint = self.world.get_blueprint_library().find(kind)
        sensor = self.world.spawn_actor(blueprint, carla.Transform(carla.Location(z=2)), attach_to=self.ego.carla_actor)
        sensor.listen(lambda data: arrivals.put(note(data)))
        self.callback(sensor.destroy)
        self.callback(sensor.stop)
        self.tick(_SETTLING_TICKS)
        return arrivals


def _lane_with_a_turn(road_map: carla.Map) -> list[carla.Waypoint]:
    """Returns the waypoints of the town's first straight lane that leads into a turn."""
    for start in sorted(filter(is_drivable, road_map.generate_waypoints(10.0)), key=position):
        straight = follow(start, _STRAIGHT_M)
        if all(not w.is_junction and abs(turn_between(yaw_of(start), yaw_of(w))) < 2 for w in straight):
            lane = straight + follow(straight[-1], _BEYOND_M, lambda _, ways: max(ways, key=lane_key))[1:]
            if abs(turn_between(yaw_of(start), yaw_of(lane[-1]))) > 60 and not lane[-1].is_junction:
                return lane
    raise InputError(f"the town has no straight of {_STRAIGHT_M:.0f} m before a turn; give another --town")
