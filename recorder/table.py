"""A tick table holds a log's ticks as columns, which is how the rules read them."""

import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from recorder.ticks import (
    MAX_PROBES,
    EgoState,
    EmergencyVehicle,
    LanePoint,
    LightState,
    ScenarioEvent,
    Switch,
    TickDetail,
    TickRecord,
)

Floats = NDArray[np.float64]

_NO_VECTOR = (math.nan,) * 3


def _core_columns(line: int, tick: TickRecord) -> dict[str, float]:
    """Returns a tick's values in the columns that every tick file has."""
    return {
        "line": line,
        "tick": tick.tick,
        "sim_time": tick.sim_time,
        "timestamp": tick.timestamp,
        "speed": tick.ego_speed,
        "red": tick.traffic_light_state is LightState.RED,
        "road_id": math.nan if tick.road_id is None else tick.road_id,
        "lane_id": math.nan if tick.lane_id is None else tick.lane_id,
        "is_junction": tick.is_junction,
        "completion": tick.route_completion,
    }


def _detail_columns(detail: TickDetail) -> tuple[dict[str, float], dict[str, tuple[float, ...]]]:
    """Returns a tick's values in the further columns: those of one number, and those of several."""
    ego = detail.ego
    lane = detail.lane
    parking = detail.parking
    return {
        "speed_limit": ego.speed_limit,
        "lane_pitch": lane.pitch,
        "lane_yaw": lane.yaw,
        "lane_width": lane.width,
        "parking_width": math.nan if parking is None else parking.width,
        "tail_road_id": detail.tail_lane[0],
        "tail_lane_id": detail.tail_lane[1],
        "background_speed": math.nan if detail.background_speed is None else detail.background_speed,
    }, {
        "location": ego.location,
        "rotation": ego.rotation,
        "velocity": ego.velocity,
        "acceleration": ego.acceleration,
        "angular_velocity": ego.angular_velocity,
        "lane": lane.location,
        "parking": _NO_VECTOR if parking is None else parking.location,
        "probes": sum(detail.probes, ()) + (math.nan, math.nan) * (MAX_PROBES - len(detail.probes)),
    }


# The names and sizes of the columns are taken from those of a blank tick.
_CORE = _core_columns(0, TickRecord(tick=0, sim_time=0, ego_speed=0, route_completion=0))
_EGO = EgoState.model_construct(None, **dict.fromkeys(EgoState.model_fields, _NO_VECTOR))
_LANE = LanePoint(location=(0, 0, 0), pitch=0, yaw=0, width=0)
_SCALARS, _VECTORS = _detail_columns(TickDetail(frame=0, ego=_EGO, lane=_LANE, tail_lane=(0, 0)))
ROW = np.dtype([(name, "f8") for name in _CORE | _SCALARS] + [(name, "f8", len(v)) for name, v in _VECTORS.items()])
"""One tick is stored in this form. Every value is a double, and NaN stands for what the tick does not have."""

LAYOUT = f"2 {ROW.descr}".encode()
"""This is part of the cache's key. Raise the number if the same lines would give another table, or be refused."""

_NO_DETAIL = (math.nan,) * (ROW.itemsize // 8 - len(_CORE))


class Contact(NamedTuple):
    """A contact is one event of the collision sensor. The rules decide which contacts count as collisions."""

    row: int
    """The contact happened on the tick in this row."""
    line: int
    """The log holds the contact on this line, which is a later tick's if the event came very late."""
    actor_id: int | None
    actor_type: str | None
    impulse: float

    @property
    def row_before(self) -> int:
        """The ego's speed before the impact is in this row. A contact on the first tick has only its own."""
        return max(self.row - 1, 0)


@dataclass
class Events:
    """Events happen on too few ticks to be columns. Each begins with its row, and each list is in order."""

    contacts: list[Contact] = field(default_factory=list)
    next_contacts: list[Contact] = field(default_factory=list)
    """The contacts of the step after the last tick. Their row is one beyond the table's end."""
    light_changes: list[tuple[int, int, LightState]] = field(default_factory=list)
    switches: list[tuple[int, Switch]] = field(default_factory=list)
    scenario_events: list[tuple[int, ScenarioEvent]] = field(default_factory=list)
    emergency_vehicles: list[tuple[int, EmergencyVehicle]] = field(default_factory=list)

    def before(self, row: int) -> "Events":
        """Returns the events of the rows before that one. That row's own contacts become `next_contacts`."""
        kept = {name: [e for e in items if e[0] < row] for name, items in vars(self).items()}
        kept["next_contacts"] = [contact for contact in self.contacts if contact.row == row]
        return Events(**kept)


_EVENTS = TypeAdapter(Events)


@dataclass(frozen=True)
class TickTable:
    """A tick table has a row for each tick. Indexing it by a name, as in `ticks["speed"]`, gives a column."""

    rows: NDArray[np.void]
    events: Events

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Floats:
        return np.asarray(self.rows[column], dtype=np.float64)

    def head(self, count: int) -> "TickTable":
        """Returns the table of the first `count` ticks."""
        return self if count >= len(self) else TickTable(self.rows[:count], self.events.before(count))

    def to_bytes(self) -> bytes:
        """Returns the table as the cache stores it: the number of rows, the rows, and the events as JSON."""
        return len(self).to_bytes(8, "little") + self.rows.tobytes() + _EVENTS.dump_json(self.events)

    @classmethod
    def from_bytes(cls, data: bytes) -> "TickTable":
        rows = np.frombuffer(data, ROW, count=int.from_bytes(data[:8], "little"), offset=8)
        return cls(rows, _EVENTS.validate_json(data[8 + rows.nbytes :]))


def tabulate(lines: Iterable[tuple[int, TickRecord]]) -> TickTable:
    """Turns ticks, each given with its line number, into a table."""
    numbers = array("d")
    events = Events()
    row_of_frame: dict[int, int] = {}
    for row, (line, tick) in enumerate(lines):
        detail = tick.detail
        values = [*_core_columns(line, tick).values()]
        if detail is None:
            values += _NO_DETAIL
        else:
            scalars, vectors = _detail_columns(detail)
            values += scalars.values()
            for vector in vectors.values():
                values += vector
        numbers.fromlist(values)
        if tick.collision_impulse is not None and not (detail and detail.collisions):
            events.contacts.append(Contact(row, line, None, tick.collision_actor, tick.collision_impulse))
        if detail is None:
            continue
        row_of_frame[detail.frame] = row
        for hit in detail.collisions:
            own_row = row + 1 if hit.frame == detail.frame + 1 else row_of_frame.get(hit.frame, row)
            events.contacts.append(Contact(own_row, line, hit.actor_id, hit.actor_type, hit.impulse))
        if detail.light_changes or detail.switches or detail.scenario_events or detail.emergency_vehicles:
            events.light_changes += [(row, *change) for change in detail.light_changes]
            events.switches += [(row, switch) for switch in detail.switches]
            events.scenario_events += [(row, event) for event in detail.scenario_events]
            events.emergency_vehicles += [(row, vehicle) for vehicle in detail.emergency_vehicles]
    events.contacts.sort(key=lambda contact: contact.row)
    rows = np.frombuffer(numbers.tobytes(), dtype=ROW)
    return TickTable(rows, events.before(len(rows)))
