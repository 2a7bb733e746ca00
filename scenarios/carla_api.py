"""Checks that CARLA's client is installed, and finds CARLA's `agents` package, which neither its wheel nor we ship."""

import importlib.util
import os
from pathlib import Path

from recorder import InputError

MISSING_AGENTS = (
    "CARLA's agents package, which is not in the carla wheel: it is PythonAPI/carla/agents in the server's folder, "
    "and in github.com/carla-simulator/carla. Set CARLA_ROOT to that folder, or put PythonAPI/carla on PYTHONPATH"
)
"""An error message ends with this text, after "needs", when `agents` cannot be imported."""


def api_folders() -> list[str]:
    """Returns the folders to add to an import path so that CARLA's `agents` package can be imported."""
    root = os.environ.get("CARLA_ROOT")
    return [str(Path(root, "PythonAPI", "carla").absolute())] if root else []


def require_carla(purpose: str) -> None:
    """Raises an `InputError` that names the purpose if the `carla` package is not installed."""
    if importlib.util.find_spec("carla") is None:
        raise InputError(f"{purpose} needs the carla package, which exists for Python 3.10 to 3.12 on x86-64")
