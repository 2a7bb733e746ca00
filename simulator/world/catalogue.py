"""The blueprints on offer: those that Bench2Drive's scenarios use, at the sizes they have in CARLA 0.9."""

from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import NamedTuple

from simulator.world.geometry import Vector


class AttributeType(IntEnum):
    BOOL = 0
    INT = 1
    FLOAT = 2
    STRING = 3
    COLOUR = 4


class Attribute(NamedTuple):
    type: AttributeType
    value: str
    modifiable: bool = False
    recommended: tuple[str, ...] = ()


class Kind(Enum):
    VEHICLE = "vehicle"
    WALKER = "walker"
    PROP = "prop"
    SENSOR = "sensor"
    FIXTURE = "fixture"


@dataclass(frozen=True)
class Blueprint:
    id: str
    kind: Kind
    extent: Vector = (0.0, 0.0, 0.0)
    tag: int = 0
    """CARLA's semantic tag."""
    attributes: dict[str, Attribute] = field(default_factory=dict)


COLLISION_SENSOR = "sensor.other.collision"

_COLOURS = ("17,37,103", "180,180,180", "140,20,20", "20,20,20")
_VEHICLE_TAGS = {"car": 14, "van": 14, "truck": 15, "bicycle": 19}
_ROLE = {"role_name": Attribute(AttributeType.STRING, "", modifiable=True)}


def _vehicle(
    name: str, extent: Vector, base: str = "car", generation: int = 1, special: str = "", lights: bool = True
) -> Blueprint:
    attributes = {
        "role_name": Attribute(AttributeType.STRING, "autopilot", True, ("autopilot", "scenario", "hero")),
        "color": Attribute(AttributeType.COLOUR, _COLOURS[0], True, _COLOURS),
        "object_type": Attribute(AttributeType.STRING, ""),
        "base_type": Attribute(AttributeType.STRING, base),
        "special_type": Attribute(AttributeType.STRING, special),
        "generation": Attribute(AttributeType.INT, str(generation)),
        "number_of_wheels": Attribute(AttributeType.INT, "2" if base == "bicycle" else "4"),
        "has_lights": Attribute(AttributeType.BOOL, str(lights).lower()),
        "has_dynamic_doors": Attribute(AttributeType.BOOL, str(generation == 2).lower()),
    }
    return Blueprint(f"vehicle.{name}", Kind.VEHICLE, extent, _VEHICLE_TAGS[base], attributes)


def _walker(number: int) -> Blueprint:
    child = {9: 0.55, 10: 0.55, 11: 0.55, 12: 0.65, 13: 0.65, 14: 0.65, 48: 0.55, 49: 0.55}.get(number)
    radius = 0.25 if child == 0.55 else 0.188
    attributes = _ROLE | {
        "is_invincible": Attribute(AttributeType.BOOL, "true", modifiable=True),
        "age": Attribute(AttributeType.STRING, "child" if child else "adult"),
    }
    return Blueprint(f"walker.pedestrian.{number:04d}", Kind.WALKER, (radius, radius, child or 0.93), 12, attributes)


def _prop(name: str, extent: Vector) -> Blueprint:
    return Blueprint(f"static.prop.{name}", Kind.PROP, extent, 20, _ROLE)


BLUEPRINTS = {
    blueprint.id: blueprint
    for blueprint in (
        _vehicle("lincoln.mkz_2020", (2.446, 0.918, 0.745), generation=2),
        _vehicle("dodge.charger_2020", (2.504, 0.941, 0.767), generation=2),
        _vehicle("mini.cooper_s_2021", (2.276, 1.049, 0.884), generation=2),
        _vehicle("nissan.patrol_2021", (2.783, 1.075, 1.023), generation=2),
        _vehicle("mercedes.coupe_2020", (2.337, 0.906, 0.721), generation=2),
        _vehicle("ford.crown", (2.683, 0.900, 0.787), generation=2, special="taxi"),
        _vehicle("dodge.charger_police_2020", (2.619, 0.965, 0.819), generation=2, special="emergency"),
        _vehicle("dodge.charger_police", (2.487, 1.019, 0.771), special="emergency"),
        _vehicle("ford.ambulance", (3.183, 1.176, 1.216), "van", 2, "emergency"),
        _vehicle("carlamotors.firetruck", (4.234, 1.446, 1.914), "truck", 2, "emergency"),
        _vehicle("audi.tt", (2.091, 0.997, 0.693)),
        _vehicle("audi.etron", (2.428, 1.016, 0.825), special="electric"),
        _vehicle("chevrolet.impala", (2.679, 1.017, 0.705)),
        _vehicle("ford.mustang", (2.359, 0.947, 0.650)),
        _vehicle("lincoln.mkz_2017", (2.451, 1.064, 0.755)),
        _vehicle("mini.cooper_s", (1.903, 0.985, 0.738), lights=False),
        _vehicle("tesla.model3", (2.396, 1.082, 0.744), special="electric"),
        _vehicle("bh.crossbike", (0.755, 0.433, 0.806), "bicycle", lights=False),
        _vehicle("diamondback.century", (0.828, 0.291, 0.810), "bicycle", lights=False),
        _vehicle("gazelle.omafiets", (0.922, 0.330, 0.888), "bicycle", lights=False),
        *(_walker(number) for number in range(1, 52)),
        _prop("advertisement", (0.775, 0.143, 1.221)),
        _prop("busstoplb", (0.947, 1.938, 1.369)),
        _prop("constructioncone", (0.172, 0.172, 0.293)),
        _prop("container", (0.966, 0.506, 0.857)),
        _prop("dirtdebris01", (0.929, 0.757, 0.074)),
        _prop("dirtdebris02", (0.929, 0.757, 0.074)),
        _prop("foodcart", (1.142, 2.319, 1.787)),
        _prop("haybalelb", (0.624, 0.597, 0.597)),
        _prop("trafficwarning", (1.187, 1.435, 1.785)),
        _prop("vendingmachine", (0.436, 0.551, 1.054)),
        _prop("warningaccident", (0.653, 0.528, 0.930)),
        _prop("warningconstruction", (0.653, 0.528, 0.930)),
        Blueprint(COLLISION_SENSOR, Kind.SENSOR, attributes=_ROLE),
    )
}

# A client can tell from this attribute that it is not talking to Unreal.
SPECTATOR = Blueprint("spectator", Kind.FIXTURE, attributes={"engine": Attribute(AttributeType.STRING, "embedded")})
