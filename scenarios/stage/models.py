"""Which blueprints can play a part."""

import fnmatch
import random
from dataclasses import dataclass

import carla

from recorder import InputError


@dataclass(frozen=True)
class Model:
    """A blueprint id, or a pattern with the attributes that a blueprint must have."""

    pattern: str
    attributes: tuple[tuple[str, str], ...] = ()

    @classmethod
    def vehicle(cls, **attributes: str) -> "Model":
        return cls("vehicle.*", tuple(attributes.items()))

    def __str__(self) -> str:
        return self.pattern + "".join(f" {name}={value!r}" for name, value in self.attributes)


CAR_HALF_WIDTH_M = 1.0

TRAFFIC_CAR = Model.vehicle(base_type="car", has_lights="true", special_type="")
LIT_CAR = Model.vehicle(base_type="car", has_lights="true")
PARKED_CAR = Model.vehicle(base_type="car", generation="2")
PRIVATE_CAR = Model.vehicle(base_type="car", generation="2", special_type="")
CAR_WITH_DOORS = Model.vehicle(base_type="car", has_dynamic_doors="true")
EMERGENCY_VEHICLE = Model.vehicle(special_type="emergency", has_lights="true")
BICYCLE = Model.vehicle(base_type="bicycle")
WALKER = Model("walker.*")


class Models:
    """The server's blueprints. A missing one is an error, never replaced by another."""

    def __init__(self, world: carla.World) -> None:
        self._blueprints = sorted(world.get_blueprint_library(), key=lambda blueprint: blueprint.id)
        self._matching: dict[Model, list[carla.ActorBlueprint]] = {}

    def matching(self, model: Model) -> list[carla.ActorBlueprint]:
        if model not in self._matching:
            named = [blueprint for blueprint in self._blueprints if fnmatch.fnmatchcase(blueprint.id, model.pattern)]
            self._matching[model] = [b for b in named if all(_text(b, name) == v for name, v in model.attributes)]
        if not self._matching[model]:
            raise InputError(f"the server has no blueprint {model}")
        return self._matching[model]

    def pick(self, model: Model, role: str, rng: random.Random) -> carla.ActorBlueprint:
        blueprint = rng.choice(self.matching(model))
        if blueprint.has_attribute("color"):
            blueprint.set_attribute("color", rng.choice(blueprint.get_attribute("color").recommended_values))
        if blueprint.has_attribute("is_invincible"):
            blueprint.set_attribute("is_invincible", "false")  # CARLA misses hits on invincible walkers
        blueprint.set_attribute("role_name", role)
        return blueprint


def _text(blueprint: carla.ActorBlueprint, name: str) -> str | None:
    if not blueprint.has_attribute(name):
        return None
    attribute = blueprint.get_attribute(name)
    if attribute.type == carla.ActorAttributeType.Bool:
        return str(attribute.as_bool()).lower()
    return str(attribute.as_int() if attribute.type == carla.ActorAttributeType.Int else attribute.as_str()).lower()
