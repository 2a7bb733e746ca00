"""A leaderboard agent, as an attempt sees it."""

import contextlib
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from executor.agents.host import benchmarks
from executor.agents.host.life_cycle import Host
from executor.agents.host.sensor_rules import DATA_TRACK
from executor.agents.host.thumbnails import Thumbnails
from executor.agents.interface import Agent, AgentContext, AgentFactory
from executor.agents.process import AgentProcess, Raised, is_out_of_memory
from executor.config import RunConfig
from executor.drive.filming import chosen_cameras
from executor.drive.observer import Observation
from executor.drive.session import CLIENT_TIMEOUT_S, Session
from executor.errors import AgentError, AgentKilled, Interrupted, InvalidSensors, RunChanged, ServerError
from executor.identity.agent_inputs import AgentInputs
from executor.messages import AgentFacts, Task
from recorder import Control, InputError
from recorder.attempt import AGENT_FILE, AGENT_FOLDER
from recorder.errors import first_problem
from recorder.files import write_atomically
from recorder.run import save_name
from scenarios.carla_api import MISSING_AGENTS
from scenarios.planner import SPAWN_RAISE_M

_FIRST_FRAME_S = 2.0
_FIRST_FRAME_TRIES = 30
_MARGIN_S = 5.0


class LeaderboardAgent(Agent):
    is_a_client = True

    def __init__(
        self, process: AgentProcess, inputs: AgentInputs, session: Session, task: Task, context: AgentContext
    ) -> None:
        self._process, self._inputs, self._config = process, inputs, task.config
        self._has_driven = False
        self._stage = stage = context.stage
        agent_s, load_s = task.config.deadline_s("agent"), task.config.deadline_s("load")
        spacing = process.loaded(agent_s)["plan_spacing_m"]
        if task.setup.agent_file and (planned := task.setup.agent_file.plan_spacing_m) not in (None, spacing):
            raise RunChanged(f"the agent's plan now has a spacing of {spacing} m, and the run's has {planned} m")
        with _blaming_the_server():
            versions = _connect(process, session, load_s)
            process.call(Host.enter)(load_s)
            # A new client of a real server knows of no actor until a frame has reached it.
            for _ in range(_FIRST_FRAME_TRIES):
                if process.call(Host.sees, stage.tick(), _FIRST_FRAME_S)(load_s):
                    break
            else:
                raise ServerError("no frame reached the agent's client")
        points = [point.model_dump() for point in context.meta.plan.points]
        points[0]["raised"] = SPAWN_RAISE_M
        name, seed = save_name(context.meta), stage.random("gnss").getrandbits(32)
        config = task.config.agent_config + f"+{name}" * _is_bench2drive(task)
        origin = list(stage.planner.geo_origin)
        try:
            rig = process.call(Host.set_up, stage.ego.id, points, origin, config, name, task.config.track, seed)(
                agent_s
            )
        except Raised as error:
            raise InvalidSensors(error.text) if error.type == "InvalidSensors" else error from None
        write_atomically(task.folder / AGENT_FILE, json.dumps({"config": config, **versions, **rig}, indent=2).encode())
        self.cameras = filmed = chosen_cameras(rig["sensors"], task.config.videos)
        self._thumbnails = Thumbnails(process.shared_memory, filmed)
        with _blaming_the_server():
            process.call(Host.attach, process.shared_memory, filmed)(load_s)

    def thumbnails(self) -> Mapping[Any, Any]:
        return self._thumbnails.images

    def logged(self) -> Mapping[str, Any]:
        return self._logged

    def prompt(self, frame: int) -> None:
        hazards, self._stage.hazards = self._stage.hazards, []
        self._sensed = self._process.call(Host.sense, frame, hazards, self._config.deadline_s("tick"))
        self._control = self._process.call(Host.step)

    def sense(self) -> None:
        with _blaming_the_server():
            self._sensed(2 * self._config.deadline_s("tick") + _MARGIN_S)

    def step(self, observation: Observation) -> Control:
        try:
            control, self._logged, self.interventions = self._control(self._config.deadline_s("agent"))
            self._inputs.catch_up()
            if not self._has_driven:
                self._process.last_words.pass_over_output_so_far()
            self._has_driven = True
            return Control.model_validate(control)
        except AgentError as error:
            if self._has_driven and is_out_of_memory(error):
                raise AgentKilled(*error.args) from None
            raise
        except ValidationError as error:
            raise AgentError(f"the agent returned an unusable control: {first_problem(error)}") from None


def leaderboard_agent(process: AgentProcess, inputs: AgentInputs, session: Session, task: Task) -> AgentFactory:
    def destroy() -> None:
        # As officially, a failure here costs nothing. Its traceback is in the agent's log.
        with contextlib.suppress(AgentError, Interrupted, ServerError, RuntimeError):
            if not process.replies_due:
                process.call(Host.destroy)(task.config.deadline_s("agent"))

    def make_agent(context: AgentContext) -> Agent:
        context.at_end.callback(destroy)
        return LeaderboardAgent(process, inputs, session, task, context)

    return make_agent


def check_agent(session: Session, task: Task, while_waiting: Callable[[], None]) -> AgentFacts:
    """Refuses an agent that cannot be imported, or whose client would crash on this server."""
    config = task.config
    with tempfile.TemporaryDirectory() as scratch, importing(task, Path(scratch), while_waiting) as (process, inputs):
        try:
            spacing = process.loaded(config.deadline_s("agent"))["plan_spacing_m"]
            _connect(process, session, config.deadline_s("load"))
        except Raised as error:
            raise InputError(f"{config.agent_file}: {_import_problem(config, error)}") from None
        except AgentError as error:
            lines = [error.failure.cause, *error.failure.details.splitlines()[-2:]]
            raise InputError(f"{config.agent_file}: on import, {' | '.join(lines)}") from None
        inputs.catch_up()
        return AgentFacts(spacing, inputs.mentions("active_scenarios"))


@contextlib.contextmanager
def importing(
    task: Task, folder: Path, while_waiting: Callable[[], None]
) -> Iterator[tuple[AgentProcess, AgentInputs]]:
    """Starts the agent's process, which imports the agent while the server boots and the town loads."""
    environment = _environment(task, folder)
    inputs = AgentInputs(task.config, folder, environment, while_waiting)

    def meanwhile() -> None:
        inputs.catch_up()
        while_waiting()

    with contextlib.closing(inputs), AgentProcess(task.config, environment, folder, meanwhile) as process:
        yield process, inputs


def _import_problem(config: RunConfig, error: Raised) -> str:
    package = (error.missing_module or "").partition(".")[0]
    if package == "agents":
        return f"imports {MISSING_AGENTS}"
    if package in ("carla", "numpy"):
        return f"its interpreter, {config.interpreter}, lacks {package}"
    return f"cannot be loaded: {error.failure.cause} ({error.failure.place})"


def _connect(process: AgentProcess, session: Session, within_s: float) -> Mapping[str, object]:
    versions = process.call(Host.connect, *session.address, CLIENT_TIMEOUT_S)(within_s)
    if not session.suits(versions["client_version"]):
        raise InputError(
            f"the agent's Python {versions['python_version']} has carla {versions['client_version']}, but the server "
            f"is {session.info.server_version}; all three must be of one release, and for a Python 3.8 agent that is "
            "0.9.15, with Python 3.10 for Tachograph"
        )
    return versions


def _is_bench2drive(task: Task) -> bool:
    return task.config.benchmark == "bench2drive"


def _environment(task: Task, folder: Path) -> dict[str, str]:
    """An empty value unsets its variable."""
    if not task.config.no_save_path:
        (folder / AGENT_FOLDER).mkdir(exist_ok=True)
    return {
        benchmarks.VARIABLE: task.config.benchmark,
        "IS_BENCH2DRIVE": "True" * _is_bench2drive(task),
        "SAVE_PATH": "" if task.config.no_save_path else f"{(folder / AGENT_FOLDER).absolute()}/",
        "ROUTES": str(task.config.routes.absolute()),
        "BENCHMARK_ROUTE_ID": task.route.id,
        "TOWN": task.route.town,
        "REPETITION": str(task.repetition),
        "CHALLENGE_TRACK_CODENAME": "MAP" if task.config.track == DATA_TRACK else task.config.track,
    }


@contextlib.contextmanager
def _blaming_the_server() -> Iterator[None]:
    """For the steps in which none of the agent's code runs."""
    try:
        yield
    except Raised as error:
        raise ServerError(error.failure.cause) from None
