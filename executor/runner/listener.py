"""What a run tells whoever started it."""

from executor.runner.progress import RunProgress
from executor.runner.queue import RouteJob
from recorder import End


class Listener:
    """A listener is told of a run's progress, from one thread per worker, except where a method says otherwise."""

    def inform(self, message: str) -> None:
        """Something is worth knowing before the driving begins."""

    def warn(self, message: str) -> None:
        """Something went wrong, and the run goes on."""

    def planning(self, town: str) -> None:
        """The town's routes are being planned, before any is driven."""

    def starting(self, progress: RunProgress, done: int, total: int) -> None:
        """Driving begins, with so many of the jobs done already."""

    def one_more(self) -> None:
        """A result has called for a further job."""

    def driving(self, job: RouteJob, completion: float) -> None:
        """A job has got to that completion, in percent. This is told several times a second."""

    def settled(self, job: RouteJob, end: End | None) -> None:
        """A job needs no more driving by this command. `end` is None if another command has driven it."""

    def poll(self) -> None:
        """Lets the listener act several times a second, on the thread that began the run."""

    def stopping(self) -> None:
        """The workers are about to be ended. This is told on the thread that began the run."""
