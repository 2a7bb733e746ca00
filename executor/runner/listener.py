"""What a run tells whoever started it."""

from executor.runner.queue import RouteJob
from recorder import End


class Listener:
    """Is told of a run's progress, from one thread per worker, except where a method says otherwise."""

    def warn(self, message: str) -> None:
        """Something went wrong, and the run goes on."""

    def planning(self, town: str) -> None:
        """The town's routes are being planned, before any is driven."""

    def starting(self, settled: list[RouteJob], total: int) -> None:
        """Driving begins, with those jobs done already."""

    def one_more(self) -> None:
        """A result has called for a further job."""

    def driving(self, job: RouteJob, completion: float) -> None:
        """Called several times a second."""

    def settled(self, job: RouteJob, end: End | None) -> None:
        """Without `end`, it was another run's doing."""

    def poll(self) -> None:
        """Called several times a second, on the thread that began the run."""

    def stopping(self) -> None:
        """Called on the thread that began the run, before the workers are ended."""
