"""One attempt at a route: set the stage, drive, close the log, and leave nothing behind."""

import contextlib
import importlib.metadata
import json
import time
from collections.abc import Iterator

import carla
from pydantic import ValidationError

from executor.agents.interface import AgentContext, AgentFactory
from executor.drive.loop import Scenarios, TickLoop
from executor.drive.session import Session, weather_of
from executor.drive.watch import Watch
from executor.errors import (
    AgentError,
    AgentKilled,
    CodeError,
    Interrupted,
    InvalidSensors,
    ScenarioError,
    ServerError,
    blaming,
)
from executor.identity.attempt_inputs import AttemptInputs
from executor.task import SIGNAL_LAG_S, Task
from recorder import AttemptWriter, End, EndReason, InputError, Meta
from recorder.attempt import OFFICIAL_FILE, EgoInfo, Failure, Plan, ScenarioInfo
from recorder.errors import first_problem
from recorder.files import require_space, write_atomically
from recorder.lanes import LANES_FILE
from scenarios.controllers import STEP_S
from scenarios.manager import ScenarioManager
from scenarios.official.manager import OfficialScenarioManager
from scenarios.outlines import outlines_json
from scenarios.stage.convert import map_lane
from scenarios.stage.models import EGO, Models
from scenarios.stage.stage import Stage
from scoring.score import FAILURES

WARM_UP_TICKS = 10
"""After the sensors are attached; neither counted nor scored. A real server loses their first frames."""
SETTLING_TICKS = 10
"""After the end, unrecorded, for the last ticks' collision events to arrive."""

_SETTLING_S = 0.05
_SPAWN_CLEARANCE_M = 0.2


def drive_attempt(session: Session, task: Task, make_agent: AgentFactory, inputs: AttemptInputs, watch: Watch) -> End:
    planner = session.load(task.route.town)
    watch.heartbeat("load")
    plan = planner.plan(task.route)
    with _ego(session, task, plan) as (ego, sensor), contextlib.ExitStack() as at_end:
        # Not the route's id: the same route must give the same traffic under any name.
        seed = f"{task.setup.seed} {task.repetition} {task.route.keypoints[0]} {task.route.keypoints[-1]}"
        stage = Stage(session.client, session.engine, planner, plan, ego, seed)
        director = _director(stage, task)
        at_end.callback(session.clean_up, director.close)
        meta = _meta(task, stage)
        writer = at_end.enter_context(AttemptWriter(task.folder, meta))
        write_atomically(task.folder / LANES_FILE, outlines_json(planner, plan), durable=False)
        loop = TickLoop(stage, director, meta, writer, sensor.id)
        started, failure = time.monotonic(), None
        try:
            sensor.listen(loop.lines.on_collision)
            try:
                with blaming(ScenarioError):
                    director.set_up()
                watch.heartbeat("load")
                with blaming(AgentError):
                    agent = make_agent(AgentContext(stage, meta, at_end))
                inputs.check(meta.map_sha256)
                _idle(stage, WARM_UP_TICKS)
                watch.heartbeat("tick")
                reason = loop.run(agent, watch)
            except CodeError as error:
                _rule_out_other_causes(session, task, watch)
                reason, failure = _reason_for(error, loop.ticks), error.failure
        except Interrupted:
            reason = EndReason.INTERRUPTED
        except (RuntimeError, ServerError) as error:
            reason, failure = _crash(str(error), watch)
        except ValidationError as error:
            reason, failure = EndReason.SIMULATION_CRASHED, Failure(cause=f"the server reported {first_problem(error)}")
        end = End.of(reason, failure, loop.ticks, loop.sim_time, time.monotonic() - started)
        if isinstance(director, OfficialScenarioManager) and task.official_criteria and not end.gap:
            record = director.record(FAILURES.get(reason, "") if failure or reason is EndReason.TICK_CAP else "")
            write_atomically(task.folder / OFFICIAL_FILE, json.dumps(record, indent=2).encode())
        session.clean_up(lambda: _idle(stage, SETTLING_TICKS))
        time.sleep(_SETTLING_S)
        loop.lines.write_all_but(0)
        if not end.gap:
            inputs.enter(crashed=reason is EndReason.AGENT_CRASHED)
        return writer.finish(reason, end.sim_time, end.wall_time, failure)


def _director(stage: Stage, task: Task) -> Scenarios:
    if task.checkout is None:
        return ScenarioManager(stage, task.route, task.background)
    return OfficialScenarioManager(
        stage, task.route, task.checkout, task.traffic_manager_port, task.setup.seed, task.official_criteria
    )


def _reason_for(error: CodeError, ticks: int) -> EndReason:
    if isinstance(error, ScenarioError):
        return EndReason.SCENARIO_FAILED
    if isinstance(error, AgentKilled):
        return EndReason.AGENT_KILLED
    if isinstance(error, InvalidSensors):
        return EndReason.SENSORS_INVALID
    return EndReason.AGENT_CRASHED if ticks else EndReason.AGENT_SETUP_FAILED


def _rule_out_other_causes(session: Session, task: Task, watch: Watch) -> None:
    """Code also fails when its server has, when the disk is full, and when a scheduler signals the whole job."""
    time.sleep(SIGNAL_LAG_S)
    watch.heartbeat()
    session.ping()
    require_space(task.folder)


def _crash(message: str, watch: Watch) -> tuple[EndReason, Failure | None]:
    """A server that is stopped together with the run has not crashed."""
    time.sleep(SIGNAL_LAG_S)
    try:
        watch.heartbeat()
    except Interrupted:
        return EndReason.INTERRUPTED, None
    return EndReason.SIMULATION_CRASHED, Failure(cause=message)


def _idle(stage: Stage, ticks: int) -> None:
    for _ in range(ticks):
        stage.tick()


@contextlib.contextmanager
def _ego(session: Session, task: Task, plan: Plan) -> Iterator[tuple[carla.Vehicle, carla.Sensor]]:
    """The ego and its collision sensor, which are removed whatever happens."""
    world, start = session.world, plan.points[0]
    (blueprint,) = Models(world, session.engine).matching(EGO)
    blueprint.set_attribute("role_name", "hero")
    location = carla.Location(*start.location) + carla.Location(z=_SPAWN_CLEARANCE_M)
    ego = world.try_spawn_actor(blueprint, carla.Transform(location, carla.Rotation(start.pitch, start.yaw)))
    if ego is None:
        raise InputError(f"route {task.route.id} in {task.route.town}: something stands where the ego starts")
    sensor = None
    try:
        collisions = world.get_blueprint_library().find("sensor.other.collision")
        sensor = world.spawn_actor(collisions, carla.Transform(), attach_to=ego)
        world.tick()
        yield ego, sensor
    finally:
        if sensor is not None:
            sensor.stop()
            session.clean_up(sensor.destroy)
        session.clean_up(ego.destroy)
        session.clean_up(world.tick)


def _meta(task: Task, stage: Stage) -> Meta:
    route, ego = task.route, stage.ego
    wanted, is_fixed = route.weathers[0].weather, stage.engine.fixed_weather
    spawn_lane = map_lane(stage.road_map.get_waypoint(ego.carla_actor.get_location()))
    return Meta(
        tachograph_version=importlib.metadata.version("carla-tachograph"),
        started=time.time(),
        setup=task.setup,
        route=route.info(),
        repetition=task.repetition,
        map_sha256=stage.planner.map_sha256,
        weather=weather_of(stage.world) if is_fixed else wanted,
        requested_weather=wanted if is_fixed else None,
        weather_id=None if is_fixed else route.weather_id,
        step=STEP_S,
        limits="bench2drive 0.0.4",
        scenarios=tuple(ScenarioInfo(name=scenario.name, type=scenario.type) for scenario in route.scenarios),
        ego=EgoInfo(blueprint=ego.type_id, extent=ego.extent, spawn_lane=spawn_lane),
        plan=stage.route.plan,
        lights=tuple(light.record for light in stage.signals.lights),
        stop_signs=tuple(stage.signals.stop_signs),
    )
