"""Caps the threads of maths libraries, each of which would otherwise start one for every core of the host."""

import os

from executor.capacity.allowance import Allowance

_USUAL_WORKERS_PER_GPU = 4
"""If the number of workers is left free, each gets the share of one in so many."""
_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "TF_NUM_INTRAOP_THREADS",
)


def thread_caps(workers: int, is_exact: bool) -> dict[str, str]:
    """Returns the variables that keep a worker to its share of the cores. The user's own values stay.

    `workers` is their exact number, or else that of the GPUs. The share does not follow the number that is found to
    pay, since the last digits of a model on the CPU depend on its threads, and so would its drives.
    """
    if "OMP_NUM_THREADS" in os.environ:  # Most libraries follow this one, unless their own is set.
        return {}
    share = max(int(Allowance().cores() / (workers if is_exact else workers * _USUAL_WORKERS_PER_GPU)), 1)
    return {name: os.environ.get(name, str(share)) for name in _VARIABLES}
