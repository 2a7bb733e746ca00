"""Whether CARLA's client is installed, and where its `agents` package is: the wheel lacks it, and we hold no copy."""

import importlib.util
import os
from pathlib import Path

from recorder import InputError

MISSING_AGENTS = (
    "CARLA's agents package, which is not in the carla wheel: it is PythonAPI/carla/agents in the server's folder, "
    "and in github.com/carla-simulator/carla. Set CARLA_ROOT to that folder, or put PythonAPI/carla on PYTHONPATH"
)


def api_folders() -> list[str]:
    """The folders to add to an import path so that `agents` can be imported."""
    root = os.environ.get("CARLA_ROOT")
    return [str(Path(root, "PythonAPI", "carla").absolute())] if root else []


def require_carla(purpose: str) -> None:
    if importlib.util.find_spec("carla") is None:
        raise InputError(f"{purpose} needs the carla package, which exists for Python 3.10 to 3.12 on x86-64")
