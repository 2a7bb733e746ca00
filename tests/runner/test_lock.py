import contextlib
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from executor.processes import lock as locking
from executor.processes.lock import Lock, LockLost
from executor.runner.queue import Queue, RouteJob
from recorder.episode_spec import Route
from tests.support.commands import wait_until
from tests.support.hosts import on_node, with_local_locks

PRELUDE = "import pathlib, sys; from executor.processes.lock import Lock; folder = pathlib.Path(sys.argv[1])\n"
HOLD = "Lock(folder).run(lambda lock: (print(flush=True), input()))"
COUNT = """file = folder / 'count'
for _ in range(100):
    Lock(folder).run(lambda lock: lock.write(file, b'%d' % (int(file.read_text()) + 1)))
"""


@pytest.fixture
def without_beats(monkeypatch):
    """Makes this process's holders as silent as suspended ones, and gives them no last chance."""
    monkeypatch.setattr(locking, "_LAST_CHANCE_BEATS", 0)
    monkeypatch.setattr(locking, "BEAT_S", 1000.0)


@contextlib.contextmanager
def holder(folder, start=()):
    command = [*start, sys.executable, "-c", PRELUDE + HOLD, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def test_three_nodes_lose_no_update_and_leave_nothing_behind(tmp_path):
    (tmp_path / "count").write_text("0")
    commands = [[*on_node(name), sys.executable, "-c", PRELUDE + COUNT, tmp_path] for name in ("a", "b", "c")]
    nodes = [subprocess.Popen(command, preexec_fn=with_local_locks) for command in commands]
    assert [node.wait(120) for node in nodes] == [0, 0, 0]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"count": "300"}


def test_a_holder_that_is_killed_on_this_host_frees_the_lock_at_once(tmp_path):
    lock = Lock(tmp_path)
    with holder(tmp_path):
        assert not lock.try_acquire()
    assert lock.try_acquire()
    lock.release()


@pytest.mark.parametrize("clock_offset_s", [-86400, 86400])
def test_another_nodes_holder_is_judged_by_its_silence_whatever_its_clock_says(tmp_path, monkeypatch, clock_offset_s):
    with holder(tmp_path, on_node("other")):
        assert not Lock(tmp_path).acquire_unless_active()
    (killed,) = tmp_path.glob(".holder/*")
    os.utime(killed, (time.time() + clock_offset_s,) * 2)
    assert not Lock(tmp_path).try_acquire()
    monkeypatch.setattr(locking, "BEAT_S", 0.01)
    lock = Lock(tmp_path, silence_s=0)
    assert lock.try_acquire()
    lock.release()


def test_of_many_who_find_a_holder_dead_one_takes_over(tmp_path):
    with holder(tmp_path):
        locks = [Lock(tmp_path) for _ in range(16)]
    with ThreadPoolExecutor(len(locks)) as pool:
        assert sum(pool.map(Lock.try_acquire, locks)) == 1
    for lock in locks:
        lock.release()


@pytest.mark.usefixtures("without_beats")
def test_a_holder_that_wakes_up_too_late_changes_nothing(tmp_path):
    file, late, successor = tmp_path / "run.json", Lock(tmp_path), Lock(tmp_path, silence_s=0)
    assert late.try_acquire()
    with pytest.raises(LockLost), late.replacing(file) as growing:
        growing.write(b"stale")
        assert successor.try_acquire()
        successor.write(file, b"fresh")
    with pytest.raises(LockLost):
        late.remove(file)
    late.release()
    successor.check()
    successor.release()
    assert file.read_bytes() == b"fresh"


@pytest.mark.usefixtures("without_beats")
def test_an_update_whose_lock_was_taken_over_is_made_again_on_top_of_the_other(tmp_path):
    file = tmp_path / "run.json"
    file.write_bytes(b"")

    def append(lock):
        before = file.read_bytes()
        if not before:
            Lock(tmp_path, silence_s=0).run(lambda other: other.write(file, b"theirs"))
        lock.write(file, before + b" ours")

    Lock(tmp_path).run(append)
    assert file.read_bytes() == b"theirs ours"


def test_a_task_leaves_a_route_only_to_a_holder_that_it_has_seen_active(tmp_path):
    queue = Queue([RouteJob(Route("1", "Town", (), (), (), None), 0, tmp_path, 0)])

    def may_leave():
        with queue.take() as job:
            assert job is None
        return queue.is_left_to_others()

    with holder(tmp_path, on_node("other")):
        assert not may_leave()
        wait_until(may_leave)
