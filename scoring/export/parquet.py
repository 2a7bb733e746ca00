"""Writes Parquet tables of the routes, the infractions, the ticks and the nearby actors."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from recorder import TickRecord, read_records
from recorder.attempt import TICKS_FILE
from recorder.reader import read_actors
from recorder.ticks import Timings
from scoring.evaluation import Evaluation
from scoring.export.rows import drive_key, route_rows
from scoring.rules.score import COEFFICIENT_OF

_REAL = pa.float64()
_WHOLE = pa.int64()
_TEXT = pa.string()
_FLAG = pa.bool_()
_KEY = (
    dict.fromkeys(("run", "agent", "agent_config", "agent_fingerprint"), _TEXT)
    | {"seed": _WHOLE}
    | dict.fromkeys(("benchmark", "scenario_source", "engine", "server_version", "route_id"), _TEXT)
    | {"repetition": _WHOLE}
)
"""Every table begins with these columns, which say whose drive of which route a row is of."""
_VECTORS = dict.fromkeys(("location", "velocity", "acceleration", "angular_velocity"), "xyz") | {
    "rotation": ("pitch", "yaw", "roll")
}
"""Each of these vectors of the ego becomes one column for each of its axes."""
_CONTROL = {"throttle": _REAL, "steer": _REAL, "brake": _REAL, "hand_brake": _FLAG, "reverse": _FLAG}

TICKS = pa.schema(
    _KEY
    | {"tick": _WHOLE, "sim_time": _REAL, "timestamp": _REAL, "ego_speed": _REAL}
    | {"collision_impulse": _REAL, "collision_actor": _TEXT, "traffic_light_state": _TEXT}
    | {"road_id": _WHOLE, "lane_id": _WHOLE, "is_junction": _FLAG, "route_completion": _REAL, "frame": _WHOLE}
    | {f"{name}_{axis}": _REAL for name, axes in _VECTORS.items() for axis in axes}
    | {"speed_limit": _REAL, "background_count": _WHOLE, "background_speed": _REAL}
    | {f"{side}_{name}": kind for side in ("requested", "applied") for name, kind in _CONTROL.items()}
    | {f"{phase}_us": _WHOLE for phase in Timings.model_fields}
)
ROUTES = pa.schema(
    _KEY
    | dict.fromkeys(("rule_set", "town", "scenario_type", "weather_id", "status"), _TEXT)
    | {"success": _FLAG}
    | dict.fromkeys(("score_route", "score_penalty", "score_composed"), _REAL)
    | dict.fromkeys(("route_length", "duration_game", "duration_system"), _REAL)
    | dict.fromkeys(("efficiency", "comfort", "comfort_corrected"), _REAL)
    | dict.fromkeys(COEFFICIENT_OF, _WHOLE)
    | {"source": _TEXT, "marks": _TEXT}
)


INFRACTIONS = pa.schema(
    _KEY | {"rule_set": _TEXT, "kind": _TEXT, "tick": _WHOLE, "factor": _REAL, "weight": _REAL, "message": _TEXT}
)
ACTORS = pa.schema(
    _KEY
    | {"tick": _WHOLE, "id": _WHOLE, "type_id": _TEXT, "role": _TEXT, "yaw": _REAL, "speed": _REAL}
    | {f"{name}_{axis}": _REAL for name in ("location", "extent") for axis in "xyz"}
)


def write_parquet(evaluation: Evaluation, folder: Path) -> list[str]:
    """Writes the tables into `folder`, and returns notices for the user."""
    scored = [result for results in evaluation.results.values() for result in results]
    routes = [row for rules in evaluation.rule_sets for row in route_rows(evaluation, rules)]
    pq.write_table(pa.Table.from_pylist(routes, ROUTES), folder / "routes.parquet")
    infractions = [
        drive_key(result) | {"rule_set": result.score.rule_set} | vars(each)
        for result in scored
        for each in result.score.faults
    ]
    pq.write_table(pa.Table.from_pylist(infractions, INFRACTIONS), folder / "infractions.parquet")
    if evaluation.is_imported:
        return ["Result files hold no ticks, so there is neither ticks.parquet nor actors.parquet."]
    for name, schema, rows_of in ("ticks", TICKS, _tick_rows), ("actors", ACTORS, _actor_rows):
        with pq.ParquetWriter(folder / f"{name}.parquet", schema) as writer:
            for result in next(iter(evaluation.results.values())):
                key = drive_key(result)
                writer.write_table(pa.Table.from_pylist([key | row for row in rows_of(result.source)], schema))
    return []


def _tick_rows(source: Path) -> Iterator[dict[str, Any]]:
    """Returns a row for each tick of an attempt's folder or of a bare tick file."""
    return map(_tick_row, read_records(source / TICKS_FILE if source.is_dir() else source))


def _actor_rows(source: Path) -> Iterator[dict[str, Any]]:
    """Yields a row for each nearby actor on each tick of an attempt."""
    for record in read_actors(source):
        for actor in record.actors:
            row = {"tick": record.tick, **vars(actor)}
            for name in "location", "extent":
                row |= {f"{name}_{axis}": value for axis, value in zip("xyz", row[name], strict=True)}
            yield row


def _tick_row(tick: TickRecord) -> dict[str, Any]:
    """Flattens a tick into a row. Keys that the schema does not name are dropped later."""
    row = tick.model_dump(mode="json")
    if detail := row.pop("detail"):
        row |= detail | detail["ego"]
        for name, axes in _VECTORS.items():
            row |= {f"{name}_{axis}": value for axis, value in zip(axes, row[name], strict=True)}
        for side in "requested", "applied":
            row |= {f"{side}_{name}": value for name, value in (detail[f"{side}_control"] or {}).items()}
        row |= {f"{phase}_us": value for phase, value in (detail["timings_us"] or {}).items()}
    return row
