"""What the command line and Python both do to drive a run."""

from executor.checks import check_host
from executor.runner.listener import Listener
from executor.runner.run_folder import RunFolder
from executor.runner.supervisor import run_routes
from recorder import InputError
from recorder.attempt import Gap
from tachograph.commands.servers import server_sources


def drive(folder: RunFolder, listener: Listener) -> None:
    config, sources, waiting = folder.config, server_sources(folder.config), folder.open_jobs()
    findings = list(check_host(sources, config.gpus, config.out, len(waiting))) if waiting else []
    if fault := next((finding for finding in findings if finding.verdict == "fault"), None):
        raise InputError(fault.text)
    for finding in findings:
        if finding.verdict == "warning":
            listener.warn(f"Warning: {finding.text}")
    if not folder.outlook.baseline_is_alike:
        listener.warn(f"Warning: {config.against} had other scenarios or another server, which may decide the outcome.")
    run_routes(folder, waiting, sources, listener)


def gaps_of(folder: RunFolder) -> dict[str, Gap | None]:
    """By name, why each job that has no result lacks it. None stands for one that was wanted, and never begun."""
    gaps = {job.name: history.gap for job in folder.jobs() if not (history := job.history()).counted}
    folder.outlook.update()
    return {name: gap for name, gap in gaps.items() if gap or not folder.outlook.decision}
