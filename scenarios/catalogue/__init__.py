"""The catalogue has Bench2Drive's 44 scenario types and two more from Leaderboard 2.0, and finds those of plug-ins."""

import functools
import importlib.metadata
import sys

from recorder import InputError
from scenarios.catalogue import crossings, ego, junction_flows, obstructions, plain, point_flows, vehicles
from scenarios.script.types import ScenarioType

TYPES: dict[str, ScenarioType] = {
    name: scenario_type
    for family in (obstructions, crossings, junction_flows, point_flows, vehicles, ego, plain)
    for name, scenario_type in family.TYPES.items()
}
"""Every built-in scenario type is here, by the name that route files give it."""
ENTRY_POINT_GROUP = "tachograph.scenarios"
"""An installed package offers its scenario types as entry points of this group."""

PLUG_IN_MODULES: dict[str, set[str]] = {}
"""Each plug-in type that this process has loaded is here, with the modules that its package imported."""
_modules_by_package: dict[str, set[str]] = {}


@functools.cache
def find_type(name: str) -> ScenarioType:
    """Returns the built-in scenario type of that name, or else a plug-in's. Letter case does not matter."""
    for known, scenario_type in TYPES.items():
        if known.casefold() == name.casefold():
            return scenario_type
    for entry_point in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        if entry_point.name.casefold() == name.casefold():
            before = set(sys.modules)
            try:
                loaded = entry_point.load()
            except Exception as error:
                raise InputError(f"scenario type {name}: cannot load {entry_point.value}: {error!r}") from None
            if not isinstance(loaded, ScenarioType):
                raise InputError(f"scenario type {name}: {entry_point.value} is not a ScenarioType")
            package = entry_point.module.partition(".")[0]
            modules = _modules_by_package.setdefault(package, {entry_point.module})
            modules |= sys.modules.keys() - before
            PLUG_IN_MODULES[name] = modules
            return loaded
    raise InputError(f"there is no scenario type {name}")
