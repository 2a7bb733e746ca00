"""What the supervisor asks a worker to drive."""

from dataclasses import dataclass
from pathlib import Path

from recorder.attempt import Setup
from scenarios.route_file import Route


@dataclass(frozen=True)
class Task:
    route: Route
    repetition: int
    setup: Setup
    folder: Path
    """Of the attempt. It does not exist yet."""
    background: bool = True
