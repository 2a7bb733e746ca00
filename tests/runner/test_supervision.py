import contextlib
import signal
import subprocess

import psutil
import pytest

from tests.support.commands import TACHOGRAPH, scores, started, succeeds, tachograph, wait_until
from tests.support.hosts import unshared
from tests.support.runs import LONG, SHORT, ends, reasons, route_file, run, wait_for_ticks


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("exit@40", "the server exited with status 139"),
        ("freeze@40", "no tick came within 5 s (--tick-timeout)"),
        ("freeze@load2", "the town did not load within 10 s (--load-timeout)"),
        ("fall@20", "the ego fell through the map"),
        ("nan@40", "the server reported location.2: Input should be a finite number"),
    ],
)
def test_what_the_server_broke_is_driven_again_and_both_attempts_are_kept(tmp_path, carla_root, fault, message):
    carla_root.faults.append(fault)
    routes, out = route_file(tmp_path, (1, SHORT)), tmp_path / "run"
    deadlines = ("--tick-timeout", 5, "--load-timeout", 10) if "freeze" in fault else ()
    succeeds(*run(routes, out, "--reuse-server", *deadlines, server=carla_root.option))
    assert reasons(out) == ["simulation_crashed", "goal"]
    assert ends(out)[0].message.startswith(message)
    assert ["COUNTS" in line for line in (out / "RouteScenario_1_rep0/attempts.txt").open()] == [False, True]
    assert "UE4" in (out / "RouteScenario_1_rep0/attempt_001/server.log").read_text()
    assert scores(out)["core"]["summary"]["success_rate"] == 100


def test_a_run_is_not_resumed_with_other_flags_for_the_server(tmp_path, carla_root):
    command = run(route_file(tmp_path, (1, SHORT)), tmp_path / "run", "--reuse-server", server=carla_root.option)
    succeeds(*command)
    assert "different --server-arg" in tachograph(*command, "--server-arg=-quality-level=Low").stderr


def test_retries_are_bounded_and_the_run_goes_on(tmp_path, carla_root):
    carla_root.faults += ["exit@40"] * 2
    routes, out = route_file(tmp_path, (1, SHORT), (2, SHORT)), tmp_path / "run"
    command = run(routes, out, "--reuse-server", server=carla_root.option)
    result = tachograph(*command, "--retries", 1)
    assert (result.returncode, reasons(out, 1), reasons(out, 2)) == (3, ["simulation_crashed"] * 2, ["goal"])
    assert "lost to the simulator or the host (1): RouteScenario_1_rep0. A higher --retries" in result.stderr
    succeeds(*command, "--retries", 2)
    assert reasons(out, 1)[2:] == ["goal"]


@pytest.mark.parametrize(("how", "message"), [(signal.SIGABRT, "died of SIGABRT"), (signal.SIGSTOP, "no tick came")])
def test_a_client_that_aborts_or_hangs_is_replaced(tmp_path, how, message):
    out = tmp_path / "run"
    with started(*run(route_file(tmp_path, (1, LONG)), out, "--tick-timeout", 5, "--tick-cap", 1400)) as process:
        wait_for_ticks(out)
        (worker,) = process.family("executor.worker")
        worker.send_signal(how)
        assert (process.wait(120), process.family()) == (0, [])
    assert reasons(out) == ["simulation_crashed", "tick_cap"]
    assert message in ends(out)[0].message


def test_a_signal_to_every_process_spends_no_retry(tmp_path, carla_root):
    """As a scheduler sends it."""
    out = tmp_path / "run"
    command = run(route_file(tmp_path, (1, LONG)), out, "--retries", 0, "--tick-cap", 1400, server=carla_root.option)
    with started(*command) as process:
        wait_for_ticks(out)
        for each in reversed(process.family()):
            with contextlib.suppress(psutil.NoSuchProcess):
                each.terminate()
        assert process.wait(60) == 130
        wait_until(lambda: not process.family())
    succeeds(*command)
    assert reasons(out) == ["interrupted", "tick_cap"]


def test_progress_is_plain_lines_with_the_score_and_the_time_left(tmp_path):
    errors = tachograph(*run(route_file(tmp_path, (1, SHORT), (2, SHORT)), tmp_path / "run")).stderr
    assert errors.startswith("[1/2] RouteScenario_1_rep0 in Tachoville: goal after ")
    assert "bench2drive score so far 100.0, about 0:0" in errors
    assert "\x1b" not in errors


def test_a_full_disk_stops_the_run_and_leaves_the_logs_readable(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    command = run(route_file(tmp_path, (1, SHORT), *((n, LONG) for n in range(2, 9))), disk / "run")
    script = 'mount -t tmpfs -o size=17m none "$0"; "$@"; status=$?; cp -r "$0/run" "$0/../kept"; exit $status'
    wrapped = [*unshared("--mount"), "bash", "-c", script, disk, *TACHOGRAPH, *command]
    result = subprocess.run(wrapped, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.endswith("the disk is full; with more space, the same command resumes the run\n")
    assert scores(tmp_path / "kept")["core"]["routes"][0]["status"] == "Perfect"


def test_resuming_lists_an_attempt_that_ended_just_as_its_command_was_killed(tmp_path):
    succeeds(*(command := run(route_file(tmp_path, (1, SHORT)), tmp_path / "run")))
    route = tmp_path / "run/RouteScenario_1_rep0"
    (route / "attempts.txt").unlink()
    (route / "live.json").write_text("{}")
    succeeds(*command)
    assert (route / "attempts.txt").read_text().startswith("attempt_001  COUNTS  goal")
    assert not (route / "live.json").exists()
