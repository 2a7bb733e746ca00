"""`routes.parquet`, with a row per route and rule set, and `ticks.parquet`, with a row per tick."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from recorder import TickRecord, read_records
from recorder.attempt import TICKS_FILE
from recorder.base import encodable
from recorder.ticks import Timings
from scoring.bench2drive.speed import efficiency
from scoring.evaluation import Evaluation
from scoring.results import Result
from scoring.score import COEFFICIENT_OF

_REAL, _WHOLE, _TEXT, _FLAG = pa.float64(), pa.int64(), pa.string(), pa.bool_()
_KEY = {"route_id": _TEXT, "repetition": _WHOLE}
_VECTORS = dict.fromkeys(("location", "velocity", "acceleration", "angular_velocity"), "xyz") | {
    "rotation": ("pitch", "yaw", "roll")
}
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
    | dict.fromkeys(("rule_set", "engine", "scenario_source", "town", "scenario_type", "weather_id", "status"), _TEXT)
    | {"success": _FLAG}
    | dict.fromkeys(("score_route", "score_penalty", "score_composed"), _REAL)
    | dict.fromkeys(("route_length", "duration_game", "duration_system"), _REAL)
    | dict.fromkeys(("efficiency", "comfort", "comfort_corrected"), _REAL)
    | dict.fromkeys(COEFFICIENT_OF, _WHOLE)
    | {"source": _TEXT}
)


def write_parquet(evaluation: Evaluation, folder: Path) -> list[str]:
    """Writes both tables into `folder`, and returns notices for the user."""
    engine = evaluation.setup.server.engine if evaluation.setup else None
    source = evaluation.setup.scenario_source if evaluation.setup else None
    rows = [
        _route_row(result) | {"rule_set": name, "engine": engine, "scenario_source": source}
        for name, results in evaluation.results.items()
        for result in results
    ]
    pq.write_table(pa.Table.from_pylist(rows, ROUTES), folder / "routes.parquet")
    results = next(iter(evaluation.results.values()))
    if any(result.source.suffix.lower() == ".json" for result in results):
        return ["Result files hold no ticks, so there is no ticks.parquet."]
    with pq.ParquetWriter(folder / "ticks.parquet", TICKS) as writer:
        for result in results:
            path = result.source / TICKS_FILE if result.source.is_dir() else result.source
            ticks = [_key(result) | _tick_row(tick) for tick in read_records(path)]
            writer.write_table(pa.Table.from_pylist(ticks, TICKS))
    return []


def _key(result: Result) -> dict[str, Any]:
    return {"route_id": result.route, "repetition": result.repetition}


def _route_row(result: Result) -> dict[str, Any]:
    record = result.record
    return {
        **_key(result),
        "town": record.town_name,
        "scenario_type": result.scenario_type,
        "weather_id": record.weather_id,
        "status": record.status,
        "success": result.success,
        **record.scores.model_dump(),
        **record.meta.model_dump(),
        "efficiency": efficiency(result.score),
        "comfort": result.comfort and 100 * result.comfort,
        "comfort_corrected": result.corrected_comfort and 100 * result.corrected_comfort,
        **{kind: len(messages) for kind, messages in record.infractions.items()},
        "source": encodable(str(result.source)),
    }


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
