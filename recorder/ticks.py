"""One line of `ticks.jsonl`, and one of `actors.jsonl`."""

from enum import Enum
from typing import Literal

from pydantic import Field

from recorder.base import LogModel, Text, Vector, Whole

MAX_PROBES = 8


class LightState(str, Enum):
    RED = "Red"
    YELLOW = "Yellow"
    GREEN = "Green"
    OFF = "Off"
    UNKNOWN = "Unknown"

    def __str__(self) -> str:
        return self.value

    @classmethod
    def _missing_(cls, value: object) -> "LightState | None":
        """Other harnesses write `red`, `TrafficLightState.Red`, or null for no light."""
        if value is None:
            return cls.UNKNOWN
        return cls.__members__.get(str(value).rpartition(".")[2].strip().upper())


class Control(LogModel):
    throttle: float = 0.0
    """0 to 1."""
    steer: float = 0.0
    """-1 (left) to 1 (right)."""
    brake: float = 0.0
    """0 to 1."""
    hand_brake: bool = False
    reverse: bool = False

    def clamped(self) -> "Control":
        pedals = {"throttle": min(max(self.throttle, 0.0), 1.0), "brake": min(max(self.brake, 0.0), 1.0)}
        return self.model_copy(update={**pedals, "steer": min(max(self.steer, -1.0), 1.0)})


class EgoState(LogModel):
    location: Vector
    """m."""
    rotation: Vector
    """Pitch, yaw and roll, in degrees."""
    velocity: Vector
    """m/s."""
    acceleration: Vector
    """m/s²."""
    angular_velocity: Vector
    """Degrees per second, as CARLA reports it."""
    speed_limit: float
    """km/h."""


class LanePoint(LogModel):
    """A point on the centre line of a lane."""

    location: Vector
    """m."""
    pitch: float
    """Degrees."""
    yaw: float
    """Degrees, in the lane's direction of travel."""
    width: float
    """m."""


class Collision(LogModel):
    """One event of the collision sensor, unfiltered."""

    frame: Whole
    """The server frame of the contact. Earlier than the line's own frame if the event came very late."""
    actor_id: Whole
    """0 for scenery."""
    actor_type: str
    impulse: float
    """N s."""


class Switch(LogModel):
    """A scenario turned a check on or off."""

    check: Literal["blocked", "wrong_direction"]
    on: bool


class ScenarioEvent(LogModel):
    scenario: int
    """Index into the route's scenarios in `meta.json`."""
    event: Literal["built", "triggered", "finished", "timed_out", "skipped"]
    reason: Text | None = None


class EmergencyVehicle(LogModel):
    """The vehicle to which a running scenario wants the ego to yield."""

    scenario: int
    """Index into the route's scenarios in `meta.json`."""
    location: Vector
    """m."""
    pitch: float
    """Degrees."""
    yaw: float
    """Degrees."""


class Timings(LogModel):
    """Wall-clock microseconds that each phase of the tick took."""

    server: int
    record: int
    observe: int
    sensors: int = 0
    agent: int
    scenarios: int


class TickDetail(LogModel):
    """What Tachograph's executor observes beyond the core fields."""

    frame: Whole
    """The server's frame number."""
    ego: EgoState
    lane: LanePoint
    """The closest driving lane. Its ids and junction flag are the core fields."""
    parking: LanePoint | None = None
    """The closest parking lane, if the town has one."""
    probes: tuple[tuple[float, float], ...] = Field(default=(), max_length=MAX_PROBES)
    """x and y (m) of points along the lane, 0.5 m apart, ahead of `lane`."""
    tail_lane: tuple[Whole, Whole]
    """Road id and lane id of the driving lane closest to the point 1 m behind the ego."""
    governing_light: int | None = None
    """Actor id of the light behind `traffic_light_state`."""
    light_changes: tuple[tuple[int, LightState], ...] = ()
    """Id and new state of the lights in `meta.json` that changed. The first tick lists them all."""
    collisions: tuple[Collision, ...] = ()
    background_count: Whole = 0
    """Live vehicles with the role `background`, at any distance."""
    background_speed: float | None = None
    """The mean horizontal speed of the background vehicles, m/s."""
    switches: tuple[Switch, ...] = ()
    scenario_events: tuple[ScenarioEvent, ...] = ()
    emergency_vehicles: tuple[EmergencyVehicle, ...] = ()
    requested_control: Control | None = None
    """What the agent returned."""
    applied_control: Control | None = None
    """What went to the server."""
    woken: bool = False
    """The ego was given a small velocity, without which this engine ignores the throttle of a resting car."""
    timings_us: Timings | None = None


class TickRecord(LogModel):
    """One tick. The `core` rules need only the fields above `detail`."""

    tick: Whole
    """Counts from 1 in Tachograph's own logs, where line N is tick N."""
    sim_time: float
    """Simulated seconds."""
    timestamp: float = 0.0
    """Wall-clock seconds since the epoch."""
    ego_speed: float = Field(ge=0)
    """Horizontal speed, m/s."""
    collision_impulse: float | None = None
    """N s of the gravest collision of the tick, or None for no collision. 0.0 is a collision."""
    collision_actor: str | None = None
    """The other actor's `type_id`, or None if unknown."""
    traffic_light_state: LightState = LightState.UNKNOWN
    """State of the one light that governs the ego; `Unknown` when none does."""
    road_id: Whole | None = None
    lane_id: Whole | None = None
    is_junction: bool = False
    route_completion: float = Field(ge=0, le=100)
    """Percentage of the route that is behind the ego now."""
    detail: TickDetail | None = None


CORE_FIELDS = frozenset(TickRecord.model_fields) - {"detail"}


class NearbyActor(LogModel):
    id: int
    type_id: str
    role: str
    location: Vector
    """m."""
    yaw: float
    """Degrees."""
    speed: float
    """Horizontal, m/s."""
    extent: Vector
    """Half of the length, width and height, m."""


class ActorsRecord(LogModel):
    """The vehicles, walkers and props around the ego on one tick."""

    tick: int
    actors: tuple[NearbyActor, ...]
