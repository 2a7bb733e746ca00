"""`meta.json` and `end.json`: what is known before an attempt's first tick and after its last."""

from enum import Enum
from typing import Annotated

from pydantic import Field, model_validator

from recorder.base import FORMAT_VERSION, FormatVersion, Model, Vector
from recorder.ticks import LanePoint

META_FILE = "meta.json"
TICKS_FILE = "ticks.jsonl"
ACTORS_FILE = "actors.jsonl"
END_FILE = "end.json"
AGENT_FILE = "agent.json"
AGENT_FOLDER = "agent"
AGENT_LOG, CLIENT_LOG, SERVER_LOG = "agent.log", "client.log", "server.log"
OFFICIAL_FILE = "official.json"

OWN_SCENARIOS = "tachograph"


class RouteInfo(Model):
    """Which route this is."""

    id: str
    town: str
    fingerprint: str
    """Hash of the route's content in the route file, however that file is formatted."""
    scenario_types: tuple[str, ...]


_Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]


class RoutePoint(Model):
    location: tuple[_Coordinate, _Coordinate, _Coordinate]
    """m."""
    pitch: float
    """Degrees."""
    yaw: float
    """Degrees."""
    is_junction: bool
    option: int
    """The value of CARLA's `RoadOption`."""


class Plan(Model):
    """The dense route."""

    points: tuple[RoutePoint, ...] = Field(min_length=2)
    """About 1 m apart, with repeats. The first is raised by 0.5 m, as the official criteria see it."""
    road_ids: tuple[int, ...]
    """The OpenDRIVE roads on which a car that follows the route can be."""

    @model_validator(mode="after")
    def _has_length(self) -> "Plan":
        if all(point.location == self.points[0].location for point in self.points):
            raise ValueError("the route has no length")
        return self


class MapLane(LanePoint):
    """A lane point that also says which lane it is on."""

    road_id: int
    lane_id: int
    is_junction: bool


class Light(Model):
    id: int
    """Actor id."""
    location: Vector
    """m."""
    centre: Vector
    """Centre of the trigger volume in the world, m."""
    stop_lines: tuple[MapLane, ...]


class StopSign(Model):
    id: int
    """Actor id."""
    location: Vector
    """m."""
    centre: Vector
    """Centre of the trigger volume in the world, m."""
    extent: tuple[float, float]
    """Half-extents x and y of the trigger volume, m."""


class ScenarioInfo(Model):
    name: str
    type: str


class EgoInfo(Model):
    blueprint: str
    extent: Vector
    """Half of the length, width and height, m."""
    spawn_lane: MapLane


class ServerInfo(Model):
    engine: str
    """`ue4`, `ue5`, or `embedded` for Tachograph's own server, which is not Unreal."""
    server_version: str
    client_version: str


class AgentFileInfo(Model):
    """Of a leaderboard agent."""

    config: str
    track: str
    fingerprint: str
    """Hash of the agent's file, and of the files that `config` names."""
    switches: dict[str, str]
    """The environment variables that were set, of those known to change how agents drive."""


class Setup(Model):
    """The choices that hold for a whole run."""

    route_file: str
    """The file's name."""
    route_set: str
    """Hash of all the routes in that file."""
    agent: str
    """A built-in one, or a file's name."""
    agent_file: AgentFileInfo | None = None
    scenario_source: str = OWN_SCENARIOS
    """Or `bench2drive` and a hash of the checkout's code."""
    seed: int
    tick_cap: int | None
    stop_on: str | None = None
    """A rule set at whose endings driving stopped, besides Bench2Drive's."""
    server: ServerInfo
    fresh_server: bool = False
    """Whether each attempt had a newly launched server."""

    def traits(self) -> dict[str, object]:
        """The choices on which scores depend, by the names that users see."""
        file = self.agent_file
        return {
            "server": f"{self.server.engine} {self.server.server_version}",
            "agent": self.agent,
            "agent configuration": file and file.config,
            "version of the agent's files": file and file.fingerprint,
            "track": file and file.track,
            "agent environment": file and file.switches,
            "scenario source": self.scenario_source,
            "tick cap": self.tick_cap,
            "seed": self.seed,
            "--stop-on": self.stop_on,
        }


class Meta(Model):
    format_version: FormatVersion = FORMAT_VERSION
    tachograph_version: str
    started: float
    """Wall-clock seconds since the epoch."""
    setup: Setup
    route: RouteInfo
    repetition: int
    map_sha256: str
    """Hash of the town's OpenDRIVE text."""
    weather: dict[str, float]
    """CARLA's weather parameters at the start."""
    requested_weather: dict[str, float] | None = None
    """The route's, where the server's weather is fixed. `weather` is then what the server reports."""
    weather_id: str | None
    """The matching preset in the `weather.xml` beside the route file."""
    step: float = Field(gt=0)
    """Seconds per tick."""
    limits: str
    """The rules by which the executor stopped driving."""
    scenarios: tuple[ScenarioInfo, ...]
    ego: EgoInfo
    plan: Plan
    lights: tuple[Light, ...]
    """Those near the route, in the server's order."""
    stop_signs: tuple[StopSign, ...]
    """Those near the route, in the server's order."""


class EndReason(str, Enum):
    GOAL = "goal"
    DEVIATED = "deviated"
    BLOCKED = "blocked"
    ROUTE_TIMEOUT = "route_timeout"
    TICK_CAP = "tick_cap"
    CUT_SHORT = "cut_short"
    SENSORS_INVALID = "sensors_invalid"
    AGENT_SETUP_FAILED = "agent_setup_failed"
    AGENT_CRASHED = "agent_crashed"
    SIMULATION_CRASHED = "simulation_crashed"
    INTERRUPTED = "interrupted"

    @property
    def is_final(self) -> bool:
        """Whether the agent has had its chance, so that the route is not driven again."""
        return self not in (EndReason.SIMULATION_CRASHED, EndReason.INTERRUPTED)


class End(Model):
    reason: EndReason
    message: str | None = None
    """The error, where there was one."""
    ticks: int
    """Lines in `ticks.jsonl`."""
    sim_time: float
    """Simulated seconds, including a last step that was not recorded."""
    wall_time: float
    """Wall-clock seconds of driving."""
