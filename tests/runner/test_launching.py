import contextlib
import signal

import pytest

from executor.servers.gpus import Gpu, check_placement, choose_gpus
from executor.servers.leases import lease_ports
from recorder import InputError
from tests.support.commands import refusal, started, succeeds, tachograph, wait_until
from tests.support.hosts import TAKE_PORT, TWO_GPUS, docker, installation, with_programs
from tests.support.runs import LONG, SHORT, reasons, route_file, run, wait_for_ticks


@pytest.mark.parametrize(
    ("script", "options", "launches"), [("CarlaUE4.sh", [], 3), ("CarlaUnreal.sh", ["--reuse-server"], 1)]
)
def test_each_route_gets_a_fresh_headless_server_unless_it_is_reused(tmp_path, script, options, launches):
    routes, out = route_file(tmp_path, (1, SHORT), (2, SHORT)), tmp_path / "run"
    with installation(tmp_path / "carla", script) as carla:
        succeeds(*run(routes, out, "--server-arg=-quality-level=Epic", *options, server=carla.option))
    assert len(carla.launches) == launches
    assert {"-RenderOffScreen", "-nosound", "-quality-level=Epic"} < set(carla.launches[0])
    assert (out / "RouteScenario_1_rep0/attempt_001/server.log").read_text().endswith("\n")
    assert reasons(out, 1) == reasons(out, 2) == ["goal"]


def test_a_failed_boot_costs_no_attempt_and_a_strangers_port_is_left_alone(tmp_path, carla_root):
    carla_root.faults += ["exit@boot", TAKE_PORT, "freeze@boot"]
    routes, out = route_file(tmp_path, (1, SHORT)), tmp_path / "run"
    result = tachograph(*run(routes, out, "--boot-timeout", 10, "--reuse-server", server=carla_root.option))
    assert reasons(out) == ["goal"]
    assert "exited with status 139 while starting" in result.stderr
    assert "did not answer within 10 s (--boot-timeout)" in result.stderr
    (stranger,) = carla_root.strangers
    stranger.setblocking(False)
    with pytest.raises(BlockingIOError):
        stranger.accept()


def test_a_server_that_never_boots_ends_the_run_with_its_last_words(tmp_path):
    (tmp_path / "CarlaUE4.sh").write_text("echo Refusing to run with the root privileges.; exit 1")
    result = tachograph(*run(route_file(tmp_path, (1, SHORT)), tmp_path / "run", server=("--carla-root", tmp_path)))
    assert (result.returncode, result.stderr.count("starting another")) == (1, 5)
    assert result.stderr.endswith("it last printed: Refusing to run with the root privileges.\n")


def test_workers_take_the_gpus_with_vulkans_numbers_for_servers_and_uuids_for_agents(tmp_path, carla_root):
    routes, out = route_file(tmp_path, (1, LONG), (2, LONG)), tmp_path / "run"
    command = run(routes, out, "--gpus", "0,1", "--reuse-server", server=carla_root.option)
    with started(*command, env=with_programs(tmp_path / "bin", **TWO_GPUS)) as process:
        wait_until(lambda: len(list(out.glob("*/*/ticks.jsonl"))) == 2)
        placed = {worker.environ()["CUDA_VISIBLE_DEVICES"] for worker in process.family("executor.worker")}
    assert placed == {"GPU-aaaa", "GPU-bbbb"}
    assert [flags[-1] for flags in carla_root.launches] == ["-graphicsadapter=2", "-graphicsadapter=0"]


def test_the_choice_of_gpus(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", with_programs(tmp_path, **TWO_GPUS)["PATH"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert choose_gpus(None, renders=True) == [Gpu(1, "GPU-bbbb", 0)]
    assert choose_gpus("0", renders=True, in_container=True) == [Gpu(0, "GPU-aaaa", 1)]
    assert choose_gpus("0:5", renders=True) == [Gpu(0, "GPU-aaaa", 5)]
    with pytest.raises(InputError, match="there is no GPU 2"):
        choose_gpus("0,2", renders=True)
    with_programs(tmp_path, vulkaninfo="exit 1", nvidia_smi=TWO_GPUS["nvidia_smi"])
    with pytest.raises(InputError, match="--gpus 1:ADAPTER"):
        choose_gpus("1", renders=True)


def test_a_server_on_the_wrong_gpu_is_refused(tmp_path, monkeypatch):
    report = "echo '<log><gpu/><gpu><processes><pid>77</pid></processes></gpu></log>'"
    monkeypatch.setenv("PATH", with_programs(tmp_path, nvidia_smi=report)["PATH"])
    check_placement(Gpu(1, "GPU-bbbb", 0), {77})
    with pytest.raises(InputError, match="the server for GPU 0 runs on GPU 1"):
        check_placement(Gpu(0, "GPU-aaaa", 0), {77})


def test_leased_ports_are_not_leased_again(monkeypatch):
    monkeypatch.setattr("executor.servers.leases.PORTS", range(19000, 19203))
    with contextlib.ExitStack() as held:
        ports = [first + n for first, _ in (lease_ports(3, held) for _ in range(35)) for n in range(3)]
    assert len(set(ports)) == 105


def test_a_container_is_published_on_loopback_and_removed_even_after_kill_9(tmp_path, carla_root):
    routes, out, calls = route_file(tmp_path, (1, LONG)), tmp_path / "run", tmp_path / "calls"
    env = with_programs(tmp_path / "bin", docker=docker(carla_root.root, calls))
    assert "docker has no image other" in refusal(*run(routes, out, server=("--image", "other")), env=env)
    with started(*run(routes, out, "--reuse-server", server=("--image", "carla:test")), env=env) as process:
        wait_for_ticks(out)
        process.send_signal(signal.SIGKILL)
        wait_until(lambda: not process.family())
    *_, launch, removal = (line.split() for line in calls.read_text().splitlines())
    assert {word.split(":")[0] for word in launch if word.startswith("--publish")} == {"--publish=127.0.0.1"}
    assert removal[:2] == ["rm", "--force"]
    assert f"--name={removal[2]}" in launch
