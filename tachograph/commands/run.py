import shlex

from executor.config import CollectConfig, RunConfig
from executor.runner.collection_folder import CollectionFolder
from executor.runner.run_folder import RunFolder
from recorder.attempt import Gap
from recorder.errors import some
from tachograph import driving
from tachograph.commands import collect
from tachograph.estimate_text import decision_note, estimate_note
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
    with Display(folder.config.stop_on or folder.config.benchmark, folder.outlook) as display:
        driving.drive(folder, display)


def conclude(folder: RunFolder) -> int:
    """Names the routes without a result, and returns the exit status."""
    gaps = driving.gaps_of(folder)
    if isinstance(folder, CollectionFolder):
        collect.summarise(folder)
    for gap in Gap:
        if names := [name for name in gaps if gaps[name] is gap]:
            remedy = "A higher --retries" if gap is Gap.LOST else "The same command"
            tell(f"No result: {gap.value} ({len(names)}): {some(names)}. {remedy} tries them again.")
    config, outlook = folder.config, folder.outlook
    if outlook.estimate:
        tell(estimate_note(config.stop_on or config.benchmark, outlook.estimate))
    if config.against:
        rest = " The same command without --against completes the run." * bool(outlook.decision and outlook.estimate)
        tell(decision_note(config.against, outlook.decision) + rest)
    tell(f"Recorded. To score it: tachograph score {shlex.quote(str(folder.path))}")
    return _INCOMPLETE if gaps else 0
