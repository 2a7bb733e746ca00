"""Which of an agent's exceptions are put down to a disk."""

import errno
import os
import sqlite3

import h5py
import numpy as np
import pytest

from executor.attempt.outside_causes import outside_failure
from executor.capacity.allowance import Allowance
from executor.errors import AgentError, blaming
from recorder import EndReason
from tests.support.driving import MID_BLOCK, drive


def is_put_down_to_a_disk(action, folder):
    with pytest.raises(AgentError) as raised, blaming(AgentError):
        action()
    failure = outside_failure(raised.value, folder)
    return failure is not None and failure.cause.startswith("a disk is full or failed: ")


def raising(error):
    def action():
        raise error

    return action


def fill_a_database():
    database = sqlite3.connect(":memory:")
    database.execute("pragma max_page_count = 1")
    database.execute("create table frames (picture)")


@pytest.mark.parametrize(
    "action",
    [
        lambda: h5py.File("/dev/full", "w"),
        lambda: np.zeros(100_000).tofile("/dev/full"),
        fill_a_database,
        *(raising(OSError(number, os.strerror(number))) for number in (errno.EDQUOT, errno.EIO, errno.ESTALE)),
        raising(OSError(errno.ENOSPC, "Auf dem Gerät ist kein Speicherplatz mehr verfügbar")),
        raising(RuntimeError("PytorchStreamWriter failed writing file data/3: file write failed")),
        raising(RuntimeError("Caught OSError in DataLoader worker process 0.\n  save()\nOSError: Stale file handle")),
    ],
)
def test_a_disks_error_is_recognised_in_a_librarys_words(tmp_path, action):
    assert is_put_down_to_a_disk(action, tmp_path)


@pytest.mark.parametrize(
    "error",
    [
        FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT)),
        ZeroDivisionError(),
        RuntimeError("Caught KeyError in a worker.\n  advice['No space left on device']\nKeyError: 3"),
    ],
)
def test_any_other_error_stays_the_agents(tmp_path, error):
    assert not is_put_down_to_a_disk(raising(error), tmp_path)


@pytest.mark.parametrize(("kills", "reason"), [(0, EndReason.AGENT_CRASHED), (1, EndReason.AGENT_KILLED)])
def test_a_crash_after_the_kernel_has_ended_a_process_for_memory_is_no_result(
    port, tmp_path, monkeypatch, kills, reason
):
    counts = iter([3, 3 + kills])
    monkeypatch.setattr(Allowance, "kills_in_our_cgroup", lambda _: next(counts))

    def lose_a_helper(_ego, time, _control):
        if time > 0.2:
            raise BrokenPipeError

    assert drive(port, tmp_path, MID_BLOCK, lambda _: lose_a_helper).end.reason is reason


def test_a_chain_of_errors_that_runs_in_a_circle_is_read_once(tmp_path):
    outer, inner = ValueError(), OSError(errno.EIO, os.strerror(errno.EIO))
    outer.__cause__, inner.__cause__ = inner, outer
    assert is_put_down_to_a_disk(raising(outer), tmp_path)
