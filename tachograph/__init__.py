"""Drives routes in CARLA, records every tick, and scores afterwards: `run`, `collect`, `score` and `compare`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tachograph.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """Returns a name of `tachograph.api`, which is imported only when one is used, since `--help` needs none."""
    if name in ("run", "collect", "score", "compare") or name[:1].isupper():
        return getattr(importlib.import_module("tachograph.api"), name)
    raise AttributeError(f"module 'tachograph' has no attribute {name!r}")
