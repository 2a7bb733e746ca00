"""Suspends processes, as a scheduler does with a job."""

import contextlib
import signal
import time

import psutil

from tests.support.commands import wait_until

_HALTED = psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE, psutil.STATUS_DISK_SLEEP
"""A process that was caught starting a child stays in the last of these for as long as that child is stopped."""


def suspend(processes, seconds):
    """Keeps them all stopped for at least that long, counted from when the last has stopped, and then resumes them."""
    _send(processes, signal.SIGSTOP)
    try:
        wait_until(lambda: all(map(_has_halted, processes)))
        time.sleep(seconds)  # This is the suspension itself, which a busy host can only lengthen.
    finally:
        _send(processes, signal.SIGCONT)


def _send(processes, how):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(how)


def _has_halted(process):
    try:
        return process.status() in _HALTED
    except psutil.NoSuchProcess:
        return True
