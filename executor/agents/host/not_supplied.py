"""Tells what our stand-ins lack from what the agent does wrong, so that the former is never the agent's result."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any, NoReturn

from .imports import is_stand_in
from .pending_error import PendingError

LACK = "Tachograph does not supply what the agent needs"
"""The cause of such a failure begins with these words."""
_FAILED_LOOKUPS = (
    re.compile(r"No module named '(?P<owner>[\w.]+)\.(?P<name>\w+)'"),
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'"),
    re.compile(r"module '(?P<owner>[\w.]+)' has no attribute '(?P<name>\w+)'"),
)
"""Python says in these ways that a package or a module lacks a name."""

_pending = PendingError()
"""Receives the errors that the agent must not be able to swallow. The host replaces it with its own."""


class NotSupplied(AttributeError):
    """The agent needs something of `leaderboard` or `srunner` that our stand-ins do not have."""

    def __init__(self, wanted: str, package: str) -> None:
        super().__init__(f"{wanted}; {_remedy(package)}")


class StandIn(type):
    """The type of a stand-in class that says what to do when the agent asks it for a name that it lacks.

    The class may list in `_LEFT_OUT` the official names that it does not have.
    """

    def __getattr__(cls, name: str) -> Any:
        wanted = f"{cls.__name__}.{name}"
        package = cls.__module__.partition(".")[0]
        if name in vars(cls).get("_LEFT_OUT", ()):
            refuse(wanted, package)
        # Any other name is a fork's or a slip. Agents test for such names with `hasattr`, which must stay harmless.
        raise NotSupplied(wanted, package)


def report_to(pending: PendingError) -> None:
    """Names the place in which `refuse` leaves its errors."""
    global _pending
    _pending = pending


def refuse(wanted: str, package: str) -> NoReturn:
    """Ends the drive for want of something that works officially, even if the agent catches the error."""
    asking_frame = sys._getframe(2)  # the caller of the function that refuses
    _pending.note(NotSupplied(wanted, package), asking_frame)
    raise NotSupplied(wanted, package)


def lack_among(messages: list[str]) -> str | None:
    """Says what the stand-ins lack and what to do, if the messages of an exception's chain tell of a lack."""
    for message in messages:
        kind, _, text = message.partition(": ")
        if kind == NotSupplied.__name__:
            return f"{LACK}: {text}"
        for pattern in _FAILED_LOOKUPS:
            found = pattern.match(text)
            if found and is_stand_in(found["owner"]):
                package = found["owner"].partition(".")[0]
                return f"{LACK}: {found['owner']}.{found['name']}; {_remedy(package)}"
    return None


def _remedy(package: str) -> str:
    """Says how to bring one's own package. It names a copy of `leaderboard` that is on the path and was passed over."""
    if package == "srunner":
        return "if your scenario_runner has that, name its folder with --agent-path"
    for folder in sys.path:
        if any(Path(folder, "leaderboard", part).is_dir() for part in ("autoagents", "envs", "utils")):
            return f"to use your own leaderboard package, give --agent-path {folder}"
    return "if your leaderboard package has that, name the folder that holds it with --agent-path"
