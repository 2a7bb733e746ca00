"""Imports an agent's file, and supplies the official modules that the user has not brought."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

_HERE = Path(__file__).resolve().parent
_STAND_INS_FOLDER = _HERE / "stand_ins"
_INSTALLED_IN = _HERE.parents[2]
"""The folder that holds Tachograph's packages."""
_OUR_PACKAGES = ("executor", "recorder", "scenarios", "scoring", "simulator", "tachograph")
_STAND_INS = (
    "leaderboard.autoagents.autonomous_agent",
    "leaderboard.autoagents.autonomous_agent_local",
    "leaderboard.envs.sensor_interface",
    "leaderboard.utils.route_manipulation",
    "srunner.scenariomanager.carla_data_provider",
    "srunner.scenariomanager.timer",
)
"""The official modules of which `stand_ins` has our own version."""
_ROS_MODULES = (
    "leaderboard.autoagents.ros_base_agent",
    "leaderboard.autoagents.ros1_agent",
    "leaderboard.autoagents.ros2_agent",
)
"""The official base classes of ROS agents are in these modules."""
NO_ROS = "ROS agents are not supported"


def _stand_in(name: str) -> ModuleSpec | None:
    return importlib.util.spec_from_file_location(name, _STAND_INS_FOLDER / f"{name.split('.')[-1]}.py")


class _NamedLeaderboard:
    """An import finder that takes `leaderboard` modules from the folders that the user named, or else ours.

    It is asked first. Forks of `leaderboard` change what an agent is given, so one counts only in a named folder.
    """

    def __init__(self, folders: list[str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in _ROS_MODULES:
            raise NotImplementedError(NO_ROS)
        if name not in _STAND_INS or not name.startswith("leaderboard."):
            return None
        packages = [str(Path(folder, *name.split(".")[:-1])) for folder in self._folders]
        return PathFinder.find_spec(name, packages) or _stand_in(name)


class _StandIns:
    """An import finder, asked last, that supplies the official packages and modules that nothing else has."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in _STAND_INS:
            return _stand_in(name)
        if any(module.startswith(f"{name}.") for module in _STAND_INS):
            return ModuleSpec(name, None, origin=str(_STAND_INS_FOLDER), is_package=True)
        return None


class _TheirsBeforeOurs:
    """An import finder that prefers the user's package to one of Tachograph's with the same name.

    Where Tachograph shares the interpreter, its packages would hide a user's folder without `__init__.py`.
    """

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _OUR_PACKAGES:
            return None
        return PathFinder.find_spec(name, [entry for entry in sys.path if Path(entry).resolve() != _INSTALLED_IN])


def is_stand_in(name: str) -> bool:
    """Says whether the imported module of that name is ours and not the user's. A package counts if a part of it is."""
    parts = [module for known, module in list(sys.modules.items()) if f"{known}.".startswith(f"{name}.")]
    origins = [getattr(getattr(module, "__spec__", None), "origin", None) for module in parts]
    return any(str(origin).startswith(str(_STAND_INS_FOLDER)) for origin in origins)


def import_agent(file: Path, first: list[str], last: list[str]) -> ModuleType:
    """Imports the agent's file, with its folder and `first` before the import path, and `last` after it."""
    named = [str(file.parent), *first]
    sys.path[:] = [*named, *sys.path, *last]
    sys.meta_path[:] = [_NamedLeaderboard(named), _TheirsBeforeOurs(), *sys.meta_path, _StandIns()]
    if "." not in file.stem and file.stem not in sys.modules:
        return importlib.import_module(file.stem)
    spec = importlib.util.spec_from_file_location("_tachograph_agent", file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
