"""A score counts driving only."""

import os
import subprocess

import pytest

from tests.report.unpacking import unpacked
from tests.support.agents import before
from tests.support.commands import TACHOGRAPH, scores, started, succeeds, tachograph, wait_until
from tests.support.hosts import unshared
from tests.support.runs import ends, reasons
from tests.support.suspending import suspend

BRIEFLY = "--tick-cap", 8
NEEDS_WEIGHTS = before("setup", 'open("weights.bin").close()')
FULL_DISK = 'open("/dev/full", "wb", 0).write(b"x")'
OUT_OF_MEMORY = 'raise RuntimeError("CUDA out of memory. Tried to allocate 20.00 MiB")'
HELD_AT_TICK_5 = before(
    "run_step",
    """
    if tick == 5:
        Path("waiting").touch()
        while not Path("released").exists():
            time.sleep(0.01)
    """,
)


def once(code, at_tick=5):
    return before("run_step", f'if tick == {at_tick} and not Path("struck").exists():\n Path("struck").touch(); {code}')


def summary(tmp_path):
    return scores(tmp_path / "run")["bench2drive"]["summary"]


def test_three_failed_set_ups_stop_the_run_and_the_same_command_drives_them_after_the_repair(tmp_path, drive):
    command, out = drive(*BRIEFLY, routes=4, added=NEEDS_WEIGHTS), tmp_path / "run"
    result = tachograph(*command)
    assert result.returncode == 1
    where = out / "RouteScenario_1_rep0/attempt_001/end.json"
    assert f"FileNotFoundError: [Errno 2] No such file or directory: 'weights.bin' (see {where})" in result.stderr
    assert "on 3 routes in a row" in result.stderr.splitlines()[-1]
    assert sorted(reasons(out, n) for n in (1, 2, 3, 4)) == [[]] + [["agent_setup_failed"]] * 3
    assert (summary(tmp_path)["routes_scored"], len(summary(tmp_path)["routes_without_result"])) == (0, 3)
    (tmp_path / "weights.bin").touch()
    succeeds(*command)
    assert summary(tmp_path)["routes_scored"] == 4


@pytest.mark.parametrize(
    ("added", "status", "cause"),
    [
        (before("run_step", "import mmcv"), 3, "No module named 'mmcv'"),
        (before("run_step", OUT_OF_MEMORY), 3, "CUDA out of memory"),
        (before("sensors", "self.track = Track.MAP"), 1, "give --track MAP"),
    ],
    ids=["module", "memory", "track"],
)
def test_a_failure_before_the_first_control_is_no_result_and_the_corrected_agent_takes_the_folder(
    tmp_path, drive, added, status, cause
):
    result = tachograph(*drive(*BRIEFLY, added=added))
    assert (result.returncode, cause in result.stderr, len(reasons(tmp_path / "run"))) == (status, True, 1)
    assert summary(tmp_path)["routes_scored"] == 0
    succeeds(*drive(*BRIEFLY, "--agent-config", "corrected"))
    assert summary(tmp_path)["routes_scored"] == 1


def test_a_file_that_only_some_routes_need_can_be_repaired_after_others_have_results(tmp_path, drive):
    command = drive(*BRIEFLY, routes=2, added=before("setup", 'float(Path("limits", route).read_text())'))
    (tmp_path / "limits").mkdir()
    (tmp_path / "limits/1").write_text("30")
    (tmp_path / "limits/2").write_text("broken")
    assert tachograph(*command).returncode == 3
    (tmp_path / "limits/2").write_text("50")
    succeeds(*command)
    assert [reasons(tmp_path / "run", n) for n in (1, 2)] == [["tick_cap"], ["agent_setup_failed", "tick_cap"]]


@pytest.mark.parametrize(
    "code",
    [
        "os.kill(os.getpid(), 9)",
        "import signal; os.kill(os.getpid(), 15); signal.pause()",
        "import signal, sys; signal.signal(15, lambda *_: sys.exit(0)); os.kill(os.getpid(), 15); signal.pause()",
        OUT_OF_MEMORY,
        "print('  what():  CUDA error: out of memory'); os.abort()",
    ],
    ids=["SIGKILL", "SIGTERM", "SIGTERM handled", "out of memory", "aborts out of memory"],
)
def test_an_agent_that_is_killed_or_out_of_memory_is_retried(tmp_path, drive, code):
    succeeds(*drive(*BRIEFLY, added=once(code)))
    assert reasons(tmp_path / "run") == ["agent_killed", "tick_cap"]


def test_an_agent_that_is_always_out_of_memory_is_lost_and_earns_nothing(tmp_path, drive):
    added = before("run_step", f"if tick == 60: {OUT_OF_MEMORY}")
    assert tachograph(*drive("--retries", 1, added=added)).returncode == 3
    assert reasons(tmp_path / "run") == ["agent_killed"] * 2
    assert (summary(tmp_path)["driving_score"], summary(tmp_path)["routes_lost"]) == (0, ["RouteScenario_1_rep0"])


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (FULL_DISK, "a disk is full or failed: OSError: [Errno 28] No space left on device"),
        (
            "print('  what():  Disk quota exceeded', *['frame #0: c10'] * 500, sep='\\n'); os.abort()",
            "a disk is full or failed: the agent's process died of SIGABRT",
        ),
        ("os.kill(os.getpid(), 7)", "a disk is full or failed: the agent's process died of SIGBUS"),
        ("print('libpng error: Write Error'); assert False", "a disk is full or failed: AssertionError"),
        ("breakpoint()", "the agent stopped at a breakpoint: BdbQuit"),
        (
            "\n try:\n  import pdb; pdb.set_trace()\n  print()\n except BaseException: pass",
            "the agent stopped at a breakpoint: BdbQuit",
        ),
        (f"\n try: {FULL_DISK}\n except OSError: raise KeyError(1) from None", "a disk is full or failed: KeyError: 1"),
    ],
    ids=[
        "full disk",
        "aborts over quota",
        "mapped file",
        "only printed",
        "breakpoint",
        "swallowed breakpoint",
        "wrapped",
    ],
)
def test_a_disk_or_a_breakpoint_gives_no_result_and_spends_no_retry(tmp_path, drive, code, cause):
    command = drive(*BRIEFLY, "--retries", 0, added=once(code))
    assert tachograph(*command).returncode == 3
    assert [(end.reason, end.cause) for end in ends(tmp_path / "run")] == [("executor_failed", cause)]
    assert summary(tmp_path)["routes_scored"] == 0
    succeeds(*command)
    assert reasons(tmp_path / "run") == ["executor_failed", "tick_cap"]


@pytest.mark.parametrize(
    ("added", "remedy"),
    [
        (before("run_step", f"if tick == 5: {FULL_DISK}"), "once the disk has room and works"),
        (before("setup", "breakpoint()"), "once the breakpoint is removed"),
    ],
    ids=["disk while driving", "breakpoint in setup"],
)
def test_three_such_failures_in_a_row_stop_the_run(tmp_path, drive, added, remedy):
    result = tachograph(*drive(*BRIEFLY, routes=4, added=added))
    assert result.returncode == 1
    assert result.stderr.endswith(f"{remedy}, the same command drives them\n")
    assert sorted(reasons(tmp_path / "run", n) for n in (1, 2, 3, 4)) == [[], *[["executor_failed"]] * 3]


@pytest.mark.parametrize("code", ["1 / 0", "os._exit(3)"])
def test_a_warning_about_a_disk_during_set_up_does_not_excuse_a_later_crash(tmp_path, drive, code):
    warning = before("setup", "print('cannot make a font cache: [Errno 30] Read-only file system')")
    succeeds(*drive(*BRIEFLY, added=warning + once(code)))
    assert reasons(tmp_path / "run") == ["agent_crashed"]


def test_a_crash_that_names_no_cause_is_no_result_while_the_temporary_folder_is_full(tmp_path, drive):
    (scratch := tmp_path / "scratch").mkdir()
    command = drive(*BRIEFLY, added=once("assert False"))
    script = 'mount -t tmpfs -o size=1m none "$0"; TMPDIR="$0" "$@"'
    wrapped = [*unshared("--mount"), "bash", "-c", script, scratch, *TACHOGRAPH, *command]
    assert subprocess.run(list(map(str, wrapped)), capture_output=True).returncode == 3
    (end,) = ends(tmp_path / "run")
    assert end.cause == f"a disk is full or failed: {scratch} had no room left when this happened: AssertionError"


@pytest.mark.parametrize("whom", ["", "host/__main__.py"], ids=["whole job", "agent alone"])
def test_time_spent_suspended_counts_against_no_deadline(tmp_path, drive, whom):
    with started(*drive(*BRIEFLY, "--timeout", 6, added=HELD_AT_TICK_5)) as process:
        wait_until((tmp_path / "waiting").exists)
        (worker,) = process.family("executor.worker")
        suspend(process.family(whom), 8)
        # The worker looks at the deadline whenever it wakes, and must do so while the agent's answer is still due.
        woken = worker.num_ctx_switches().voluntary
        wait_until(lambda: worker.num_ctx_switches().voluntary > woken + 8)
        (tmp_path / "released").touch()
        assert process.wait(60) == 0
    assert reasons(tmp_path / "run") == ["tick_cap"]


def test_five_like_crashes_stop_the_run_and_redrive_drives_them_again_in_the_open(tmp_path, drive):
    added = before("run_step", 'if tick == 5 and not Path("mended").exists(): raise KeyError(route)')
    command, out = drive(*BRIEFLY, routes=6, added=added), tmp_path / "run"
    result = tachograph(*command)
    assert (result.returncode, "crashed alike on 5 routes in a row" in result.stderr) == (1, True)
    (tmp_path / "mended").touch()
    succeeds(*command)
    assert sorted(reasons(out, n) for n in range(1, 7)) == [*[["agent_crashed"]] * 5, ["tick_cap"]]
    crashed = [f"RouteScenario_{n}_rep0" for n in range(1, 7) if reasons(out, n) == ["agent_crashed"]]
    succeeds(*command, "--redrive", "crashed")
    assert sorted(reasons(out, n) for n in range(1, 7)) == [*[["agent_crashed", "tick_cap"]] * 5, ["tick_cap"]]
    assert summary(tmp_path)["routes_redriven"] == crashed
    assert {route["status"] for route in scores(out)["bench2drive"]["routes"]} == {"Failed - TickRuntime"}
    assert "--redrive set that attempt aside (5)" in succeeds("score", out)


@pytest.mark.parametrize(("routes", "status"), [(1, 0), (2, 1)])
def test_redrive_takes_a_mended_agent_only_if_no_other_result_would_be_mixed_in(tmp_path, drive, routes, status):
    succeeds(*drive(*BRIEFLY, "--agent-config", "raise@step", routes=routes))
    assert tachograph(*drive(*BRIEFLY, "--redrive", "crashed", routes=routes)).returncode == status
    assert summary(tmp_path)["routes_redriven"] == ([] if status else ["RouteScenario_1_rep0"])


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("world.get_actors().filter('*collision')[0].destroy()", "the agent destroyed the collision sensor"),
        ("self.hero_actor.destroy(); return carla.VehicleControl()", "the agent destroyed the ego"),
        ("world.tick()", "the agent ticked the world, or changed its settings"),
        (
            "s = world.get_settings(); s.fixed_delta_seconds = 0.1; world.apply_settings(s)",
            "the agent changed the world's step from 0.05 s to 0.1 s",
        ),
        ("self.hero_actor.set_location(carla.Location(69, 5.25, 0.1))", "the agent teleported the ego"),
    ],
    ids=["sensor", "ego", "tick", "step", "teleport"],
)
def test_an_agent_that_meddles_with_the_world_fails_there_and_then(tmp_path, drive, code, cause):
    succeeds(*drive(added=once(f"world = CarlaDataProvider.get_world(); {code}")))
    (end,) = ends(tmp_path / "run")
    assert (end.reason, end.cause, end.ticks) == ("agent_crashed", cause, 5)
    assert summary(tmp_path)["driving_score"] == 0


def test_file_names_need_not_be_utf_8(tmp_path, drive):
    name = os.fsdecode(b"caf\xe9")
    (tmp_path / f"{name}.pth").touch()
    added = once("raise ValueError(self.notes['config'])")
    command = list(drive("--agent-config", f"{name}.pth", added=added))
    command[1] = command[1].rename(tmp_path / f"{name}.xml")
    succeeds(*command)
    (end,) = ends(tmp_path / "run")
    assert (end.reason, end.cause[:26]) == ("agent_crashed", "ValueError: caf\\udce9.pth+")
    assert "1 of 1 routes are done" in tachograph(*command).stderr


def test_the_agents_output_is_capped_and_keeps_both_ends(tmp_path, drive):
    succeeds(*drive(*BRIEFLY, added=before("run_step", "print('x' * 3_000_000, tick)")))
    log = (tmp_path / "run/RouteScenario_1_rep0/attempt_001/agent.log").read_text()
    assert (log[:7], log[-4:], log.count("left out the middle")) == ("set up\n", "x 8\n", 1)
    assert len(log) <= 8 * 2**20


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("os._exit(3)", "exited with status 3"),
        ("open(__file__ + '.npy')", "FileNotFoundError at my_agent.py, line "),
        (
            "raise RuntimeError('429 for url: https://llm.example/m?key=hf_secret')",
            "RuntimeError at my_agent.py, line ",
        ),
    ],
)
def test_a_report_holds_an_errors_type_but_no_message_output_or_folder(tmp_path, drive, code, shown):
    succeeds(*drive("--agent-config", tmp_path, added=once(f"print('hf_secret'); {code}")))
    (tmp_path / "run").rename(tmp_path / "first")
    succeeds(*drive(*BRIEFLY))
    succeeds("report", tmp_path / "first", tmp_path / "run", "--out", tmp_path / "report.html")
    everything = unpacked(tmp_path / "report.html")
    assert shown in everything
    assert [text for text in ("hf_secret", str(tmp_path.parent), "team code", "Traceback") if text in everything] == []


def test_an_agent_that_a_scheduler_signals_seconds_before_the_run_is_not_scored(tmp_path, drive):
    with started(*drive(added=HELD_AT_TICK_5)) as process:
        wait_until((tmp_path / "waiting").exists)
        attempt = tmp_path / "run/RouteScenario_1_rep0/attempt_001"
        (agent,) = process.family("host/__main__.py")
        agent.terminate()
        wait_until((attempt / "end.json").exists)
        process.terminate()
        process.wait(60)
    assert reasons(tmp_path / "run")[0] == "agent_killed"
    assert summary(tmp_path)["routes_scored"] == 0
