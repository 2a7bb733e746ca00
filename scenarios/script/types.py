"""Scenario types: a generator function, whose keyword arguments are the parameters in the route file."""

import functools
import inspect
import typing
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from recorder import InputError
from recorder.episode_spec import ScenarioSpec
from recorder.errors import first_problem
from scenarios.stage.lanes import Side
from scenarios.stage.models import Model

Script = Generator[None, None, None]
"""Yields once per tick."""


class Skip(Exception):
    """The scenario cannot be played here. The reason goes into the log, and the route is driven without it."""


class Range(NamedTuple):
    low: float
    high: float


def _positive_range(gaps: Range) -> Range:
    if min(gaps) <= 0:
        raise ValueError("both ends must be above 0")
    return gaps


def _side(text: object) -> object:
    """Leaderboard 2.0's training routes give a distance here by mistake, which officially means the right."""
    if isinstance(text, str) and text.isdecimal():
        return Side.RIGHT
    if isinstance(text, str) and text.upper() not in Side.__members__:
        raise ValueError("expected left or right")
    return Side[text.upper()] if isinstance(text, str) else text


Metres = Annotated[float, Field(ge=0, le=2000)]
Speed = Annotated[float, Field(gt=0, le=200)]
Spacing = Annotated[float, Field(gt=0, le=2000)]
Gaps = Annotated[Range, AfterValidator(_positive_range)]
"""From the attributes `from` and `to`."""
Point = tuple[float, float, float]
"""From the attributes `x`, `y` and `z`."""
Direction = Annotated[Side, BeforeValidator(_side)]
Blueprint = Annotated[Model, BeforeValidator(lambda name: Model(name) if isinstance(name, str) else name)]


@dataclass(frozen=True)
class ScenarioType:
    script: Callable[..., Script]
    """Takes a `Play` and the parameters. It sets up, waits in `play.trigger()`, and then tells its story."""
    timer: bool = False
    """It is given 240 s from its trigger, during which the ego may stand still for as long as it likes."""
    models: Sequence[Model] = ()
    """What it will spawn, so that a missing blueprint is found before any driving."""
    fixed: Mapping[str, object] = field(default_factory=dict)
    """Arguments that make this type a variant of the script, and that a route file cannot set."""

    def arguments(self, spec: ScenarioSpec) -> dict[str, Any]:
        """Parameters that the script does not take are ignored, as they are officially."""
        given = {name: value for name, xml in spec.parameters.items() if (value := _value(xml)) is not None}
        try:
            return dict(self._parameters.model_validate(given)) | dict(self.fixed)
        except ValidationError as error:
            raise InputError(f"scenario {spec.name}: {first_problem(error)}") from None

    def all_models(self, spec: ScenarioSpec) -> list[Model]:
        return [*self.models, *(value for value in self.arguments(spec).values() if isinstance(value, Model))]

    @functools.cached_property
    def _parameters(self) -> Any:
        hints = typing.get_type_hints(self.script, include_extras=True)
        _, *parameters = inspect.signature(self.script).parameters.values()
        fields: dict[str, Any] = {
            p.name: (hints.get(p.name, float), ... if p.default is p.empty else p.default)
            for p in parameters
            if p.name not in self.fixed
        }
        return create_model("Parameters", __config__=ConfigDict(allow_inf_nan=False), **fields)


def _value(attributes: Mapping[str, str]) -> object:
    for names in ("from", "to"), ("x", "y", "z"):
        if not attributes.keys().isdisjoint(names):
            return [attributes.get(name) for name in names]
    return attributes.get("value")
