"""Asks the host's own programs."""

import subprocess
from collections.abc import Mapping

TOOL_S = 60.0


def output_of(*command: str, env: Mapping[str, str] | None = None) -> str | None:
    """None if the program is missing or fails."""
    try:
        done = subprocess.run(
            command, env=env, capture_output=True, text=True, errors="replace", timeout=TOOL_S, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout
