"""The stage holds all that lives for one attempt and is shared by the scenarios, the traffic and the executor."""

import contextlib
import random
import time
from collections.abc import Callable, Iterable

import carla

from recorder.attempt import Plan
from scenarios.engines import Engine
from scenarios.planner import Planner
from scenarios.stage.actor_manager import ActorManager
from scenarios.stage.actors import ActorCache, ActorState
from scenarios.stage.driver import Driver, find_leads
from scenarios.stage.ego_route import EgoRoute
from scenarios.stage.lanes import Spot
from scenarios.stage.signals import Signals

_LONGEST_REACH_M = 5
"""No actor's outline is expected to reach further from its centre."""
_FREE_ASIDE_M = 1.3
"""An actor whose outline is further to the side of a spot leaves its lane free."""
_SAME_LEVEL_M = 3
"""An actor that is further above or below a spot leaves its lane free."""


class Stage:
    """The stage is one attempt's world as scenarios see it: the route, the signals, the actors and their drivers."""

    def __init__(
        self, client: carla.Client, engine: Engine, planner: Planner, plan: Plan, ego: carla.Vehicle, seed: str
    ) -> None:
        self.client = client
        self.engine = engine
        world = ego.get_world()
        self.world = world
        self.planner = planner
        self.road_map = planner.road_map
        self.route = EgoRoute(self.road_map, plan)
        self.signals = Signals(world, self.road_map, plan)
        self.actor_cache = ActorCache(world, ego, engine)
        self.ego = self.actor_cache.ego
        self.actor_manager = ActorManager(client, world, self.road_map, engine, self.actor_cache)
        self.drivers: dict[ActorState, Driver] = {}
        self.progress = self.route.start
        """The ego is at this distance along `route`."""
        self.hazards: list[tuple[str, list[object]]] = []
        """These entries are still to be added to an agent's `active_scenarios`. An actor stands as `{"actor": id}`."""
        self.pause_s = 0.0
        """At least this time passes from the end of one tick to the next."""
        self.tick_guard: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
        """Each tick is made inside a block of this function, so that a scenario source can watch for a hang."""
        self._ticked_at = 0.0
        self.ticked_to: int = world.get_snapshot().frame
        """Our last tick made this frame."""
        self.foreign_ticks = 0
        """This many frames were made by somebody else."""
        self._seed = seed
        self.refresh(world.get_snapshot(), 0.0)

    def random(self, purpose: str) -> random.Random:
        """Returns a seeded generator for one purpose, so that what one draws does not shift what another gets."""
        return random.Random(f"{self._seed} {purpose}")

    def tick(self) -> int:
        """Steps the world by one frame and returns its number. Frames that others have made meanwhile are counted."""
        rest_s = self._ticked_at + self.pause_s - time.monotonic()
        if rest_s > 0:
            time.sleep(rest_s)
        with self.tick_guard():
            frame = int(self.world.tick())
        self._ticked_at = time.monotonic()
        self.foreign_ticks += max(frame - self.ticked_to - 1, 0)
        self.ticked_to = frame
        return frame

    def announce(self, kind: str, data: Iterable[object]) -> None:
        """Tells a privileged leaderboard agent of a hazard."""
        self.hazards.append(
            (kind, [{"actor": item.id} if isinstance(item, ActorState | carla.Actor) else item for item in data])
        )

    def refresh(self, snapshot: carla.WorldSnapshot, sim_time: float) -> None:
        """Reads a new frame: the actors, the lights, and how far the ego and each driver have come."""
        self.time = sim_time
        self.frame = snapshot.frame
        self.actor_cache.refresh(snapshot)
        self.signals.refresh()
        self.progress, _ = self.route.locate(self.ego.x, self.ego.y, self.progress)
        self.speed_limit: float = self.ego.carla_actor.get_speed_limit() / 3.6
        """The ego is under this speed limit, in m/s."""
        self.drivers = {actor: driver for actor, driver in self.drivers.items() if actor in self.actor_cache}
        for actor, driver in self.drivers.items():
            driver.distance, _ = driver.path.locate(actor.x, actor.y, driver.distance)

    def is_free(self, spot: Spot, length: float) -> bool:
        """Returns whether the lane is empty for `length` metres ahead of the spot and behind it."""
        near = length + _LONGEST_REACH_M
        for actor in self.actor_cache.by_id.values():
            if abs(actor.x - spot.x) < near and abs(actor.y - spot.y) < near and actor.is_solid:
                ahead, right = spot.offset_of(actor.x, actor.y)
                beside = (
                    abs(right) > _FREE_ASIDE_M + actor.reach(spot.yaw + 90) or abs(actor.z - spot.z) > _SAME_LEVEL_M
                )
                if abs(ahead) < length + actor.reach(spot.yaw) and not beside:
                    return False
        return True

    def act(self) -> None:
        """Lets every driver drive, and sends the tick's commands."""
        drivers = [driver for actor, driver in self.drivers.items() if actor in self.actor_cache]
        solid = [actor for actor in self.actor_cache.by_id.values() if actor.is_solid]
        find_leads([driver for driver in drivers if driver.careful], solid)
        for driver in drivers:
            driver.act(self.actor_manager, self.signals)
        self.actor_manager.flush()
