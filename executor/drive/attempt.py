"""One attempt at a route: set the stage, drive, close the log, and leave nothing behind."""

import contextlib
import importlib.metadata
import time
import traceback
from collections.abc import Iterator

import carla
from pydantic import ValidationError

from executor.agents.interface import AgentFactory, Briefing
from executor.drive.loop import OnTick, TickLoop
from executor.drive.session import Session
from executor.errors import ServerError
from executor.task import Task
from recorder import AttemptWriter, End, EndReason, InputError, Meta
from recorder.attempt import EgoInfo, Plan, ScenarioInfo
from recorder.errors import first_problem
from scenarios.pilot import STEP_S
from scenarios.script.director import Director
from scenarios.stage.convert import map_lane
from scenarios.stage.stage import Stage

EGO_BLUEPRINT = "vehicle.lincoln.mkz_2020"
WARM_UP_TICKS = 10
"""After the sensors are attached; neither counted nor scored. A real server loses their first frames."""
SETTLING_TICKS = 10
"""After the end, unrecorded, for the last ticks' collision events to arrive."""

_SETTLING_S = 0.05
_SPAWN_CLEARANCE_M = 0.2


def drive_attempt(session: Session, task: Task, make_agent: AgentFactory, on_tick: OnTick) -> End:
    planner = session.load(task.route.town)
    plan = planner.plan(task.route)
    with _ego(session, task, plan) as (ego, sensor), contextlib.ExitStack() as stack:
        # Not the route's id: the same route must give the same traffic under any name.
        seed = f"{task.setup.seed} {task.repetition} {task.route.keypoints[0]} {task.route.keypoints[-1]}"
        stage = Stage(session.client, session.world, planner, plan, ego, seed)
        director = Director(stage, task.route, task.background)
        stack.callback(session.clean_up, director.close)
        meta = _meta(task, stage)
        writer = stack.enter_context(AttemptWriter(task.folder, meta))
        loop = TickLoop(stage, director, meta, writer)
        started = time.monotonic()
        try:
            sensor.listen(loop.lines.on_collision)
            director.set_up()
            reason, message = _drive(loop, Briefing(stage, meta), make_agent, on_tick)
        except (RuntimeError, ServerError) as error:
            reason, message = EndReason.SIMULATION_CRASHED, str(error)
        except ValidationError as error:
            reason, message = EndReason.SIMULATION_CRASHED, f"the server reported {first_problem(error)}"
        wall_time = time.monotonic() - started
        session.clean_up(lambda: _idle(stage.world, SETTLING_TICKS))
        time.sleep(_SETTLING_S)
        loop.lines.write_all_but(0)
        return writer.finish(reason, loop.sim_time, wall_time, message)


def _drive(
    loop: TickLoop, briefing: Briefing, make_agent: AgentFactory, on_tick: OnTick
) -> tuple[EndReason, str | None]:
    try:
        agent = make_agent(briefing)
    except Exception:
        return EndReason.AGENT_SETUP_FAILED, traceback.format_exc()
    _idle(briefing.stage.world, WARM_UP_TICKS)
    return loop.run(agent, on_tick)


def _idle(world: carla.World, ticks: int) -> None:
    for _ in range(ticks):
        world.tick()


@contextlib.contextmanager
def _ego(session: Session, task: Task, plan: Plan) -> Iterator[tuple[carla.Vehicle, carla.Sensor]]:
    """The ego and its collision sensor, which are removed whatever happens."""
    world, start = session.world, plan.points[0]
    library = world.get_blueprint_library()
    if not library.filter(EGO_BLUEPRINT):
        raise ServerError(f"the server has no blueprint {EGO_BLUEPRINT} for the ego")
    blueprint = library.find(EGO_BLUEPRINT)
    blueprint.set_attribute("role_name", "hero")
    location = carla.Location(*start.location) + carla.Location(z=_SPAWN_CLEARANCE_M)
    ego = world.try_spawn_actor(blueprint, carla.Transform(location, carla.Rotation(start.pitch, start.yaw)))
    if ego is None:
        raise InputError(f"route {task.route.id} in {task.route.town}: something stands where the ego starts")
    sensor = None
    try:
        sensor = world.spawn_actor(library.find("sensor.other.collision"), carla.Transform(), attach_to=ego)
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
    spawn_lane = map_lane(stage.road_map.get_waypoint(ego.actor.get_location()))
    return Meta(
        tachograph_version=importlib.metadata.version("carla-tachograph"),
        started=time.time(),
        setup=task.setup,
        route=route.info(),
        repetition=task.repetition,
        map_sha256=stage.planner.map_sha256,
        weather=route.weathers[0].weather,
        weather_id=route.weather_id,
        step=STEP_S,
        limits="bench2drive 0.0.4",
        scenarios=tuple(ScenarioInfo(name=scenario.name, type=scenario.type) for scenario in route.scenarios),
        ego=EgoInfo(blueprint=ego.type_id, extent=ego.extent, spawn_lane=spawn_lane),
        plan=stage.route.plan,
        lights=tuple(light.record for light in stage.signals.lights),
        stop_signs=tuple(stage.signals.stop_signs),
    )
