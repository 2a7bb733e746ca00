"""Whether this host can keep other hosts away from a CARLA that it starts outside Docker."""

import functools
import subprocess

from executor.processes.child import python_command
from recorder import InputError

EXPOSURE = "anyone who can reach this host can command its CARLA servers"


@functools.cache
def require_confinement() -> None:
    """Tries it on a process that is thrown away, since it cannot be undone."""
    command = python_command("executor.processes.confinement", "confine_or_exit()")
    trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if trial.returncode:
        cause = trial.stderr.strip().rpartition("\n")[2] or f"the trial ended with status {trial.returncode}"
        raise InputError(
            f"this host cannot keep CARLA off the network ({cause}); use Linux 5.9 or later with seccomp allowed, "
            f"or a Docker image, or accept with --expose-server that {EXPOSURE}"
        )
