"""The actor types that the Zoo's class mapping knows. Any other loses its label, and stops UniAD's evaluation."""

from collections.abc import Mapping

_VEHICLES = """
    audi.etron audi.tt bh.crossbike carlamotors.firetruck chevrolet.impala diamondback.century dodge.charger_2020
    dodge.charger_police dodge.charger_police_2020 ford.ambulance ford.crown ford.mustang gazelle.omafiets
    lincoln.mkz_2017 lincoln.mkz_2020 mercedes.coupe_2020 mini.cooper_s_2021 nissan.patrol_2021 tesla.model3
"""
_WALKERS = 1, 3, 4, 5, 7, 10, *range(13, 23), 25, 27, 30, 31, 32, 34, 35, 41, 42, 46, 47
"""The numbers of the pedestrian blueprints that the Zoo knows."""
_PROPS = "constructioncone", "dirtdebris01", "dirtdebris02", "trafficwarning", "warningaccident", "warningconstruction"
_SPEED_LIMITS_KMH = 30, 40, 50, 60, 90, 120
"""The speed limits whose signs the Zoo knows."""
_PARKED_MESHES = {
    "Lincoln": "SM_LincolnParked",
    "Charger": "SM_ChargerParked",
    "FordCrown": "SM_FordCrown_parked",
    "MercedesCCC": "SM_MercedesCCC_Parked",
    "Mini2021": "SM_Mini2021_parked",
    "NissanPatrol2021": "SM_NissanPatrol2021_parked",
    "TeslaM3": "SM_TeslaM3_parked",
    "VolkswagenT2": "SM_VolkswagenT2_2021_Parked",
}
_MESHES = [
    f"/Game/Carla/Static/Car/4Wheeled/ParkedVehicles/{car}/{mesh}.{mesh}" for car, mesh in _PARKED_MESHES.items()
]
KNOWN = frozenset(
    [
        *(f"vehicle.{name}" for name in _VEHICLES.split()),
        *(f"walker.pedestrian.{number:04d}" for number in _WALKERS),
        *(f"static.prop.{name}" for name in _PROPS),
        *(f"traffic.speed_limit.{limit}" for limit in _SPEED_LIMITS_KMH),
        *("traffic.stop", "traffic.yield", "traffic.traffic_light"),
        *_MESHES,
    ]
)
"""Every type id and mesh that the Zoo maps to a class."""
_BY_BASE_TYPE = {
    "van": "vehicle.ford.ambulance",
    **dict.fromkeys(("truck", "bus"), "vehicle.carlamotors.firetruck"),
    **dict.fromkeys(("bicycle", "motorcycle"), "vehicle.bh.crossbike"),
}
"""The known vehicle that stands in for an unknown one of each base type."""


def zoo_type(type_id: str, attributes: Mapping[str, str]) -> str:
    """Returns that type if the Zoo knows it, or else a known one of the same class."""
    if type_id in KNOWN:
        return type_id
    if type_id.startswith("vehicle."):
        return _BY_BASE_TYPE.get(attributes.get("base_type", "").casefold(), "vehicle.lincoln.mkz_2020")
    if type_id.startswith("walker."):
        return "walker.pedestrian.0010" if attributes.get("age") == "child" else "walker.pedestrian.0001"
    if type_id.startswith("traffic."):
        number = type_id.rpartition(".")[2]
        limit = int(number) if number.isdecimal() else 0
        return f"traffic.speed_limit.{min(_SPEED_LIMITS_KMH, key=lambda known: abs(known - limit))}"
    if type_id.startswith("static."):
        return "static.prop.dirtdebris01" if "debris" in type_id else "static.prop.constructioncone"
    return _MESHES[0]
