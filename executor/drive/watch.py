"""How an attempt tells the supervisor that it is alive."""

from typing import Protocol

from executor.task import Phase


class Watch(Protocol):
    def heartbeat(self, phase: Phase | None = None, completion: float | None = None) -> None:
        """Restarts the deadline of that phase, or of the last one named. Raises `Interrupted` if the run stops."""
