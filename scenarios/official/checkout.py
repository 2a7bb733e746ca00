"""Finds, identifies and imports a user's checkout of Bench2Drive or the Leaderboard."""

import hashlib
import importlib
import os
import sys
from pathlib import Path

from recorder import InputError
from scenarios.carla_api import MISSING_AGENTS, api_folders

_ROUTE_MODULE = "leaderboard.scenarios.route_scenario"
"""This module of a checkout builds a route's scenarios."""
_PACKAGES = ("leaderboard/leaderboard", "scenario_runner/srunner")
"""A checkout has its two Python packages in these folders."""


def source_name(checkout: Path) -> str:
    """Returns the checkout's name for logs and scores.

    Forks differ in their scenarios, so it has a hash of the code.
    """
    digest = hashlib.sha256()
    for package in _PACKAGES:
        if not (checkout / package / "scenarios").is_dir():
            raise InputError(
                f"{checkout}: not a checkout of Bench2Drive or the Leaderboard; it lacks {package}/scenarios"
            )
        for path in sorted((checkout / package).rglob("*.py")):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    statistics = checkout / _PACKAGES[0] / "utils/statistics_manager.py"
    is_leaderboard = statistics.exists() and b"save_name" not in statistics.read_bytes()
    return f"{'leaderboard' if is_leaderboard else 'bench2drive'} {digest.hexdigest()[:12]}"


def import_checkout(checkout: Path) -> None:
    """Imports the checkout with all its scenario scripts, since one that fails to import would stop every route."""
    if _ROUTE_MODULE in sys.modules:
        return
    # With a wrong value, the official code skips every scenario.
    os.environ["SCENARIO_RUNNER_ROOT"] = str(checkout / "scenario_runner")
    sys.path[:] = [*(str((checkout / package).parent) for package in _PACKAGES), *sys.path, *api_folders()]
    try:
        importlib.import_module(_ROUTE_MODULE).RouteScenario.get_all_scenario_classes(None)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] == "agents":
            raise InputError(f"{checkout}: needs {MISSING_AGENTS}") from None
        remedy = "install Tachograph with its bench2drive extra"
        raise InputError(f"{checkout}: needs the module {error.name}; {remedy}") from None
    except Exception as error:
        raise InputError(f"{checkout}: cannot be imported: {error!r}") from None


def fills_active_scenarios(checkout: Path) -> bool:
    """Returns whether the checkout tells agents of hazards through the list `active_scenarios`.

    The forks for PDM-Lite and PlanT do. Bench2Drive itself does not.
    """
    return any(
        b"active_scenarios" in path.read_bytes() for package in _PACKAGES for path in (checkout / package).rglob("*.py")
    )
