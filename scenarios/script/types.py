"""A scenario type is a generator function, whose keyword arguments are the parameters in the route file."""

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
"""A script is a generator that yields once per tick."""


class Skip(Exception):
    """The scenario cannot be played here. The reason goes into the log, and the route is driven without it."""


class Range(NamedTuple):
    """A range has the two ends between which a value is drawn at random."""

    low: float
    high: float


def _positive_range(gaps: Range) -> Range:
    if min(gaps) <= 0:
        raise ValueError("both ends must be above 0")
    return gaps


def _side(text: object) -> object:
    """Reads `left` or `right` as a side.

    Leaderboard 2.0's training routes give a distance here by mistake, which officially means the right.
    """
    if not isinstance(text, str):
        return text
    if text.isdecimal():
        return Side.RIGHT
    if text.upper() not in Side.__members__:
        raise ValueError("expected left or right")
    return Side[text.upper()]


Metres = Annotated[float, Field(ge=0, le=2000)]
"""A parameter of this type is a distance in metres, which may be 0."""
Speed = Annotated[float, Field(gt=0, le=200)]
"""A parameter of this type is a speed. The scenario says whether it is in m/s or km/h."""
Spacing = Annotated[float, Field(gt=0, le=2000)]
"""A parameter of this type is a distance between vehicles, in metres."""
Gaps = Annotated[Range, AfterValidator(_positive_range)]
"""A parameter of this type is a range of distances between vehicles, read from the attributes `from` and `to`."""
Point = tuple[float, float, float]
"""A parameter of this type is a place, read from the attributes `x`, `y` and `z`."""
Direction = Annotated[Side, BeforeValidator(_side)]
"""A parameter of this type is a side, given as `left` or `right`."""
Blueprint = Annotated[Model, BeforeValidator(lambda name: Model(name) if isinstance(name, str) else name)]
"""A parameter of this type is a model, given as a blueprint's id."""


@dataclass(frozen=True)
class ScenarioType:
    """A scenario type is a script, with what must be known about it before it is played."""

    script: Callable[..., Script]
    """The script takes a `Play` and the parameters. It sets up, waits in `play.trigger()`, and tells its story."""
    timer: bool = False
    """A scenario with a timer times out 240 s after its trigger, and the ego may stand still until then."""
    models: Sequence[Model] = ()
    """The script will spawn these models. They are listed so that a missing blueprint is found before driving."""
    fixed: Mapping[str, object] = field(default_factory=dict)
    """These arguments make this type a variant of the script, and a route file cannot set them."""

    def arguments(self, spec: ScenarioSpec) -> dict[str, Any]:
        """Returns the script's keyword arguments for one scenario of a route, and refuses a bad parameter.

        Parameters that the script does not take are ignored, as they are officially.
        """
        values = {name: _value(attributes) for name, attributes in spec.parameters.items()}
        given = {name: value for name, value in values.items() if value is not None}
        try:
            return dict(self._parameters.model_validate(given)) | dict(self.fixed)
        except ValidationError as error:
            raise InputError(f"scenario {spec.name}: {first_problem(error)}") from None

    def all_models(self, spec: ScenarioSpec) -> list[Model]:
        """Returns the models that a scenario needs: the type's own, and those that its parameters name."""
        return [*self.models, *(value for value in self.arguments(spec).values() if isinstance(value, Model))]

    @functools.cached_property
    def _parameters(self) -> Any:
        """Returns a pydantic model that checks parameters against the script's annotations."""
        hints = typing.get_type_hints(self.script, include_extras=True)
        _, *parameters = inspect.signature(self.script).parameters.values()
        fields: dict[str, Any] = {
            p.name: (hints.get(p.name, float), ... if p.default is p.empty else p.default)
            for p in parameters
            if p.name not in self.fixed
        }
        return create_model("Parameters", __config__=ConfigDict(allow_inf_nan=False), **fields)


def _value(attributes: Mapping[str, str]) -> object:
    """Returns what a parameter's XML attributes give: a range's ends, a point's coordinates or one `value`."""
    for names in ("from", "to"), ("x", "y", "z"):
        if not attributes.keys().isdisjoint(names):
            return [attributes.get(name) for name in names]
    return attributes.get("value")
