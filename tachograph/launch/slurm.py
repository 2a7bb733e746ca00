"""`run --slurm` submits a job array, each of whose tasks is an ordinary run on the shared folder."""

import contextlib
import functools
import io
import pickle
import re
import shutil
import signal
from collections.abc import Callable
from typing import Any

import submitit

from executor.config import RunConfig
from executor.options import ConfigError
from executor.runner.host_checks import check_without_gpus
from executor.runner.progress import RunProgress
from executor.runner.run_folder import RunFolder
from executor.servers.tools import output_of
from recorder import InputError
from tachograph.display.errors import reporting_errors
from tachograph.display.progress import ProgressDisplay
from tachograph.launch.local import drive_here
from tachograph.launch.servers import server_sources
from tachograph.launch.slurm_resources import task_resources
from tachograph.launch.slurm_task import ArrayTask

_LOGS_FOLDER = "slurm"
_MOST_REQUEUES = 1000
"""submitit requeues a task that runs out of time at most this often."""
_WARNING_S = 90
"""Slurm signals a task this long before its time runs out."""


def _drive_task(folder: RunFolder) -> None:
    """Drives the run's open routes. Each task of the array calls this."""
    # submitit ignores SIGTERM, but by then Slurm has sent it to our servers too, and they must not be blamed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with reporting_errors():
        try:
            with ProgressDisplay() as display:
                drive_here(folder, RunProgress(folder), display)
        except KeyboardInterrupt:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            _requeue_if_pre_empted()
            raise


def _requeue_if_pre_empted() -> None:
    """Asks Slurm to requeue this task if it is being pre-empted.

    With a grace time, Slurm only signals the task, and takes one that then exits for failed.
    """
    job = submitit.JobEnvironment().job_id
    if re.search(r"\bPreemptTime=(?!None\b)", output_of("scontrol", "show", "job", job) or ""):
        output_of("scontrol", "requeue", job)  # it fails if Slurm has requeued the task already


def check(config: RunConfig) -> None:
    """Refuses a host without Slurm, and options that Slurm cannot take."""
    _parameters(config)


def submit(folder: RunFolder, progress: RunProgress, warn: Callable[[str], None]) -> str | None:
    """Submits the run's open routes as a job array, and returns its id, or None if there is nothing to drive."""
    progress.update()
    config = folder.config
    parameters = _parameters(config)
    waiting = folder.open_jobs()
    if not waiting or progress.decision:
        return None
    logs = folder.path / _LOGS_FOLDER
    count = min(config.slurm_jobs, len(waiting))
    if "%" in str(logs):
        raise InputError(f"{config.out}: Slurm would take the % in this path for a placeholder")
    _warn_of_this_host(config, len(waiting), warn)
    task = ArrayTask(pickle.dumps(functools.partial(_drive_task, folder)))
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_MOST_REQUEUES)
    executor.update_parameters(**parameters, array_parallelism=count)
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # submitit prints sbatch's complaint, and also raises it
            jobs = executor.submit_array([task] * count)
    except submitit.core.utils.FailedJobError as error:
        raise InputError(f"Slurm refused the job: {' '.join(str(error).split())}") from None
    return jobs[0].job_id.partition("_")[0]


def _warn_of_this_host(config: RunConfig, routes: int, warn: Callable[[str], None]) -> None:
    """Says what a task would find wrong on the login node. That refuses nothing, since the other nodes may differ."""
    for finding in check_without_gpus(server_sources(config), config.out, routes):
        if finding.verdict == "fault":
            warn(f"Warning: every task will fail if its node is like this one: {finding.text}")
        elif finding.verdict == "warning":
            warn(f"Warning: {finding.text}")


def _parameters(config: RunConfig) -> dict[str, Any]:
    """Returns submitit's parameters for one task. `--slurm-option` overrides the cores and memory chosen here."""
    if shutil.which("sbatch") is None or shutil.which("srun") is None:
        raise InputError("--slurm needs sbatch and srun; give the command on a login node")
    gpus = config.slurm_gpus or ("0" if config.embedded else "1")
    gpu_count = re.fullmatch(r"(?:[^\s,]+:)?(\d{1,3})", gpus)
    if not gpu_count:
        raise ConfigError(f"--slurm-gpus {gpus}: expected [TYPE:]N, such as 2 or a100:2")
    server_sources(config)  # refuses a folder without maps
    sbatch: dict[str, object] = {"time": config.slurm_time}
    if gpus != "0":
        sbatch["gres"] = f"gpu:{gpus}"
    if config.slurm_partition:
        sbatch["partition"] = config.slurm_partition
    for option in config.slurm_option:
        match = re.fullmatch(r"-*([a-z][a-z-]*)(?:=(.*))?", option)
        if not match:
            raise ConfigError(f"--slurm-option {option}: expected NAME=VALUE, such as account=driving")
        sbatch[match[1]] = True if match[2] is None else match[2]
    resources = task_resources(config, int(gpu_count[1]), str(sbatch.get("partition", "")))
    if "cpus-per-gpu" not in sbatch:
        sbatch.setdefault("cpus-per-task", resources.cpus)
    if not any(name.startswith("mem") for name in sbatch):
        sbatch["mem"] = f"{resources.memory_gib}G"
    if any("\n" in str(value) for value in sbatch.values()):
        raise ConfigError("a Slurm option cannot hold a line break")
    further = {name.replace("-", "_"): value for name, value in sbatch.items()} | {"requeue": True}
    # From Slurm 22.05 until 23.11, srun does not inherit the count, and may bind the whole task to one core.
    srun = [f"--{name}={value}" for name, value in sbatch.items() if name in ("cpus-per-task", "cpus-per-gpu")]
    return {"job_name": "tachograph", "signal_delay_s": _WARNING_S, "additional_parameters": further, "srun_args": srun}
