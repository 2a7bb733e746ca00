"""One attempt at a route: set the stage, drive, close the log, and leave nothing behind."""

import contextlib
import importlib.metadata
import time
import traceback
from collections.abc import Iterator

import carla
from pydantic import ValidationError

from executor.agents.interface import AgentFactory, Briefing
from executor.drive.convert import map_lane, vector
from executor.drive.loop import OnTick, TickLoop
from executor.drive.observer import Observer
from executor.drive.session import Session, Town
from executor.drive.survey import SurveyedLight, survey
from executor.errors import ServerError
from executor.task import Task
from recorder import AttemptWriter, End, EndReason, InputError, Meta
from recorder.attempt import EgoInfo, Plan, ScenarioInfo, StopSign
from recorder.errors import first_problem
from scenarios.pilot import STEP_S

EGO_BLUEPRINT = "vehicle.lincoln.mkz_2020"
WARM_UP_TICKS = 10
"""After the sensors are attached; neither counted nor scored. A real server loses their first frames."""
SETTLING_TICKS = 10
"""After the end, unrecorded, for the last ticks' collision events to arrive."""

_SETTLING_S = 0.05
_SPAWN_CLEARANCE_M = 0.2


def drive_attempt(session: Session, task: Task, make_agent: AgentFactory, on_tick: OnTick) -> End:
    town = session.load(task.route.town)
    world, plan = session.world, town.planner.plan(task.route)
    world.set_weather(carla.WeatherParameters(**task.route.weathers[0].weather))
    with _ego(session, task, plan) as (ego, sensor):
        lights, stop_signs = survey(world, town.road_map, plan)
        meta = _meta(task, town, plan, ego, lights, stop_signs)
        with AttemptWriter(task.folder, meta) as writer:
            loop = TickLoop(world, ego, meta, Observer(world, town.road_map, ego, meta, lights), writer)
            started = time.monotonic()
            try:
                sensor.listen(loop.lines.on_collision)
                reason, message = _drive(loop, Briefing(world, town.road_map, ego, meta), make_agent, on_tick)
            except (RuntimeError, ServerError) as error:
                reason, message = EndReason.SIMULATION_CRASHED, str(error)
            except ValidationError as error:
                reason, message = EndReason.SIMULATION_CRASHED, f"the server reported {first_problem(error)}"
            wall_time = time.monotonic() - started
            if reason is not EndReason.SIMULATION_CRASHED:
                with session.cleaning_up():
                    for _ in range(SETTLING_TICKS):
                        world.tick()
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
    for _ in range(WARM_UP_TICKS):
        briefing.world.tick()
    return loop.run(agent, on_tick)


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
        with session.cleaning_up():
            if sensor is not None:
                sensor.stop()
                sensor.destroy()
            ego.destroy()
            world.tick()


def _meta(
    task: Task, town: Town, plan: Plan, ego: carla.Vehicle, lights: list[SurveyedLight], stop_signs: list[StopSign]
) -> Meta:
    route, spawn_lane = task.route, map_lane(town.road_map.get_waypoint(ego.get_location()))
    return Meta(
        tachograph_version=importlib.metadata.version("carla-tachograph"),
        started=time.time(),
        setup=task.setup,
        route=route.info(),
        repetition=task.repetition,
        map_sha256=town.planner.map_sha256,
        weather=route.weathers[0].weather,
        weather_id=route.weather_id,
        step=STEP_S,
        tick_cap=task.tick_cap,
        limits="bench2drive 0.0.4",
        scenarios=tuple(
            ScenarioInfo(name=s.name, type=s.type, skipped="Tachograph does not play scenarios yet")
            for s in route.scenarios
        ),
        ego=EgoInfo(blueprint=ego.type_id, extent=vector(ego.bounding_box.extent), spawn_lane=spawn_lane),
        plan=plan,
        lights=tuple(light.record for light in lights),
        stop_signs=tuple(stop_signs),
    )
