import shlex
import threading
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from executor.errors import ServerError
from executor.fleet.supervisor import Request, run_routes
from executor.servers import Borrowed, Embedded
from executor.task import Task
from recorder import End, InputError
from recorder.run import route_name
from scenarios.route_file import read_route_file
from tachograph.commands.needs_carla import require_carla
from tachograph.commands.score import score
from tachograph.terminal import errors, plain, tell

DEMO_ROUTES = Path(__file__).parent.parent / "demo" / "routes.xml"


def demo(out: Path) -> None:
    _drive(Request(read_route_file(DEMO_ROUTES), "expert", out, Embedded()))
    score([out])
    tell(f"The logs are in {out}. Try: tachograph explain {shlex.quote(str(min(out.glob('RouteScenario_*'))))}")


def run(
    routes: Path,
    address: str | None,
    maps: Path | None,
    *,
    agent: str,
    out: Path,
    routes_subset: str | None,
    repetitions: int,
    seed: int,
    timeout: float,
    tick_cap: int,
    workers: int,
) -> None:
    server = Embedded(maps) if address is None else Borrowed.parse(address)
    file = read_route_file(routes)
    _drive(Request(file, agent, out, server, routes_subset, repetitions, seed, timeout, tick_cap or None, workers))
    tell(f"Recorded. To score it: tachograph score {shlex.quote(str(out))}")


def _drive(request: Request) -> None:
    require_carla("driving")
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as progress:
        refused = run_routes(request, _Display(progress))
    if refused:
        raise ServerError(f"{refused} of the routes could not be started; the others are in {request.out}")


class _Display:
    """A line per route, and on a terminal a bar below them."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._bar = progress.add_task("Starting", total=None)
        self._done = self._total = 0
        self._lock = threading.Lock()

    def planning(self, town: str) -> None:
        self._progress.update(self._bar, description=str(plain(f"Planning in {town}")))

    def starting(self, done: int, total: int) -> None:
        self._done, self._total = done, total
        self._progress.update(self._bar, completed=done, total=total)
        if done:
            tell(f"Resuming: {done} of {total} routes are done")

    def driving(self, task: Task, completion: float) -> None:
        self._progress.update(self._bar, description=str(plain(f"Route {task.route.id} {completion:3.0f} %")))

    def ended(self, task: Task, end: End) -> None:
        name = route_name(task.route.id, task.repetition)
        self._count(f"{name} in {task.route.town}: {end.reason.value} after {end.ticks} ticks, {end.wall_time:.1f} s")

    def refused(self, task: Task, error: InputError) -> None:
        self._count(str(error))

    def _count(self, line: str) -> None:
        with self._lock:
            self._done += 1
            self._progress.update(self._bar, completed=self._done)
            tell(f"[{self._done}/{self._total}] {line}")
