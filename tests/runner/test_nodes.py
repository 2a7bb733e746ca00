"""Commands on several nodes share a folder, on a file system whose `flock` holds within one node only."""

import contextlib
import signal
import subprocess

from tests.collect.support import annotations, clips, command
from tests.support.commands import TACHOGRAPH, Marked, scores, started, succeeds, wait_until
from tests.support.hosts import on_node, with_local_locks
from tests.support.runs import LONG, SHORT, reasons, route_file, run, wait_for_ticks

SMALL_CLIPS = "--sensors", "radar", "--keep", "all", "--reuse-server"


@contextlib.contextmanager
def node(name, *arguments):
    whole = [*on_node(name), *TACHOGRAPH, *arguments]
    with Marked(whole, stderr=subprocess.PIPE, text=True, preexec_fn=with_local_locks) as process:
        try:
            yield process
        finally:
            process.kill_all()


def send(how, processes):
    for process in processes:
        process.send_signal(how)


def test_a_second_node_leaves_a_route_and_its_growing_clip_to_the_first(tmp_path):
    routes, out = route_file(tmp_path, (1, LONG), (2, SHORT)), tmp_path / "data"
    options = *SMALL_CLIPS, "--tick-cap", 200, "--tick-timeout", 600
    with node("first", *command(routes, out, *options, "--routes-subset", 1)) as first:
        wait_until(lambda: any(out.glob("run/Route*/attempt_*/clip/anno/00005*")), 200)
        worker = first.family("executor.worker")
        send(signal.SIGSTOP, worker)
        with node("second", *command(routes, out, *options)) as second:
            wait_until(lambda: any(out.glob("v1/*Route2*")), 200)
            send(signal.SIGCONT, worker)
            assert (first.wait(200), second.wait(200)) == (0, 0)
    assert reasons(out / "run", 1) == ["tick_cap"]
    assert len(annotations(clips(out)[0])) == 100


def test_a_suspended_node_loses_its_route_and_writes_no_second_result(tmp_path):
    out = tmp_path / "run"
    arguments = run(route_file(tmp_path, (1, LONG)), out, "--tick-cap", 600, "--retries", 0)
    with node("first", *arguments) as first:
        wait_for_ticks(out)
        (worker,) = first.family("executor.worker")
        send(signal.SIGSTOP, [first, worker])
        with node("second", *arguments) as second:
            assert second.wait(300) == 0
        # The worker reaches the end of its drive before its supervisor can notice anything.
        send(signal.SIGCONT, [worker])
        log = out / "RouteScenario_1_rep0/attempt_001/ticks.jsonl"
        wait_until(lambda: str(log) not in (file.path for file in worker.open_files()), 200)
        send(signal.SIGCONT, [first])
        assert first.wait(200) == 0
        assert "another command has taken the route over" in first.stderr.read()
    assert reasons(out)[0] != "tick_cap"
    assert reasons(out)[1:] == ["tick_cap"]
    assert len(scores(out)["core"]["routes"]) == 1


def test_a_clip_that_has_lost_a_file_is_not_published_and_the_route_is_driven_again(tmp_path):
    routes, out = route_file(tmp_path, (1, SHORT)), tmp_path / "data"
    arguments = command(routes, out, *SMALL_CLIPS, "--tick-cap", 20)
    succeeds(*arguments)
    # This is how a command leaves its clip if it is killed just before it publishes that.
    pending = clips(out)[0].rename(out / "run/RouteScenario_1_rep0/attempt_001/clip")
    next(pending.glob("radar/*")).unlink()
    succeeds(*arguments)
    (clip,) = clips(out)
    assert [len(list(part.iterdir())) for part in clip.iterdir()] == [10, 10, 10]


def test_a_clip_that_loses_a_frame_while_it_grows_is_not_published(tmp_path):
    routes, out = route_file(tmp_path, (1, LONG)), tmp_path / "data"
    with started(*command(routes, out, *SMALL_CLIPS, "--tick-cap", 100)) as process:
        wait_until(lambda: any(out.glob("run/Route*/attempt_*/clip/anno/00003*")), 200)
        next(out.glob("run/Route*/attempt_*/clip/anno/00000*")).unlink()
        assert process.wait(200) == 0
    (clip,) = clips(out)
    assert len(annotations(clip)) == 50
