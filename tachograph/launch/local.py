"""Drives a run on this host."""

from executor.runner.host_checks import check_host
from executor.runner.listener import Listener
from executor.runner.progress import RunProgress
from executor.runner.run_folder import RunFolder
from executor.runner.supervisor import run_routes
from recorder import InputError
from tachograph.launch.servers import server_sources


def drive_here(folder: RunFolder, progress: RunProgress, listener: Listener) -> None:
    """Checks the host, and then drives the routes that are left."""
    config = folder.config
    sources = server_sources(config)
    waiting = folder.open_jobs()
    findings = list(check_host(sources, config.gpus, config.out, len(waiting))) if waiting else []
    fault = next((finding for finding in findings if finding.verdict == "fault"), None)
    if fault:
        raise InputError(fault.text)
    for finding in findings:
        if finding.verdict == "warning":
            listener.warn(f"Warning: {finding.text}")
    progress.update()
    run_routes(folder, waiting, sources, progress, listener)
