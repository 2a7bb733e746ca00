"""Asks the host's own programs."""

import subprocess
from collections.abc import Mapping

from executor.processes.child import Child
from executor.processes.output_log import OutputLog
from executor.processes.reaper import ProcessSpec

TOOL_S = 60.0
"""A program of the host gets this long to finish."""


def output_of(*command: str, env: Mapping[str, str] | None = None) -> str | None:
    """Returns what the command prints, or None if its program is missing, fails or takes too long."""
    try:
        done = subprocess.run(
            command, env=env, capture_output=True, text=True, errors="replace", timeout=TOOL_S, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout


def failure_of(spec: ProcessSpec, advice_if_slow: str = "") -> str | None:
    """Runs a process that should end at once, and returns how it failed, or None if it worked."""
    log = OutputLog()
    with log.pipe() as output:
        child = Child(spec, output)
    try:
        if not child.sentinel.poll(TOOL_S):
            return f"did not start within {TOOL_S:g} s{advice_if_slow}"
    finally:
        child.stop(at_once=True)
    log.drain()
    return f"{child.fate()}{log.last_words()}" if child.return_code() else None
