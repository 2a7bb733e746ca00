"""Recognises the failures that other workers on the host may have caused."""

import contextlib
import re
from enum import Enum, auto
from pathlib import Path

from recorder import End
from recorder.attempt import AGENT_LOG, CLIENT_LOG, SERVER_LOG, NoResultReason


class Shortage(Enum):
    """What an attempt without a result has lacked."""

    MEMORY = auto()
    """An allocation has failed, most likely on the GPU."""
    RAM = auto()
    """The kernel has ended a process for want of memory."""
    PORT_OR_THREADS = auto()
    UNEXPLAINED_START = auto()
    """The agent has failed before its first control, as it may over a lock or a licence that another one holds."""


SYMPTOMS = {
    Shortage.MEMORY: re.compile(
        r"out[ _]?of[ _]?(device_|host_|video )?memory|MemoryError|STATUS_ALLOC_FAILED|resource_?exhausted"
        r"|cudaErrorMemoryAllocation|(can't|cannot|failed to) allocate memory",
        re.IGNORECASE,
    ),
    Shortage.PORT_OR_THREADS: re.compile(
        r"address already in use|EADDRINUSE|can't start new thread|thread creation failed|pthread_create.* failed"
        r"|RuntimeError: Resource temporarily unavailable",
        re.IGNORECASE,
    ),
}
"""These match how Python, Unreal, PyTorch, TensorFlow, JAX, ONNX Runtime and CUDA's libraries word each shortage."""

_TAIL_CHARACTERS = 2000
"""A symptom is looked for in this much of the end of a process's output."""


def shortage_of(end: End, attempt: Path, kernel_has_killed: bool) -> Shortage | None:
    """Returns what the attempt in that folder has lacked, or None if it is a result or has failed otherwise.

    `kernel_has_killed` says whether some process on the host was ended for want of memory during the attempt.
    """
    reason = end.no_result_reason
    if reason in (None, NoResultReason.UNFINISHED):
        return None
    if kernel_has_killed:
        return Shortage.RAM
    words = "\n".join([end.message or "", *(_tail(attempt / name) for name in (AGENT_LOG, CLIENT_LOG, SERVER_LOG))])
    for shortage, symptom in SYMPTOMS.items():
        if symptom.search(words):
            return shortage
    return Shortage.UNEXPLAINED_START if reason is NoResultReason.NOT_SET_UP else None


def _tail(log: Path) -> str:
    with contextlib.suppress(OSError):
        return log.read_text(errors="replace")[-_TAIL_CHARACTERS:]
    return ""
