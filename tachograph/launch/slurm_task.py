"""Slurm starts an `ArrayTask` for each task of a job array.

The task begins in the user's directory, which may hold modules with our packages' names. So this module imports none
of those packages, and carries the run's folder as bytes, until it has made ours win.
"""

import pickle
from dataclasses import dataclass

import submitit

from tachograph.name_clashes import prefer_our_packages


@dataclass(frozen=True)
class ArrayTask:
    """An array task makes our packages win on the import path, and only then unpickles and makes its call."""

    pickled_call: bytes

    def __call__(self) -> None:
        prefer_our_packages()
        pickle.loads(self.pickled_call)()

    def checkpoint(self) -> submitit.helpers.DelayedSubmission:
        """Returns the same task for submitit to requeue. The run's folder holds all the state."""
        return submitit.helpers.DelayedSubmission(self)
