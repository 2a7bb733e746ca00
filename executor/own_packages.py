"""Importing this module makes our packages win over any `scoring.py` or `scenarios/` of the user's own.

It changes nothing else about the import path, on which users put their CARLA client and their plug-ins.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_ROOT = str(Path(__file__).parents[1])
_PACKAGES = "executor", "recorder", "scenarios", "scoring", "simulator", "tachograph"


class _OursFirst:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [_ROOT]) if name in _PACKAGES else None


sys.meta_path.insert(0, _OursFirst())
