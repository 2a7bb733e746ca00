"""Asks the host's own programs."""

import subprocess
from collections.abc import Mapping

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
