"""`tachograph doctor` checks this host and its servers before a long run."""

import threading
from collections.abc import Iterator
from pathlib import Path

from executor.config import ServerConfig
from executor.errors import ServerError
from executor.messages import FindProblems
from executor.runner.host_checks import Finding, check_host
from executor.runner.worker_handle import WorkerHandle
from executor.servers.launched import with_gpus
from recorder import InputError
from recorder.episode_spec import Route
from recorder.errors import some
from scenarios.engines import Unsupported, caveat
from scenarios.route_file import read_route_file
from tachograph.display.terminal import show, table, tell
from tachograph.launch.servers import server_sources


def doctor(config: ServerConfig, route_file: Path | None, out: Path) -> None:
    """Prints the checks of the host and, if it has no fault, of the servers. It raises `InputError` if any fails."""
    routes = list(read_route_file(route_file).routes) if route_file else []
    findings = list(check_host(server_sources(config), config.gpus, out, len(routes)))
    if not any(finding.verdict == "fault" for finding in findings):
        findings += _check_servers(config, routes)
    show(table(("Check", "Result", "Detail"), ((each.subject, each.verdict, each.text) for each in findings)))
    if faults := sum(finding.verdict == "fault" for finding in findings):
        raise InputError(f"{faults} of the checks failed")


def _check_servers(config: ServerConfig, routes: list[Route]) -> Iterator[Finding]:
    """Starts each server as a run would, and yields what it finds.

    No town is loaded, so a borrowed server stays as it is.
    """
    for source, gpus in dict.fromkeys(with_gpus(server_sources(config), config.gpus)):
        try:
            with WorkerHandle(source, gpus, config, threading.Event(), tell) as worker:
                info = worker.ready(tries=1)
                versions = f"{info.engine} {info.server_version}, with client {info.client_version}"
                yield Finding("Server", "ok", f"{versions}, on GPU {gpus.server.number}" if gpus.server else versions)
                if warning := caveat(info.server_version, config.carla_release):
                    yield Finding("Release", "warning", warning)
                if routes:
                    yield from _route_findings(worker.ask(FindProblems(routes)), len(routes))
        except (InputError, ServerError) as error:
            yield Finding("Server", "fault", str(error))


def _route_findings(problems: dict[str, InputError], total: int) -> Iterator[Finding]:
    """Yields one finding for each problem that the server has with some routes, or one that says it has none."""
    by_text: dict[str, list[str]] = {}
    for route, problem in problems.items():
        by_text.setdefault(str(problem), []).append(route)
    for text, ids in by_text.items():
        if isinstance(problems[ids[0]], Unsupported):
            yield Finding("Routes", "warning", f"{some(ids)}: {text}, so they will be left out")
        else:
            yield Finding("Routes", "fault", f"{some(ids)}: {text}")
    if not problems:
        yield Finding("Routes", "ok", f"the server has the towns and blueprints of all {total}")
