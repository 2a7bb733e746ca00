"""Says what a UE4 server and a UE5 server each have to offer."""

import math
import re
from dataclasses import dataclass, replace

from simulator.world.catalogue import BLUEPRINTS, ActorKind, Blueprint

_CLEAR_NOON = (5.0, 0.0, 0.0, 10.0, -1.0, 45.0, 2.0, 0.75, 0.1, 0.0, 1.0, 0.03, 0.0331, 0.0)
"""A server with weather reports these parameters after loading a town, in their order on the wire."""
_NO_WEATHER = (*[0.0] * 12, 0.0331, 0.0)
"""A server without weather reports CARLA's default-constructed parameters, although its sun is up."""


@dataclass(frozen=True, eq=False)
class Edition:
    """An edition has the blueprints, towns, weather and physics of the servers built on one version of Unreal."""

    blueprints: dict[str, Blueprint]
    lost_towns: str = ""
    """The edition lacks those of CARLA's towns whose names match this pattern."""
    has_weather: bool = True
    first_weather: tuple[float, ...] = _CLEAR_NOON
    """The server reports this weather after loading a town."""
    has_chaos_physics: bool = False
    """Vehicles respond as under Chaos, the physics engine of UE5, and not as under UE4's PhysX."""
    sleep_after_s: float = math.inf
    """A vehicle that has rested this long ignores its throttle, until something gives it a velocity."""

    def has_town(self, name: str) -> bool:
        return not re.fullmatch(self.lost_towns, name)


_UE5_MODELS = {
    "vehicle.lincoln.mkz": ("vehicle.lincoln.mkz_2020", (2.446, 0.918, 0.762)),
    "vehicle.dodge.charger": ("vehicle.dodge.charger_2020", (2.503, 0.940, 0.770)),
    "vehicle.mini.cooper": ("vehicle.mini.cooper_s_2021", (2.276, 1.048, 0.886)),
    "vehicle.nissan.patrol": ("vehicle.nissan.patrol_2021", (2.796, 1.073, 1.030)),
    "vehicle.taxi.ford": ("vehicle.ford.crown", (2.677, 0.895, 0.788)),
    "vehicle.dodgecop.charger": ("vehicle.dodge.charger_police_2020", (2.618, 0.962, 0.822)),
    "vehicle.ambulance.ford": ("vehicle.ford.ambulance", (3.178, 1.176, 1.216)),
    "vehicle.firetruck.actors": ("vehicle.carlamotors.firetruck", (4.290, 1.451, 1.913)),
    "vehicle.carlacola.actors": ("vehicle.carlamotors.firetruck", (4.002, 1.456, 2.027)),
    "vehicle.fuso.mitsubishi": ("vehicle.carlamotors.firetruck", (5.087, 1.964, 2.121)),
    "vehicle.sprinter.mercedes": ("vehicle.ford.ambulance", (2.958, 0.994, 1.363)),
    "static.prop.busstop": ("static.prop.busstoplb", (0.947, 1.938, 1.369)),
    "static.prop.constructioncone": ("static.prop.constructioncone", (0.239, 0.239, 0.356)),
    "static.prop.container": ("static.prop.container", (2.700, 0.826, 0.674)),
}
"""Each of these UE5 blueprints takes the attributes of a UE4 blueprint, and has its own half-extents."""


def _is_in_ue5(blueprint: Blueprint) -> bool:
    """Returns whether UE5 keeps a UE4 blueprint. All its vehicles come from `_UE5_MODELS` instead."""
    if blueprint.kind is ActorKind.WALKER:
        return blueprint.id >= "walker.pedestrian.0015"
    if blueprint.kind is ActorKind.VEHICLE:
        return False
    return blueprint.id not in ("static.prop.busstoplb", "static.prop.haybalelb")


UE4 = Edition(BLUEPRINTS)
UE5 = Edition(
    {name: blueprint for name, blueprint in BLUEPRINTS.items() if _is_in_ue5(blueprint)}
    | {name: replace(BLUEPRINTS[like], id=name, extent=extent) for name, (like, extent) in _UE5_MODELS.items()},
    lost_towns=r"(?!Town10HD_Opt)Town\d+(HD)?(_Opt)?",
    has_weather=False,
    first_weather=_NO_WEATHER,
    has_chaos_physics=True,
    sleep_after_s=1.0,
)
