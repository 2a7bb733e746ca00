"""`meta.json` holds what is known before an attempt's first tick, and `end.json` what is known after its last."""

from enum import Enum
from typing import Annotated

from pydantic import Field, model_validator

from recorder.base import FORMAT_VERSION, FormatVersion, LogModel, Text, Vector
from recorder.branching import Branching, BranchPoint
from recorder.conditions import PLAIN, DrivingConditions
from recorder.episode_spec import OWN_SCENARIOS, EpisodeSpec, RouteInfo
from recorder.ticks import LanePoint

META_FILE = "meta.json"
TICKS_FILE = "ticks.jsonl"
ACTORS_FILE = "actors.jsonl"
END_FILE = "end.json"
AGENT_FILE = "agent.json"
AGENT_FOLDER = "agent"
AGENT_INPUTS_FOLDER = "inputs"
AGENT_JOURNAL = "agent-files.jsonl"
AGENT_LOG = "agent.log"
CLIENT_LOG = "client.log"
SERVER_LOG = "server.log"
OFFICIAL_FILE = "official.json"
SET_ASIDE_FILE = "set-aside"
"""This file marks an attempt in which the agent crashed, and which `--redrive` is to replace."""
CROWDED_OUT_FILE = "crowded-out"
"""This file marks an attempt that failed because the host had no room for so many workers. It counts as cut off."""
STUDENT_FOLDER = "student"
"""This folder in an attempt holds a student's own files, under the names that the agent's have in the attempt."""

STUDENTS = "student's "
"""The name of a student's trait or input is that of the agent's, after these words."""
AGENT_CONFIG = "agent configuration"
"""Messages and `Setup.agent_traits` call the value of `--agent-config` by this name."""
AGENT_ENVIRONMENT = "agent environment"
"""Messages and `Setup.agent_traits` call the variables that release 0.2.0 recorded by this name."""
AGENT_VERSION = "version of the agent's files"
"""Messages and `Setup.agent_traits` call the hash of the agent's files by this name."""


_Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]


class RoutePoint(LogModel):
    """A route point is one pose of the plan."""

    location: tuple[_Coordinate, _Coordinate, _Coordinate]
    """The position is in the world's frame, in metres."""
    pitch: float
    """The pitch is in degrees."""
    yaw: float
    """The yaw is in degrees."""
    is_junction: bool
    option: int
    """The value of CARLA's `RoadOption`."""


class Plan(LogModel):
    """The plan is the route as laid out on the map, with a point about every metre."""

    points: tuple[RoutePoint, ...] = Field(min_length=2)
    """Points may repeat. The first is raised by 0.5 m, as the official criteria see it."""
    road_ids: tuple[int, ...]
    """The OpenDRIVE roads on which a car that follows the route can be."""

    @model_validator(mode="after")
    def _has_length(self) -> "Plan":
        if all(point.location == self.points[0].location for point in self.points):
            raise ValueError("the route has no length")
        return self


class MapLane(LanePoint):
    """A map lane is a lane point that also says which road and lane it is on."""

    road_id: int
    lane_id: int
    is_junction: bool


class Light(LogModel):
    """A traffic light near the route is recorded with the stop lines that it governs."""

    id: int
    """This is CARLA's actor id."""
    location: Vector
    """The position is in the world's frame, in metres."""
    centre: Vector
    """The centre of the trigger volume is in the world's frame, in metres."""
    stop_lines: tuple[MapLane, ...]


class StopSign(LogModel):
    """A stop sign near the route is recorded with the trigger volume in which it applies."""

    id: int
    """This is CARLA's actor id."""
    location: Vector
    """The position is in the world's frame, in metres."""
    centre: Vector
    """The centre of the trigger volume is in the world's frame, in metres."""
    extent: tuple[float, float]
    """These are half the trigger volume's size in x and in y, in metres."""


class ScenarioInfo(LogModel):
    """A scenario of the route has a name, such as `Accident_1`, and a type, such as `Accident`."""

    name: str
    type: str


class EgoInfo(LogModel):
    """This says which vehicle the ego is, and in which lane it starts."""

    blueprint: str
    extent: Vector
    """These are half the length, width and height, in metres."""
    spawn_lane: MapLane


class ServerInfo(LogModel):
    """This says which server a run was driven on, and with which client library."""

    engine: str
    """The engine is `ue4`, `ue5`, or `embedded` for Tachograph's own server, which is not Unreal."""
    server_version: str
    client_version: str
    stated_release: str | None = None
    """The release that the user gave for a server or client whose version is only a commit."""


class AgentFileInfo(LogModel):
    """This says how a leaderboard agent was run. A field is None if the log's release did not record it."""

    config: Text
    portable_config: Text | None = None
    """This is `config` with a placeholder for each path, so that it stays the same when the files move."""
    track: str
    fingerprint: str
    """The hash covers the agent's file, and the files and folders that `config` names."""
    switches: dict[str, Text] | None = None
    """Some environment variables, which only release 0.2.0 recorded here."""
    save_path: bool | None = None
    """Whether `SAVE_PATH` was set."""
    plan_spacing_m: float | None = None
    """How far apart the agent's base class puts the points of its plan."""


class StudentInfo(LogModel):
    """This says which student drove in a run of `collect`, while the run's agent was its teacher."""

    agent: Text
    """The name of a built-in agent, or of an agent's file."""
    agent_file: AgentFileInfo | None = None


class CollectionInfo(LogModel):
    """This says what a run of `collect` writes besides its logs."""

    sensors: tuple[str, ...]
    keep: str
    """Which drives become clips: `successes` or `all`."""
    student: StudentInfo | None = None


class AcceptedChange(LogModel):
    """The user let a run go on after a change, with `--accept-change`."""

    reason: Text
    changed: tuple[Text, ...]
    """The names of what had changed, as the refusal would have given them."""
    earlier_sha256: tuple[tuple[Text, str], ...] = ()
    """The name of each changed file, and its SHA-256 until then. Releases before 0.6.0 did not record it."""


class Setup(LogModel):
    """The setup holds the choices that apply to a whole run, such as its agent, seed and server."""

    route_file: Text
    """The name of the route file, without its folder."""
    route_set: str
    """This hash covers all the routes in the route file."""
    agent: Text
    """The name of a built-in agent, or of an agent's file."""
    agent_file: AgentFileInfo | None = None
    scenario_source: str = OWN_SCENARIOS
    """The scenarios were those of `tachograph`, or of a `bench2drive` or `leaderboard` checkout with its hash."""
    benchmark: str = "bench2drive"
    """The rule set whose limits ended the routes, and by whose rules the agent was set up."""
    seed: int
    tick_cap: int | None
    stop_on: str | None = None
    """A rule set at whose endings driving stopped, besides the benchmark's."""
    conditions: DrivingConditions = PLAIN
    """The weather, the traffic and the perturbations of an experiment."""
    server: ServerInfo
    fresh_server: bool = False
    """Whether each attempt had a newly launched server."""
    server_arguments: tuple[Text, ...] | None = None
    """The user gave these flags for a launched server. They are None if the log's release did not record them."""
    official_criteria: bool | None = None
    """This says whether `--official-criteria` was given. It is None if the log's release did not record that."""
    collection: CollectionInfo | None = None
    """Only a run of `collect` has this. It drives a further repetition of a route whose drive it does not keep."""
    branching: Branching | None = None
    """Only a run of `branch` has this. The branches of a route take the place of its repetitions."""
    is_training: bool = False
    """Only an episode of the Gymnasium environment has this. Its traffic is that of the seed in its `episode`."""
    accepted_changes: tuple[AcceptedChange, ...] = ()
    """The changes after which the run went on, the earliest first. The other fields hold since the last of them."""

    @property
    def collects_data(self) -> bool:
        """Whether the run was made for its data, and so is no benchmark result."""
        return bool(self.collection or (self.agent_file and self.agent_file.track == "DATA"))

    @property
    def student(self) -> StudentInfo | None:
        return self.collection.student if self.collection else None

    @property
    def driven_by(self) -> str:
        """The name under which outputs show the drives. Those of a student and its teacher are not either's alone."""
        return f"{self.student.agent} with teacher {self.agent}" if self.student else self.agent

    def agent_traits(self) -> dict[str, object]:
        """Says which agent drove, by the names that users see. Moving the agent or its weights changes nothing."""
        traits = {"agent": self.agent, **_file_traits(self.agent_file)}
        if student := self.student:
            traits["student"] = student.agent
            traits |= {STUDENTS + name: value for name, value in _file_traits(student.agent_file).items()}
        return traits


def _file_traits(file: AgentFileInfo | None) -> dict[str, object]:
    """Returns what is recorded of how a leaderboard agent was run, by the names that users see."""
    if file is None:
        return {}
    traits = {
        AGENT_CONFIG: file.config if file.portable_config is None else file.portable_config,
        AGENT_VERSION: file.fingerprint,
        "track": file.track,
        AGENT_ENVIRONMENT: file.switches,
        "plan spacing in metres": file.plan_spacing_m,
        "use of SAVE_PATH": file.save_path,
    }
    return {name: value for name, value in traits.items() if value is not None}


class Meta(LogModel):
    """`meta.json` holds the setup, the route and the surroundings of an attempt, as known before its first tick."""

    format_version: FormatVersion = FORMAT_VERSION
    tachograph_version: str
    started: float
    """The attempt began at this time, in wall-clock seconds since the epoch."""
    setup: Setup
    episode: EpisodeSpec | None = None
    """The spec holds what it takes to drive the attempt again. Releases before 0.3.0 did not record it."""
    branch: BranchPoint | None = None
    """Only a branch has this. It says from which attempt the recorded controls came."""
    route: RouteInfo
    repetition: int
    """The number of a branch within its route stands here too. The episode has its source's repetition."""
    map_sha256: str
    """This is the hash of the town's OpenDRIVE text."""
    weather: dict[str, float]
    """CARLA's weather parameters at the start. It is empty where the server's weather is fixed, and so unknown."""
    requested_weather: dict[str, float] | None = None
    """The route's own weather, if the server's is fixed."""
    weather_id: str | None
    """The matching preset in the `weather.xml` beside the route file."""
    step: float = Field(gt=0)
    """A tick lasts this many simulated seconds."""
    limits: str
    """The rules by which the executor stopped driving."""
    scenarios: tuple[ScenarioInfo, ...]
    ego: EgoInfo
    plan: Plan
    lights: tuple[Light, ...]
    """The traffic lights near the route, in the server's order."""
    stop_signs: tuple[StopSign, ...]
    """The stop signs near the route, in the server's order."""


class EndReason(str, Enum):
    """An attempt ends for one of these reasons, which `end.json` records."""

    GOAL = "goal"
    DEVIATED = "deviated"
    BLOCKED = "blocked"
    ROUTE_TIMEOUT = "route_timeout"
    TICK_CAP = "tick_cap"
    CUT_SHORT = "cut_short"
    SENSORS_INVALID = "sensors_invalid"
    AGENT_SETUP_FAILED = "agent_setup_failed"
    AGENT_CRASHED = "agent_crashed"
    AGENT_KILLED = "agent_killed"
    SIMULATION_CRASHED = "simulation_crashed"
    SCENARIO_FAILED = "scenario_failed"
    EXECUTOR_FAILED = "executor_failed"
    INTERRUPTED = "interrupted"
    DRIFTED = "drifted"


class NoResultReason(str, Enum):
    """An attempt gives its route no result for one of these reasons. The value is the reason in users' words."""

    DRIVING = "being driven"
    UNFINISHED = "cut off"
    LOST = "lost to the simulator or the host"
    NOT_SET_UP = "the agent failed before its first control"
    FAULT = "a scenario or the executor failed"
    """A failing disk and a breakpoint also count as such a fault."""
    SET_ASIDE = "set aside to be driven again"
    DAMAGED = "the log is damaged"
    DRIFTED = "drifted from its source"
    DEBUGGED = "driven with --debug"

    @property
    def spends_a_retry(self) -> bool:
        """Whether chance is to blame, so that another attempt follows while retries are left."""
        return self in (NoResultReason.LOST, NoResultReason.DRIFTED)

    @property
    def would_recur(self) -> bool:
        """Whether another attempt of the same command would be no result either."""
        return self in (NoResultReason.NOT_SET_UP, NoResultReason.FAULT, NoResultReason.DEBUGGED)


_NO_RESULT_REASONS = {
    EndReason.SENSORS_INVALID: NoResultReason.NOT_SET_UP,
    EndReason.AGENT_SETUP_FAILED: NoResultReason.NOT_SET_UP,
    EndReason.AGENT_KILLED: NoResultReason.LOST,
    EndReason.SIMULATION_CRASHED: NoResultReason.LOST,
    EndReason.SCENARIO_FAILED: NoResultReason.FAULT,
    EndReason.EXECUTOR_FAILED: NoResultReason.FAULT,
    EndReason.INTERRUPTED: NoResultReason.UNFINISHED,
    EndReason.DRIFTED: NoResultReason.DRIFTED,
}
"""An attempt that ends in one of these ways is no result. Every other ending counts."""


class Failure(LogModel):
    """A failure describes the error that ended an attempt."""

    cause: Text
    """The cause is one line, such as an exception's type and message."""
    place: Text | None = None
    """The file and line at which an exception was raised."""
    details: Text = ""
    """A traceback, or the agent's last output."""


class End(LogModel):
    """`end.json` says why and when an attempt ended. An attempt without one was cut off, or is being driven."""

    reason: EndReason
    message: Text | None = None
    """The error in full, where there was one."""
    cause: Text | None = None
    """The error in one line."""
    place: Text | None = None
    """The file and line at which an exception was raised."""
    ticks: int
    """`ticks.jsonl` has this many lines."""
    sim_time: float
    """The drive took this many simulated seconds, including a last step that was not recorded."""
    wall_time: float
    """The drive took this many wall-clock seconds."""
    interventions: tuple[Text, ...] = ()
    """What the agent did to the world and was allowed to, such as `removed other actors`. Outputs mark such a drive."""
    debugged: bool = False
    """Whether the agent had the terminal, so that a person may have helped it. Such an attempt is no result."""
    sha256: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each log when the attempt ended, by the file's name. Releases before 0.6.0 did not record it."""

    @classmethod
    def of(cls, reason: EndReason, failure: Failure | None, ticks: int, sim_time: float, wall_time: float) -> "End":
        """Returns an attempt's ending, with the texts of the failure if there was one."""
        end = cls(reason=reason, ticks=ticks, sim_time=sim_time, wall_time=wall_time)
        if failure is None:
            return end
        message = f"{failure.cause}\n{failure.details}".rstrip()
        return end.model_copy(update={"message": message, "cause": failure.cause, "place": failure.place})

    @property
    def error_kind(self) -> tuple[str, str | None] | None:
        """The error's type and place, which tell whether two errors are the same. Messages may differ by route."""
        return (self.cause.partition(":")[0], self.place) if self.cause else None

    @property
    def no_result_reason(self) -> NoResultReason | None:
        """This says why the attempt is no result. It is None if the agent has had its chance, so that it counts."""
        if self.reason is EndReason.AGENT_CRASHED and not self.ticks:
            return NoResultReason.NOT_SET_UP
        reason = _NO_RESULT_REASONS.get(self.reason)
        # Leaving the debugger ends an attempt as a fault does, but there is nothing to mend.
        if self.debugged and reason in (None, NoResultReason.FAULT):
            return NoResultReason.DEBUGGED
        return reason
