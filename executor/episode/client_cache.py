"""The folders into which CARLA's clients download a town's files.

A client writes each file in place, and later asks only whether it exists. So a file that was cut off breaks its town
for as long as the folder is used, and no folder may outlive the one process that writes to it.
"""

import functools
import os
import shutil
import tempfile
from pathlib import Path

from executor.messages import CLIENT_CACHE_PREFIX


class ClientCache:
    """Holds one folder for this process's client, and one for that of the current agent."""

    def __init__(self, root: Path | None = None) -> None:
        """Uses that empty folder, or else a temporary one that lasts as long as this process."""
        root = root or Path(_process_folder().name)
        self.own_folder = root / "own"
        self.own_folder.mkdir(exist_ok=True)
        self._agent_folder = root / "agent"

    def folder_for_new_agent(self) -> Path:
        """Removes what the last agent downloaded, and returns the folder for the next.

        It begins with links to our own files, which are whole, so that the agent need not download the town again.
        """
        shutil.rmtree(self._agent_folder, ignore_errors=True)
        shutil.copytree(self.own_folder, self._agent_folder, copy_function=os.symlink)
        return self._agent_folder


@functools.cache
def _process_folder() -> "tempfile.TemporaryDirectory[str]":
    """Returns the same folder on each call, since all clients of a process share one setting for it."""
    return tempfile.TemporaryDirectory(prefix=CLIENT_CACHE_PREFIX)
