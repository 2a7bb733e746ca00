"""The two built-in rule sets, and those that users derive from them in a TOML file."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt, ValidationError

from recorder import InputError
from recorder.errors import first_problem
from recorder.files import read_limited
from scoring.coefficients import COEFFICIENT_OF, PENALTY_PERC_DICT, PENALTY_VALUE_DICT

Percent = Annotated[float, Field(ge=0, le=100)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, strict=True)


class CoreThresholds(_Strict):
    completed_percent: Percent = 99.0
    contact_gap_s: NonNegativeFloat = 5.0
    red_light_speed_mps: NonNegativeFloat = 1.0
    red_light_ticks: Annotated[int, Field(ge=0, le=10_000)] = 3
    blocked_speed_mps: NonNegativeFloat = 0.05
    blocked_s: NonNegativeFloat = 30.0
    deviation_ticks: Annotated[int, Field(ge=1, le=10_000)] = 5
    stop_speed_mps: NonNegativeFloat = 0.1


class Bench2DriveThresholds(_Strict):
    goal_percent: Percent = 99.0
    goal_distance_m: NonNegativeFloat = 10.0
    collision_speed_mps: NonNegativeFloat = 0.1
    collision_distance_m: NonNegativeFloat = 5.0
    collision_s: NonNegativeFloat = 5.0
    red_light_distance_m: NonNegativeFloat = 15.0
    stop_speed_mps: NonNegativeFloat = 0.1
    lane_margin_m: NonNegativeFloat = 0.5
    deviation_m: NonNegativeFloat = 30.0
    blocked_speed_mps: NonNegativeFloat = 0.1
    blocked_s: NonNegativeFloat = 60.0
    tick_cap: PositiveInt | None = None
    """None leaves the cap with which the route was driven."""


@dataclass(frozen=True)
class RuleSet:
    name: str
    thresholds: CoreThresholds | Bench2DriveThresholds
    changed_coefficients: dict[str, float] = field(default_factory=dict)

    @property
    def is_core(self) -> bool:
        return isinstance(self.thresholds, CoreThresholds)

    def coefficient_of(self, kind: str) -> str | None:
        return "scenario_timeout" if self.is_core and kind == "route_timeout" else COEFFICIENT_OF.get(kind)

    def factor(self, kind: str, percent: float = 100.0) -> float:
        """What one infraction multiplies the penalty by. Only `outside_route_lanes` comes in degrees."""
        name = self.coefficient_of(kind)
        if name is None:
            return 1.0
        coefficient = self.changed_coefficients.get(name, _built_in_coefficients()[name])
        return coefficient if name in PENALTY_VALUE_DICT else 1 - (1 - coefficient) * percent / 100


CORE = RuleSet("core", CoreThresholds())
BENCH2DRIVE = RuleSet("bench2drive", Bench2DriveThresholds())
BUILT_IN = {rules.name: rules for rules in (CORE, BENCH2DRIVE)}


class _RuleFile(_Strict):
    base: Literal["core", "bench2drive"]
    coefficients: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    thresholds: dict[str, Any] = {}


def find_rule_set(name: str) -> RuleSet:
    """A built-in name, or the path of a rule file."""
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    if not Path(name).is_file():
        raise InputError(f"{name}: not a rule set; give {', '.join(BUILT_IN)} or a TOML file")
    return read_rule_file(Path(name))


def read_rule_file(path: Path) -> RuleSet:
    data = read_limited(path, 1)
    try:
        file = _RuleFile.model_validate(tomli.loads(data.decode()))
        thresholds = type(BUILT_IN[file.base].thresholds).model_validate(file.thresholds)
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    except (tomli.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None
    built_in = _built_in_coefficients()
    known = PENALTY_VALUE_DICT if file.base == "core" else built_in
    if unknown := file.coefficients.keys() - known:
        raise InputError(f"{path}: {file.base} has no coefficient {min(unknown)}; it has {', '.join(known)}")
    changed = {name: value for name, value in file.coefficients.items() if value != built_in[name]}
    return RuleSet(f"{path.name}@{hashlib.sha256(data).hexdigest()[:12]}", thresholds, changed)


def _built_in_coefficients() -> dict[str, float]:
    return PENALTY_VALUE_DICT | {name: base for name, (base, use) in PENALTY_PERC_DICT.items() if use != "unused"}
