import importlib.metadata
import platform
import threading

from executor.conformance import ASSUMPTIONS
from executor.errors import ServerError
from executor.runner.worker_handle import WorkerHandle
from recorder import InputError
from tachograph.commands.choices import Options, hosting_of
from tachograph.commands.needs_carla import require_carla
from tachograph.terminal import show, table, tell


def conformance(options: Options) -> None:
    require_carla("conformance")
    hosting, rows = hosting_of(options), []
    with WorkerHandle(*hosting.places()[0], hosting.deadlines, threading.Event(), tell) as worker:
        server = worker.ready()
        for name, assumption in ASSUMPTIONS.items():
            tell(f"Trying {name}")
            try:
                holds, measured = worker.ask("try_assumption", name, options["town"], tries=1)
            except ServerError as error:
                holds, measured = False, str(error)
            rows.append((name, "holds" if holds else "FAILS", assumption, measured))
    show(
        f"Tachograph {importlib.metadata.version('carla-tachograph')}, Python {platform.python_version()}",
        f"Server {server.engine} {server.server_version}, client {server.client_version}",
        f"Town: {options['town'] or 'the default'}",
        table(("Check", "Result", "Assumption", "Measured"), rows),
    )
    if failed := sum(result == "FAILS" for _, result, *_ in rows):
        raise InputError(f"{failed} of the {len(rows)} assumptions do not hold; please send us this report")
