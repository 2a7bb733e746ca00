"""One attempt at a route: an agent drives an episode, every tick is written, and any failure gets its cause."""

import contextlib
import json
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from pydantic import ValidationError

from executor.agents.interface import Agent, AgentContext, AgentFactory
from executor.config import Phase
from executor.drive.episode import Episode
from executor.drive.observer import Observation
from executor.drive.outside_causes import outside_failure
from executor.drive.session import Session
from executor.drive.side_files import SideFiles
from executor.errors import AgentError, CodeError, Interrupted, Meddling, ServerError, blaming
from executor.identity.attempt_inputs import AttemptInputs
from executor.messages import SIGNAL_LAG_S, Task
from executor.version import tachograph_version
from recorder import AttemptWriter, Control, End, EndReason, Meta
from recorder.attempt import OFFICIAL_FILE, EgoInfo, Failure, ScenarioInfo
from recorder.errors import first_problem
from recorder.files import require_space, write_atomically
from recorder.lanes import LANES_FILE
from recorder.ticks import ActorsRecord
from scenarios.controllers import STEP_S
from scenarios.official.manager import OfficialScenarioManager
from scenarios.outlines import outlines_json
from scoring.score import FAILURES


class Heartbeat(Protocol):
    def __call__(self, phase: Phase | None = None, progress: tuple[int, float] | None = None) -> None:
        """Tells the supervisor that the attempt is alive. Raises `Interrupted` if the run is stopping."""


class Output(Protocol):
    """Something that an attempt writes besides its log."""

    def add(self, observation: Observation, control: Control) -> None:
        """Takes a tick, and the control with which the agent answered it."""

    def finish(self) -> None:
        """Called only for an attempt that is about to become a result."""


OutputFactory = Callable[[AgentContext], Output]


def drive_attempt(
    episode: Episode,
    task: Task,
    make_agent: AgentFactory,
    heartbeat: Heartbeat,
    inputs: AttemptInputs | None = None,
    make_outputs: Sequence[OutputFactory] = (),
) -> End:
    """With `inputs`, the attempt is held against the results of its run."""
    with episode, contextlib.ExitStack() as at_end:
        episode.prepare()
        stage, meta = episode.stage, _meta(episode, task)
        writer = at_end.enter_context(AttemptWriter(task.folder, meta))
        write_atomically(task.folder / LANES_FILE, outlines_json(stage.planner, meta.plan), durable=False)
        context = AgentContext(stage, meta, at_end)
        outputs = [make(context) for make in make_outputs]
        started, failure = time.monotonic(), None
        agent: Agent | None = None
        try:
            heartbeat("load")
            with blaming(AgentError):
                agent = make_agent(context)
            if inputs:
                inputs.check(meta.map_sha256)
            side_files = SideFiles(task.folder, agent, "chase" in task.config.videos, at_end)
            reason = _drive(episode, agent, writer, side_files, outputs, heartbeat)
        except (CodeError, Interrupted, RuntimeError, ServerError, ValidationError) as error:
            reason, failure = _cause(error, episode.session, task, heartbeat)
            if reason is EndReason.AGENT_CRASHED and not episode.ticks:
                reason = EndReason.AGENT_SETUP_FAILED
        end = End.of(reason, failure, episode.ticks, episode.sim_time, time.monotonic() - started)
        if isinstance(episode.scenarios, OfficialScenarioManager) and task.config.official_criteria and not end.gap:
            record = episode.scenarios.record(FAILURES[reason] if failure or reason is EndReason.TICK_CAP else "")
            write_atomically(task.folder / OFFICIAL_FILE, json.dumps(record, indent=2).encode())
        episode.settle()
        for tick in episode.take_ticks():
            writer.write_tick(tick)
        for output in () if end.gap else outputs:
            output.finish()
        if inputs and not end.gap:
            inputs.enter()
        if not end.gap and _is_stopping(heartbeat):
            reason, failure = EndReason.INTERRUPTED, None
        interventions = agent.interventions if agent else ()
        return writer.finish(reason, end.sim_time, end.wall_time, failure, interventions)


def _drive(
    episode: Episode,
    agent: Agent,
    writer: AttemptWriter,
    side_files: SideFiles,
    outputs: list[Output],
    heartbeat: Heartbeat,
) -> EndReason:
    episode.on_frame = agent.prompt
    try:
        observation = episode.reset()
        while observation:
            heartbeat("tick", (observation.tick.tick, observation.tick.route_completion))
            # Before the agent is awaited, so that a kill loses no more than this tick and the one before.
            for tick in episode.take_ticks():
                writer.write_tick(tick)
            episode.lap("record")
            agent.sense()
            episode.lap("sensors")
            side_files.film(observation)
            episode.lap("record")
            with blaming(AgentError):
                control = agent.step(observation)
            episode.lap("agent")
            writer.write_actors(ActorsRecord(tick=observation.tick.tick, actors=tuple(observation.actors)))
            side_files.keep_data(observation.tick.tick)
            for output in outputs:
                output.add(observation, control)
            episode.lap("record")
            observation = episode.step(control)
    except Meddling as deed:
        raise AgentError(f"the agent {deed}") if agent.is_a_client else ServerError(f"another client {deed}") from None
    assert episode.end_reason is not None
    return episode.end_reason


def _is_stopping(heartbeat: Heartbeat) -> bool:
    """A worker that outlives its supervisor must write no result: another command may be driving its route by then."""
    try:
        heartbeat()
    except Interrupted:
        return True
    return False


def _cause(error: Exception, session: Session, task: Task, heartbeat: Heartbeat) -> tuple[EndReason, Failure | None]:
    """Anything fails when a scheduler signals the whole job, and code also when its server has or the disk is full."""
    try:
        if isinstance(error, Interrupted):
            raise error
        time.sleep(SIGNAL_LAG_S)
        heartbeat()
        if isinstance(error, CodeError):
            session.ping()
            require_space(task.folder)
            if outside := outside_failure(error, task.config.working_directory):
                return EndReason.EXECUTOR_FAILED, outside
            return error.reason, error.failure
    except Interrupted:
        return EndReason.INTERRUPTED, None
    except RuntimeError as silence:
        error = silence
    cause = f"the server reported {first_problem(error)}" if isinstance(error, ValidationError) else str(error)
    return EndReason.SIMULATION_CRASHED, Failure(cause=cause)


def _meta(episode: Episode, task: Task) -> Meta:
    route, stage = task.route, episode.stage
    wanted, is_fixed = route.weathers[0].weather, stage.engine.fixed_weather
    return Meta(
        tachograph_version=tachograph_version(),
        started=time.time(),
        setup=task.setup,
        route=route.info(),
        repetition=task.repetition,
        map_sha256=stage.planner.map_sha256,
        weather={} if is_fixed else wanted,
        requested_weather=wanted if is_fixed else None,
        weather_id=None if is_fixed else route.weather_id,
        step=STEP_S,
        limits=task.config.rules.limits_name,
        scenarios=tuple(ScenarioInfo(name=scenario.name, type=scenario.type) for scenario in route.scenarios),
        ego=EgoInfo(blueprint=stage.ego.type_id, extent=stage.ego.extent, spawn_lane=episode.spawn_lane),
        plan=stage.route.plan,
        lights=tuple(light.record for light in stage.signals.lights),
        stop_signs=tuple(stage.signals.stop_signs),
    )
