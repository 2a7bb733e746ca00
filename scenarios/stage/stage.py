"""Everything that lives for one attempt and is shared by the scenarios, the traffic and the executor."""

import random
import time
from collections.abc import Iterable

import carla

from recorder.attempt import Plan
from scenarios.engines import Engine
from scenarios.planner import Planner
from scenarios.stage.actor_manager import ActorManager
from scenarios.stage.actors import ActorCache, ActorState
from scenarios.stage.driver import Driver
from scenarios.stage.ego_route import EgoRoute
from scenarios.stage.lanes import Spot
from scenarios.stage.lead_vehicle import find_leads
from scenarios.stage.signals import Signals


class Stage:
    def __init__(
        self, client: carla.Client, engine: Engine, planner: Planner, plan: Plan, ego: carla.Vehicle, seed: str
    ) -> None:
        self.client = client
        self.engine = engine
        self.world = world = ego.get_world()
        self.planner = planner
        self.road_map = planner.road_map
        self.route = EgoRoute(self.road_map, plan)
        self.signals = Signals(world, self.road_map, plan)
        self.actor_cache = ActorCache(world, ego, engine)
        self.ego = self.actor_cache.ego
        self.actor_manager = ActorManager(client, world, self.road_map, engine, self.actor_cache)
        self.drivers: dict[ActorState, Driver] = {}
        self.progress = self.route.start
        """The ego's distance along `route`."""
        self.hazards: list[tuple[str, list[object]]] = []
        """New entries for an agent's `active_scenarios`. An actor stands as `{"actor": id}`."""
        self.pause_s = 0.0
        """The least time from the end of one tick to the next."""
        self._ticked_at = 0.0
        self.ticked_to: int = world.get_snapshot().frame
        """The frame that our last tick made."""
        self.foreign_ticks = 0
        """How many frames were made by somebody else."""
        self._seed = seed
        self.refresh(world.get_snapshot(), 0.0)

    def random(self, purpose: str) -> random.Random:
        """A generator of its own for each purpose, so that what one draws does not shift what another gets."""
        return random.Random(f"{self._seed} {purpose}")

    def tick(self) -> int:
        if (rest_s := self._ticked_at + self.pause_s - time.monotonic()) > 0:
            time.sleep(rest_s)
        frame, self._ticked_at = int(self.world.tick()), time.monotonic()
        self.foreign_ticks += max(frame - self.ticked_to - 1, 0)
        self.ticked_to = frame
        return frame

    def announce(self, kind: str, data: Iterable[object]) -> None:
        """Tells a privileged leaderboard agent of a hazard."""
        self.hazards.append(
            (kind, [{"actor": item.id} if isinstance(item, ActorState | carla.Actor) else item for item in data])
        )

    def refresh(self, snapshot: carla.WorldSnapshot, sim_time: float) -> None:
        self.time, self.frame = sim_time, snapshot.frame
        self.actor_cache.refresh(snapshot)
        self.signals.refresh()
        self.progress, _ = self.route.locate(self.ego.x, self.ego.y, self.progress)
        self.speed_limit: float = self.ego.carla_actor.get_speed_limit() / 3.6
        """The ego's, in m/s."""
        self.drivers = {actor: driver for actor, driver in self.drivers.items() if actor in self.actor_cache}
        for actor, driver in self.drivers.items():
            driver.distance, _ = driver.path.locate(actor.x, actor.y, driver.distance)

    def is_free(self, spot: Spot, length: float) -> bool:
        """Whether the lane is empty for that far ahead of the spot and behind it."""
        for actor in self.actor_cache.by_id.values():
            if abs(actor.x - spot.x) < length + 5 and abs(actor.y - spot.y) < length + 5 and actor.is_solid:
                ahead, right = spot.offset_of(actor.x, actor.y)
                beside = abs(right) > 1.3 + actor.reach(spot.yaw + 90) or abs(actor.z - spot.z) > 3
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
