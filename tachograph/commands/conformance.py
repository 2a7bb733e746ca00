"""`tachograph conformance` tries on a server what Tachograph assumes about CARLA."""

import importlib.metadata
import platform
import threading

from executor.config import ServerConfig
from executor.conformance import ASSUMPTIONS
from executor.errors import ServerError
from executor.messages import TryAssumption
from executor.runner.worker_handle import WorkerHandle
from executor.servers.launched import with_gpus
from recorder import InputError
from scenarios.carla_api import require_carla
from tachograph.display.terminal import show, table, tell
from tachograph.launch.servers import server_sources


def conformance(config: ServerConfig, town: str | None) -> None:
    """Tries each assumption on the first server and prints a report. It raises `InputError` if any fails."""
    require_carla("conformance")
    place = with_gpus(server_sources(config), config.gpus)[0]
    rows = []
    with WorkerHandle(*place, config, threading.Event(), tell) as worker:
        server = worker.ready()
        for name, assumption in ASSUMPTIONS.items():
            tell(f"Trying {name}")
            try:
                holds, measured = worker.ask(TryAssumption(name, town), tries=1)
            except ServerError as error:
                holds = False
                measured = str(error)
            rows.append((name, {True: "holds", False: "FAILS", None: "untried"}[holds], assumption, measured))
    show(
        f"Tachograph {importlib.metadata.version('carla-tachograph')}, Python {platform.python_version()}",
        f"Server {server.engine} {server.server_version}, client {server.client_version}",
        f"Town: {town or 'the default'}",
        table(("Check", "Result", "Assumption", "Measured"), rows),
    )
    if failed := sum(result == "FAILS" for _, result, *_ in rows):
        raise InputError(f"{failed} of the {len(rows)} assumptions do not hold; please send us this report")
