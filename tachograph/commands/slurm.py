"""`run --slurm`: a job array, each of whose tasks is an ordinary run on the shared folder."""

import contextlib
import dataclasses
import io
import re
import shlex
import shutil
import signal
from typing import Any

import click
import submitit

from executor.runner.request import Request
from executor.runner.supervisor import open_jobs
from recorder import InputError
from tachograph.commands.choices import Options, only_with
from tachograph.commands.run import drive
from tachograph.errors import reporting_errors
from tachograph.terminal import tell

_JOBS = 8
_TIME = "12:00:00"
_REQUEUES = 1000
_WARNING_S = 90
_CPUS, _MEMORY_GIB = 8, 48
"""For a worker with an Unreal server and a learned agent."""


@dataclasses.dataclass(frozen=True)
class _ArrayTask:
    request: Request

    def __call__(self) -> None:
        # submitit ignores SIGTERM, but by then Slurm has sent it to our servers too, and they must not be blamed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with reporting_errors():
            drive(self.request, wait_for_others=False)

    def checkpoint(self) -> submitit.helpers.DelayedSubmission:
        """submitit requeues a task that has this. The run folder holds all the state."""
        return submitit.helpers.DelayedSubmission(self)


def submit(request: Request, options: Options) -> bool:
    """Returns whether anything was left to do."""
    only_with(options, ["server", "gpus"], False, "a run on one host; under --slurm, each task has its own")
    if shutil.which("sbatch") is None or shutil.which("srun") is None:
        raise InputError("--slurm needs sbatch and srun; give the command on a login node")
    if not (waiting := open_jobs(request)):
        return False
    request = dataclasses.replace(request, out=request.out.absolute())
    logs, count = request.out / "slurm", min(options["slurm_jobs"] or _JOBS, len(waiting))
    if "%" in str(logs):
        raise InputError(f"{request.out}: Slurm would take the % in this path for a placeholder")
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_REQUEUES)
    executor.update_parameters(**_parameters(options, len(request.hosting.sources)), array_parallelism=count)
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # submitit prints sbatch's complaint, and also raises it
            jobs = executor.submit_array([_ArrayTask(request)] * count)
    except submitit.core.utils.FailedJobError as error:
        raise InputError(f"Slurm refused the job: {' '.join(str(error).split())}") from None
    job = jobs[0].job_id.partition("_")[0]
    print(job)
    tell(f"Submitted job {job}: {count} tasks for {len(waiting)} routes. Their output goes to {logs}.")
    tell(f"At any time: tachograph score {shlex.quote(str(request.out))}")
    return True


def _parameters(options: Options, workers: int) -> dict[str, Any]:
    gpus = options["slurm_gpus"] or ("0" if options["embedded"] else "1")
    cpus, memory_gib = (1, 3) if options["embedded"] else (_CPUS, _MEMORY_GIB)
    sbatch: dict[str, object] = {"time": options["slurm_time"] or _TIME, "cpus-per-task": cpus * workers}
    if gpus != "0":
        sbatch["gres"] = f"gpu:{gpus}"
    if options["slurm_partition"]:
        sbatch["partition"] = options["slurm_partition"]
    for option in options["slurm_option"]:
        if not (match := re.fullmatch(r"-*([a-z][a-z-]*)(?:=(.*))?", option)):
            raise click.UsageError(f"--slurm-option {option}: expected NAME=VALUE, such as account=driving")
        sbatch[match[1]] = True if match[2] is None else match[2]
    if not any(name.startswith("mem") for name in sbatch):
        sbatch["mem"] = f"{memory_gib * workers}G"
    if any("\n" in str(value) for value in sbatch.values()):
        raise click.UsageError("a Slurm option cannot hold a line break")
    further = {name.replace("-", "_"): value for name, value in sbatch.items()} | {"requeue": True}
    return {"job_name": "tachograph", "signal_delay_s": _WARNING_S, "additional_parameters": further}
