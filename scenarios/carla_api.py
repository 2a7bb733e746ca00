"""Where CARLA's `agents` package is. The client's wheel lacks it, and we hold no copy."""

import os
from pathlib import Path

MISSING_AGENTS = (
    "CARLA's agents package, which is not in the carla wheel: it is PythonAPI/carla/agents in the server's folder, "
    "and in github.com/carla-simulator/carla. Set CARLA_ROOT to that folder, or put PythonAPI/carla on PYTHONPATH"
)


def api_folders() -> list[str]:
    """The folders to add to an import path so that `agents` can be imported."""
    root = os.environ.get("CARLA_ROOT")
    return [str(Path(root, "PythonAPI", "carla").absolute())] if root else []
