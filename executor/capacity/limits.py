"""What can limit the number of workers, and what a measurement of the host says about that."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum


class Limit(str, Enum):
    """Why a GPU, or a host without one, has no more workers than it has. The value follows the words "limited by"."""

    MEASURING = "the measurements so far"
    TICK_RATE = "ticks per second, which more workers would not raise"
    GPU_MEMORY = "GPU memory"
    RAM = "RAM"
    CORES = "cores"
    THREADS = "the number of threads that is allowed"
    ROUTES = "the number of routes"
    OTHER_PROGRAM = "another program on the GPU"
    UNKNOWN_GPU_MEMORY = "nvidia-smi, which does not tell the GPU's memory"
    FIXED_PORT = "a fixed port on which the agent listens"
    OUT_OF_MEMORY = "memory, which ran out with more"
    NO_START = "a further worker's failure to start"
    WORKERS_OPTION = "--workers"
    SERVER_OPTION = "--server"


@dataclass(frozen=True)
class Use:
    """How much of one resource a GPU's workers take together, and how much they could have in all."""

    taken: float
    capacity: float


@dataclass(frozen=True)
class Reading:
    """One measurement of what a GPU's workers take. What the host's GPUs have in common is split evenly among them."""

    workers: int
    """So many workers were measured."""
    cores: Use
    """The cores that were busy since the last reading."""
    held: Mapping[Limit, Use]
    """What a worker holds however slowly it drives: RAM, threads, and GPU memory if it has a GPU."""
