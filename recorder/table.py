"""Ticks as columns, which is how the rules read them."""

import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from recorder.ticks import MAX_PROBES, EmergencyVehicle, LightState, ScenarioEvent, Switch, TickDetail, TickRecord

Floats = NDArray[np.float64]

_CORE = ["line", "tick", "sim_time", "timestamp", "speed", "red", "road_id", "lane_id", "is_junction", "completion"]
_VECTORS = ["location", "rotation", "velocity", "acceleration", "angular_velocity", "lane", "parking"]
_SCALARS = [
    "speed_limit",
    "lane_pitch",
    "lane_yaw",
    "lane_width",
    "parking_width",
    "tail_road_id",
    "tail_lane_id",
    "background_speed",
]
ROW = np.dtype(
    [(name, "f8") for name in _CORE]
    + [(name, "f8", 3) for name in _VECTORS]
    + [(name, "f8") for name in _SCALARS]
    + [("probes", "f8", (MAX_PROBES, 2))]
)
"""Every value is a double. NaN stands for what the tick does not have."""

LAYOUT = f"1 {ROW.descr}".encode()
"""Keys the cache. Change the number whenever the same lines would give another table, or be refused."""

_NO_VECTOR = (math.nan,) * 3
_NO_DETAIL = (math.nan,) * (ROW.itemsize // 8 - len(_CORE))


class Contact(NamedTuple):
    row: int
    """The tick of the contact itself."""
    line: int
    """The line that holds it, which is a later one if the event came very late."""
    actor_id: int | None
    actor_type: str | None
    impulse: float


@dataclass
class Events:
    """What happens on few ticks, each with its row, in order."""

    contacts: list[Contact] = field(default_factory=list)
    light_changes: list[tuple[int, int, LightState]] = field(default_factory=list)
    switches: list[tuple[int, Switch]] = field(default_factory=list)
    scenario_events: list[tuple[int, ScenarioEvent]] = field(default_factory=list)
    emergency_vehicles: list[tuple[int, EmergencyVehicle]] = field(default_factory=list)

    def before(self, row: int) -> "Events":
        return Events(**{name: [e for e in items if e[0] < row] for name, items in vars(self).items()})


_EVENTS = TypeAdapter(Events)


@dataclass(frozen=True)
class TickTable:
    rows: NDArray[np.void]
    events: Events

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Floats:
        return np.asarray(self.rows[column], dtype=np.float64)

    def head(self, count: int) -> "TickTable":
        return self if count >= len(self) else TickTable(self.rows[:count], self.events.before(count))

    def to_bytes(self) -> bytes:
        return len(self).to_bytes(8, "little") + self.rows.tobytes() + _EVENTS.dump_json(self.events)

    @classmethod
    def from_bytes(cls, data: bytes) -> "TickTable":
        rows = np.frombuffer(data, ROW, count=int.from_bytes(data[:8], "little"), offset=8)
        return cls(rows, _EVENTS.validate_json(data[8 + rows.nbytes :]))


def tabulate(lines: Iterable[tuple[int, TickRecord]]) -> TickTable:
    """Takes each tick with its line number."""
    numbers = array("d")
    events = Events()
    row_of_frame: dict[int, int] = {}
    for row, (line, tick) in enumerate(lines):
        detail = tick.detail
        numbers.fromlist(
            [
                line,
                tick.tick,
                tick.sim_time,
                tick.timestamp,
                tick.ego_speed,
                tick.traffic_light_state is LightState.RED,
                math.nan if tick.road_id is None else tick.road_id,
                math.nan if tick.lane_id is None else tick.lane_id,
                tick.is_junction,
                tick.route_completion,
                *(_NO_DETAIL if detail is None else _numbers(detail)),
            ]
        )
        if tick.collision_impulse is not None and not (detail and detail.collisions):
            events.contacts.append(Contact(row, line, None, tick.collision_actor, tick.collision_impulse))
        if detail is None:
            continue
        row_of_frame[detail.frame] = row
        for hit in detail.collisions:
            own_row = row_of_frame.get(hit.frame, row)
            events.contacts.append(Contact(own_row, line, hit.actor_id, hit.actor_type, hit.impulse))
        if detail.light_changes or detail.switches or detail.scenario_events or detail.emergency_vehicles:
            events.light_changes += [(row, *change) for change in detail.light_changes]
            events.switches += [(row, switch) for switch in detail.switches]
            events.scenario_events += [(row, event) for event in detail.scenario_events]
            events.emergency_vehicles += [(row, vehicle) for vehicle in detail.emergency_vehicles]
    events.contacts.sort(key=lambda contact: contact.row)
    return TickTable(np.frombuffer(numbers.tobytes(), dtype=ROW), events)


def _numbers(detail: TickDetail) -> tuple[float, ...]:
    ego, lane, parking = detail.ego, detail.lane, detail.parking
    return (
        *ego.location,
        *ego.rotation,
        *ego.velocity,
        *ego.acceleration,
        *ego.angular_velocity,
        *lane.location,
        *(_NO_VECTOR if parking is None else parking.location),
        ego.speed_limit,
        lane.pitch,
        lane.yaw,
        lane.width,
        math.nan if parking is None else parking.width,
        *detail.tail_lane,
        math.nan if detail.background_speed is None else detail.background_speed,
        *chain.from_iterable(detail.probes),
        *(math.nan, math.nan) * (MAX_PROBES - len(detail.probes)),
    )
