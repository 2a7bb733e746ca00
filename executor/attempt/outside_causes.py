"""Recognises the failures of an agent that say nothing of its driving: a bad disk, a breakpoint, or our own lack.

Such an attempt is no result. It spends no retry either, since another try would fail alike until somebody steps in.
"""

import errno
import os
import re
import shutil
from enum import Enum
from pathlib import Path

from executor.agents.host.not_supplied import LACK
from executor.errors import CodeError
from recorder import End, EndReason
from recorder.attempt import Failure
from recorder.files import LEAST_FREE_MIB


class OutsideCause(str, Enum):
    """A kind of failure that is not the agent's driving. Its value begins the attempt's `cause`."""

    DISK = "a disk is full or failed"
    BREAKPOINT = "the agent stopped at a breakpoint"
    NOT_SUPPLIED = LACK


_DISK_ERRNOS = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,  # a limit on the size of a file
    errno.EIO,
    errno.EREMOTEIO,
    errno.EROFS,  # Linux makes a failing disk read-only
    errno.ESTALE,  # NFS has lost a file
    errno.ENOTCONN,  # a FUSE mount has gone
    errno.ESHUTDOWN,  # Lustre has evicted this host
)
"""These error numbers tell of a disk that is full or has failed."""
_DISK_PHRASES = (
    # Most libraries, such as h5py and safetensors, quote the system's own words.
    *(re.escape(os.strerror(number)) for number in _DISK_ERRNOS),
    *(rf"\[Errno {number}\]" for number in _DISK_ERRNOS),
    r"file (write|read) failed|unexpected pos \d+ vs \d+|iostream error",  # PyTorch
    r"\d+ requested and \d+ written|Not enough free space",  # numpy
    r"libpng error: Write Error|Output file write error",  # libpng and libjpeg, under OpenCV
    r"database or disk is full|disk I/O error",  # SQLite
    r"SIGBUS|Bus error",  # a mapped file, or shared memory, cannot be read or has no room to grow
)
"""These patterns match how the system and common libraries word such a failure."""
_SYMPTOMS = {
    OutsideCause.DISK: re.compile("|".join(_DISK_PHRASES)),
    OutsideCause.BREAKPOINT: re.compile(r"^(bdb\.)?BdbQuit\b"),
}
"""The pattern by which each cause is recognised in an agent's messages."""


def outside_failure(error: CodeError, working_directory: Path) -> Failure | None:
    """Returns an agent's crash with its outside cause in front, or None for any other failure."""
    if error.reason is not EndReason.AGENT_CRASHED:
        return None
    failure = error.failure
    for cause, symptom in _SYMPTOMS.items():
        if any(map(symptom.search, error.messages)):
            return failure.model_copy(update={"cause": f"{cause.value}: {failure.cause}"})
    # Some libraries do not say why they fail. OpenCV's `imwrite` only returns False.
    for folder in working_directory, Path(os.environ.get("TMPDIR", "/tmp")):
        if _is_full(folder):
            cause_text = f"{OutsideCause.DISK.value}: {folder} had no room left when this happened: {failure.cause}"
            return failure.model_copy(update={"cause": cause_text})
    return None


def outside_cause_of(end: End) -> OutsideCause | None:
    """Tells whether an attempt ended with an `outside_failure`, and with which kind."""
    if end.reason is not EndReason.EXECUTOR_FAILED or end.cause is None:
        return None
    return next((cause for cause in OutsideCause if end.cause.startswith(cause.value)), None)


def _is_full(folder: Path) -> bool:
    """Returns whether a folder that can be written to has no room left.

    A container's read-only image has no free space either, and some mounts report no size at all. Neither counts.
    """
    if not os.access(folder, os.W_OK):
        return False
    usage = shutil.disk_usage(folder)
    return usage.total > 0 and usage.free < LEAST_FREE_MIB * 2**20
