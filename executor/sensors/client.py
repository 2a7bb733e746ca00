"""Creates a CARLA client, in the worker and in the agent's process alike."""

from __future__ import annotations

import os

import carla

_MOST_THREADS = 8
"""A client receives its sensors' data on at most this many threads. By default it has one for each core of the host."""


def new_client(host: str, port: int) -> carla.Client:
    """Returns a client of that server, which has not called it yet."""
    return carla.Client(host, port, worker_threads=min(os.cpu_count() or 1, _MOST_THREADS))
