"""One drive along a route, stepped by whoever holds it. It observes; its only verdict is when to stop."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import carla

from executor.agents.host.rig import Rig
from executor.agents.host.sensor_rules import checked_sensor
from executor.config import RunConfig
from executor.drive.meddling import find_meddling
from executor.drive.observer import Observation, Observer
from executor.drive.pending_ticks import PendingTicks
from executor.drive.session import Session
from executor.errors import Meddling, ScenarioError, ServerError, blaming
from recorder import Control, EndReason, InputError, TickRecord
from recorder.attempt import Plan
from recorder.ticks import Timings
from scenarios.manager import ScenarioManager
from scenarios.official.manager import OfficialScenarioManager
from scenarios.route_file import Route
from scenarios.stage.convert import map_lane
from scenarios.stage.models import EGO, Models
from scenarios.stage.stage import Stage
from scoring.rule_sets import RULE_SETS

WARM_UP_TICKS = 10
"""After the sensors are attached; neither counted nor scored. A real server loses their first frames."""
SETTLING_TICKS = 10
"""After the end, unrecorded, for the last ticks' collision events to arrive."""

_SETTLING_S = 0.05
_WARM_UP_WAIT_S = 5.0
_SPAWN_CLEARANCE_M = 0.2


class Episode:
    """`reset`, then `step` until it returns None, then `close`. `take_ticks` gives the lines of the log."""

    def __init__(
        self,
        session: Session,
        config: RunConfig,
        route: Route,
        repetition: int = 0,
        *,
        sensors: Sequence[dict[str, Any]] = (),
        sensor_period: int = 1,
        background: bool = True,
        traffic_manager_port: int = 0,
    ) -> None:
        """`sensors` are described as an agent on the track for data describes its own.

        Their data is in the first observation, and then in one of every `sensor_period`. Images are read-only.
        """
        self.session, self._config, self._route, self._repetition = session, config, route, repetition
        self._sensors, self._sensor_period = [checked_sensor(each, for_data=True) for each in sensors], sensor_period
        self._background, self._traffic_manager_port = background, traffic_manager_port
        self._held = contextlib.ExitStack()
        self._is_prepared = self._is_driving = False
        self._lapped_ns = 0
        self.on_frame: Callable[[int], None] = lambda frame: None
        """Called as soon as the world has stepped, so that an agent in another process can work while we observe."""

    def __enter__(self) -> "Episode":
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def prepare(self) -> None:
        """Loads the town, spawns the ego and sets the scenarios up. Call it to set an agent up before `reset`."""
        self._held.close()
        session, config, route = self.session, self._config, self._route
        planner = session.load(route.town)
        plan = planner.plan(route)
        ego = self._spawn_ego(plan)
        # Not the route's id: the same route must give the same traffic under any name.
        seed = f"{config.seed} {self._repetition} {route.keypoints[0]} {route.keypoints[-1]}"
        self.stage = stage = Stage(session.client, session.engine, planner, plan, ego, seed)
        self.spawn_lane = map_lane(stage.road_map.get_waypoint(ego.get_location()))
        self.scenarios = (
            OfficialScenarioManager(
                stage, route, config.bench2drive, self._traffic_manager_port, config.seed, config.official_criteria
            )
            if config.bench2drive
            else ScenarioManager(stage, route, self._background)
        )
        self._held.callback(session.clean_up, self.scenarios.close)
        self._observer, self._pending = Observer(stage), PendingTicks()
        self._limits = config.rules.live_limits(plan)
        self._most_ticks = config.most_ticks
        self._stop_on = RULE_SETS[config.stop_on].live_limits(plan) if config.stop_on else None
        self._collision_sensor.listen(self._pending.on_collision)
        rig_seed = stage.random("rig").getrandbits(32)
        self._rig = Rig(ego, self._sensors, list(planner.geo_origin), rig_seed, lend_images=True)
        self.ticks, self.sim_time = 0, 0.0
        self.end_reason: EndReason | None = None
        with self._blaming_the_scenarios():
            self.scenarios.set_up()
        self._is_prepared = True

    def reset(self) -> Observation | None:
        """Begins the drive in a freshly loaded town, and returns its first tick."""
        if not self._is_prepared:
            self.prepare()
        self._is_prepared, self._is_driving = False, True
        self._held.callback(self.session.clean_up, self._rig.remove)
        self._rig.attach(self.stage.world)
        for _ in range(WARM_UP_TICKS):
            self._rig.catch_up(self.stage.tick(), _WARM_UP_WAIT_S)
        return self._advance()

    def step(self, control: Control) -> Observation | None:
        """Applies the control that answers the last observation. None says that the route has ended."""
        stage, seen = self.stage, self._seen
        self.lap("agent")
        with self._blaming_the_scenarios():
            cues = self.scenarios.step(control)
            applied = cues.control.clamped()
            woken = stage.actor_manager.control(stage.ego, carla.VehicleControl(**dict(applied)))
            stage.act()
        self.lap("scenarios")
        detail = {
            "switches": tuple(cues.switches),
            "scenario_events": tuple(cues.scenario_events),
            "emergency_vehicles": tuple(cues.emergency_vehicles),
            "requested_control": control,
            "applied_control": applied,
            "woken": woken,
            "timings_us": Timings(**self._laps),
        }
        tick = seen.tick.model_copy(update={"timestamp": time.time(), "detail": seen.detail.model_copy(update=detail)})
        self.end_reason = self._limits.step(tick)
        if self._limits.at_goal:
            tick = tick.model_copy(update={"route_completion": 100.0})
        if not self.end_reason and self._stop_on and self._stop_on.step(tick):
            self.end_reason = EndReason.CUT_SHORT
        self._pending.add(stage.frame, tick)
        self.ticks = tick.tick
        return None if self.end_reason else self._advance()

    def take_ticks(self) -> list[TickRecord]:
        """The lines that are complete and not yet taken. During the drive, the latest awaits its collision events."""
        return self._pending.take_all_but(1 if self._is_driving else 0)

    def settle(self) -> None:
        """Ends the drive, and waits for its last collision events. The ego and the scenarios are still there."""
        if self._is_driving:
            self._is_driving = False
            self.session.clean_up(self._rig.remove)
            self.session.clean_up(lambda: self._idle(SETTLING_TICKS))
            time.sleep(_SETTLING_S)

    def close(self) -> None:
        """Settles, and removes all that the episode has put into the world."""
        self.settle()
        self._held.close()

    def lap(self, phase: str) -> None:
        """Books the time since the last lap to one of the fields of `Timings`."""
        before, self._lapped_ns = self._lapped_ns, time.perf_counter_ns()
        self._laps[phase] += (self._lapped_ns - before) // 1000

    def _advance(self) -> Observation | None:
        stage = self.stage
        self._laps, self._lapped_ns = dict.fromkeys(Timings.model_fields, 0), time.perf_counter_ns()
        stage.tick()
        snapshot = stage.world.get_snapshot()
        if deed := find_meddling(stage, snapshot, self._collision_sensor.id):
            raise Meddling(deed)
        self.sim_time += snapshot.timestamp.delta_seconds
        if self.ticks == self._most_ticks:
            self.end_reason = EndReason.TICK_CAP
            return None
        self.lap("server")
        self.on_frame(snapshot.frame)
        sensors = {} if self.ticks % self._sensor_period else self._read_sensors(snapshot.frame)
        self.lap("sensors")
        ego = self._observer.ego_state(snapshot)
        stage.refresh(snapshot, self.sim_time)
        self._seen = self._observer.observe(self.ticks + 1, ego, sensors)
        self.lap("observe")
        return self._seen

    def _read_sensors(self, frame: int) -> dict[str, Any]:
        try:
            return self._rig.read(frame, self.sim_time, lambda: self.stage.road_map, self._config.deadline_s("tick"))
        except TimeoutError as error:
            raise ServerError(str(error)) from None

    def _idle(self, ticks: int) -> None:
        for _ in range(ticks):
            self.stage.tick()

    def _spawn_ego(self, plan: Plan) -> carla.Vehicle:
        session, world, start = self.session, self.session.world, plan.points[0]
        (blueprint,) = Models(world, session.engine).matching(EGO)
        blueprint.set_attribute("role_name", "hero")
        location = carla.Location(*start.location) + carla.Location(z=_SPAWN_CLEARANCE_M)
        ego = world.try_spawn_actor(blueprint, carla.Transform(location, carla.Rotation(start.pitch, start.yaw)))
        if ego is None:
            raise InputError(f"route {self._route.id} in {self._route.town}: something stands where the ego starts")
        self._held.callback(session.clean_up, world.tick)
        self._held.callback(session.clean_up, ego.destroy)
        self._held.callback(session.clean_up, lambda: _destroy_sensors(session, ego))
        collisions = world.get_blueprint_library().find("sensor.other.collision")
        self._collision_sensor = sensor = world.spawn_actor(collisions, carla.Transform(), attach_to=ego)
        self._held.callback(session.clean_up, sensor.destroy)
        self._held.callback(sensor.stop)
        world.tick()
        return ego

    @contextlib.contextmanager
    def _blaming_the_scenarios(self) -> Iterator[None]:
        try:
            with blaming(ScenarioError):
                yield
        except ScenarioError:
            self.session.ping()  # a script also fails when its server has
            raise


def _destroy_sensors(session: Session, ego: carla.Vehicle) -> None:
    """Those that a killed agent has left. On a large map they would turn dormant, which can crash the server."""
    session.world.tick()  # a client learns of another's actors only from a frame
    for sensor in session.world.get_actors().filter("sensor.*"):
        if sensor.parent is not None and sensor.parent.id == ego.id:
            sensor.destroy()
