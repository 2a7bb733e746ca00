"""Route records in the leaderboard's shape, and the files that hold them. Only this module parses their text."""

import math
import re
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from recorder import InputError
from recorder.attempt import Gap, Setup
from recorder.base import LogModel, Vector
from recorder.errors import first_problem
from recorder.files import MAX_JSON_MIB, read_limited, read_model
from recorder.run import parse_route_name
from scoring.bench2drive.comfort import Motion
from scoring.score import COEFFICIENT_OF, COMPLETED, FAILURES, PERFECT, Infraction, RouteScore

METRIC_FILE = "metric_info.json"

_PERCENTAGE = re.compile(r"(\d+\.?\d*)%")
_METRES = re.compile(r"about (\d+\.?\d*) meters")


class Scores(LogModel):
    score_route: Annotated[float, Field(ge=0, le=100)]
    score_penalty: Annotated[float, Field(ge=0, le=1)]
    score_composed: Annotated[float, Field(ge=0, le=100)]


class RecordMeta(LogModel):
    route_length: float | None
    """m."""
    duration_game: float
    """Simulated seconds."""
    duration_system: float
    """Wall-clock seconds."""


class Record(LogModel):
    """One route in a result file, without the `index`, which only says where in the file it stood."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    route_id: str
    scenario_name: str | None = None
    weather_id: str | None = None
    save_name: str | None = None
    status: str
    num_infractions: int = 0
    infractions: dict[str, list[str]]
    scores: Scores
    meta: RecordMeta
    town_name: str | None = None

    def route_and_repetition(self) -> tuple[str, int]:
        return parse_route_name(self.route_id)


def parse_record(record: Record, rule_set: str) -> RouteScore:
    """The stored scores of an imported record, with its status and messages as typed values."""
    infractions = {
        kind: [_parse_infraction(kind, message) for message in record.infractions.get(kind, ())]
        for kind in (*record.infractions, *COEFFICIENT_OF)
    }
    return RouteScore(
        **record.scores.model_dump(),
        status=record.status,
        infractions=infractions,
        rule_set=rule_set,
        completed=record.status in (PERFECT, COMPLETED),
        end_reason=next((reason for reason, words in FAILURES.items() if words in record.status), None),
        ticks_scored=0,
    )


def _parse_infraction(kind: str, message: str) -> Infraction:
    percent = float(match[1]) if (match := _PERCENTAGE.search(message)) else None
    if kind == "outside_route_lanes":
        metres = sum(map(float, _METRES.findall(message)))
        return Infraction(kind, None, None, message, percent=math.nan if percent is None else percent, amount=metres)
    return Infraction(kind, None, None, message, amount=percent if kind == "min_speed_infractions" else None)


class Checkpoint(LogModel):
    records: list[Record]


class ResultFile(LogModel):
    checkpoint: Checkpoint = Field(alias="_checkpoint")
    tachograph: Setup | None = None
    """Only in our own exports, so that scores from the embedded server never lose that label."""
    tachograph_unsupported: dict[str, str] = Field(default_factory=dict)
    tachograph_gaps: dict[str, Gap] = Field(default_factory=dict)
    tachograph_redriven: tuple[str, ...] = ()


class _AnyJson(BaseModel):
    checkpoint: Any = Field(alias="_checkpoint", default=None)


def is_result_file(path: Path) -> bool:
    """Tells result files from the other JSON among them. Broken JSON could be a shard, so it is an error."""
    try:
        return _AnyJson.model_validate_json(read_limited(path, MAX_JSON_MIB)).checkpoint is not None
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise InputError(f"{path}: {first_problem(error)}") from None
        return False


def read_result_file(path: Path) -> ResultFile:
    if not is_result_file(path):
        raise InputError(f"{path}: not a leaderboard result file, since it has no _checkpoint")
    return read_model(path, ResultFile)


class _Sample(LogModel):
    acceleration: Vector
    angular_velocity: Vector
    forward_vector: Vector
    right_vector: Vector


def read_metric_file(path: Path) -> Motion:
    """Reads the ego's motion from a `metric_info.json`. Samples count in file order, whatever their keys."""
    try:
        samples = TypeAdapter(dict[str, _Sample]).validate_json(read_limited(path, MAX_JSON_MIB)).values()
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    return Motion(*(np.array([getattr(s, name) for s in samples]).reshape(-1, 3) for name in Motion._fields))
