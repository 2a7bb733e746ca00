"""`tachograph run`, `collect` and `branch` start a run, show its progress, and say how it ended."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from executor.collect.layout import BEFORE, CLIPS
from executor.config import BranchConfig, CollectConfig, RunConfig
from executor.options import readable
from executor.runner.collection_folder import Clip
from recorder.attempt import NoResultReason
from recorder.errors import some
from tachograph.api.runs import start
from tachograph.display.branches import show_branches
from tachograph.display.progress import ProgressDisplay
from tachograph.display.scores import decision_note, estimate_note
from tachograph.display.terminal import show, table, tell

_INCOMPLETE_EXIT_STATUS = 3
"""The command exits with this when some routes have no result."""
_UNCONFIRMED_EXIT_STATUS = 4
"""`branch --agent recorded` exits with this if a drive has got another result than its source claims."""


def run(config: RunConfig) -> int:
    """Drives or submits the run, prints what is left to do, and returns the exit status."""
    with ProgressDisplay(has_bars=not config.debug) as display:
        try:
            result = start(config, display)
        except KeyboardInterrupt:
            tell("The drives that have ended are kept, and the same command goes on with the others.")
            raise
    folder = shlex.quote(readable(config.run_folder))
    if result.slurm_job:
        print(result.slurm_job)
        output = readable(config.run_folder / "slurm")
        tell(f"Submitted job {result.slurm_job} for {len(result.without_result)} routes. Its output goes to {output}.")
        tell(f"At any time: tachograph status {folder}")
        return 0
    if isinstance(config, CollectConfig):
        _show_clips(result.clips, config.out)
    if result.branches:
        show_branches(result.branches, Path(config.agent).name)
    for reason in NoResultReason:
        if names := [name for name, text in result.without_result.items() if text == reason.value]:
            remedy = "A higher --retries" if reason.spends_a_retry else "The same command"
            if reason in (NoResultReason.NOT_SET_UP, NoResultReason.FAULT):
                remedy = "Once the cause is mended, the same command"
            tell(f"No result: {reason.value} ({len(names)}): {some(names)}. {remedy} tries them again.")
    if result.estimate:
        tell(estimate_note(config.stop_on or config.benchmark, result.estimate))
    if config.against:
        tell(decision_note(readable(config.against), result.decision))
    if result.decision and result.estimate:
        tell("The same command without --against completes the run.")
    if isinstance(config, BranchConfig):
        page = shlex.quote(readable(config.run_folder / "report.html"))
        tell(f"Branches are no benchmark results. To watch them: tachograph report {folder} --out {page}")
    else:
        tell(f"Recorded. To score it: tachograph score {folder}")
    if any(branch.discrepancies for branch in result.branches):
        return _UNCONFIRMED_EXIT_STATUS
    return _INCOMPLETE_EXIT_STATUS if result.without_result else 0


def _show_clips(clips: Sequence[Clip], out: Path) -> None:
    """Prints the clips and frames by scenario type, town and weather, and names the routes that gave none."""
    kept = [clip for clip in clips if clip.folder]
    if kept:
        headings = {"Scenario type": "scenario_type", "Town": "town", "Weather": "weather"}
        if kept[0].takeover_reason:
            headings["Takeover"] = "takeover_reason"
        for heading, attribute in headings.items():
            groups = defaultdict(list)
            for clip in kept:
                groups[getattr(clip, attribute)].append(clip.frames)
            rows = [(name, len(frames), sum(frames)) for name, frames in sorted(groups.items())]
            show(table([heading, "Clips", "Frames"], rows, numeric=(1, 2)), "")
    show(f"Clips in {readable(out / CLIPS)}: {len(kept)}, with {sum(clip.frames for clip in kept)} frames")
    if before := sum(clip.frames_before for clip in kept):
        show(f"The teacher drove those. The clips' {BEFORE} folders hold {before} more, which the student drove.")
    if alone := [clip.route for clip in clips if clip.had_no_takeover]:
        tell(f"Routes that had no takeover, and so have no clip ({len(alone)}): {some(alone)}.")
    if without := [clip.route for clip in clips if not (clip.folder or clip.had_no_takeover)]:
        tell(
            f"Routes without a clip ({len(without)}): {some(without)}. A higher --tries drives those that failed again."
        )
