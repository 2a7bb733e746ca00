import shlex

from executor.checks import check_host
from executor.config import CollectConfig, RunConfig
from executor.runner.collection_folder import CollectionFolder
from executor.runner.run_folder import RunFolder
from executor.runner.supervisor import run_routes
from recorder import InputError
from recorder.attempt import Gap
from recorder.errors import some
from scoring.rule_sets import RULE_SETS
from tachograph.commands import collect
from tachograph.commands.servers import server_sources
from tachograph.progress import Display
from tachograph.terminal import tell

_INCOMPLETE = 3


def run(config: RunConfig) -> int:
    """Returns the exit status."""
    folder = open_folder(config)
    drive(folder)
    return conclude(folder)


def open_folder(config: RunConfig) -> RunFolder:
    """Once for each command that the user gives, and not again for each of its Slurm tasks."""
    folder = CollectionFolder(config) if isinstance(config, CollectConfig) else RunFolder(config)
    if config.redrive:
        tell(f"Routes on which the agent crashed, to be driven again: {folder.set_crashes_aside()}")
    if isinstance(folder, CollectionFolder):
        collect.prepare(folder)
    return folder


def drive(folder: RunFolder) -> None:
    config, sources, waiting = folder.config, server_sources(folder.config), folder.open_jobs()
    findings = list(check_host(sources, config.gpus, config.out, len(waiting))) if waiting else []
    if fault := next((finding for finding in findings if finding.verdict == "fault"), None):
        raise InputError(fault.text)
    with Display(RULE_SETS[config.stop_on or config.benchmark]) as display:
        for finding in findings:
            if finding.verdict == "warning":
                display.warn(f"Warning: {finding.text}")
        run_routes(folder, waiting, sources, display)


def conclude(folder: RunFolder) -> int:
    """Names the routes without a result, and returns the exit status."""
    gaps = {job.name: history.gap for job in folder.jobs() if not (history := job.history()).counted}
    if isinstance(folder, CollectionFolder):
        collect.summarise(folder)
    for gap in Gap:
        if names := [name for name in gaps if gaps[name] is gap]:
            remedy = "A higher --retries" if gap is Gap.LOST else "The same command"
            tell(f"No result: {gap.value} ({len(names)}): {some(names)}. {remedy} tries them again.")
    tell(f"Recorded. To score it: tachograph score {shlex.quote(str(folder.path))}")
    return _INCOMPLETE if gaps else 0
