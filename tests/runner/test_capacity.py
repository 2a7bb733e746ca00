"""Runs whose number of workers is left free, with real processes and a stand-in for `nvidia-smi`."""

import json
import logging
import socket
import time

import pytest

import tachograph
from executor.capacity import meter
from executor.capacity.allowance import Allowance
from executor.capacity.limits import Limit
from executor.capacity.places import find_places
from executor.config import RunConfig
from executor.servers.gpu_memory import gpu_memory
from executor.servers.leases import PORTS
from recorder.attempt import CROWDED_OUT_FILE
from scoring.statistics.status import read_status
from tachograph.launch.servers import server_sources
from tachograph.launch.slurm_resources import task_resources
from tests.support.agents import PYTHON, SAMPLES, before
from tests.support.commands import succeeds
from tests.support.hosts import TWO_GPUS, gpu_report, with_programs
from tests.support.runs import LONG, route_file

# Each agent that has been set up leaves a file, which stands for its memory on the GPU.
HOLDS_MEMORY = before("setup", 'open(f"held/{os.getpid()}", "w").close()') + before(
    "destroy", 'os.unlink(f"held/{os.getpid()}")'
)
MEMORY = "<used>$used MiB</used><free>$((7000 - used)) MiB</free>"
ONE_GPU = (
    f'used=$(($(ls {{}} | wc -l) * 3000)); echo "<log><gpu><fb_memory_usage>{MEMORY}</fb_memory_usage></gpu></log>"'
)


@pytest.fixture
def drive(tmp_path, monkeypatch):
    """Drives routes with an agent that sleeps, on a host whose cores seem idle whatever other tests do."""
    monkeypatch.setattr(meter, "_idle_seconds", lambda: 64 * time.monotonic())
    monkeypatch.setattr(Allowance, "cores", lambda _: 64)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    (tmp_path / "held").mkdir()

    def run(code, routes, ticks=70, **programs):
        monkeypatch.setenv("PATH", with_programs(tmp_path / "bin", **programs)["PATH"])
        agent = tmp_path / "agent.py"
        agent.write_text((SAMPLES / "gps_agent.py").read_text() + before("run_step", "time.sleep(0.1)") + code)
        file = route_file(tmp_path, *((n, LONG) for n in range(routes)))
        options = {"agent_python": PYTHON[1], "agent_dir": tmp_path, "tick_cap": ticks, "retries": 0}
        result = tachograph.run(file, agent=agent, out=tmp_path / "run", embedded=True, **options)
        assert not result.without_result
        assert len({row["score_composed"] for row in result.rows("bench2drive")}) == 1
        return read_status(result.folder).throughput

    return run


def crowded_out(tmp_path):
    return list(tmp_path.glob(f"run/*/*/{CROWDED_OUT_FILE}"))


def test_a_gpu_is_filled_once_another_program_has_left_and_status_and_the_report_say_so(drive, tmp_path):
    (tmp_path / "held/other").touch()
    others_end = before("destroy", 'Path("held/other").unlink() if Path("held/other").exists() else None')
    found = drive(HOLDS_MEMORY + others_end, 3, nvidia_smi=ONE_GPU.format(tmp_path / "held"))
    assert (found.workers, found.gpus, found.workers_by_limit) == (2, 1, {"GPU memory": 2})
    (command,) = (json.loads(path.read_text()) for path in tmp_path.glob("run/commands/*.json"))
    assert found.routes_per_gpu_hour == pytest.approx(3 * 3600 / command["seconds"])
    succeeds("report", tmp_path / "run", "--out", tmp_path / "report.html")
    for text in succeeds("status", tmp_path / "run"), (tmp_path / "report.html").read_text():
        assert "2 on 1 GPU, limited by GPU memory" in text
        assert f"{found.routes_per_gpu_hour:,.1f}" in text.partition("Routes per GPU hour")[2]


def test_memory_that_runs_out_in_a_drive_spends_no_retry(drive, tmp_path, caplog):
    shortage = """
    if tick == 3 and len(os.listdir("held")) > 1:
        raise RuntimeError("CUDA out of memory")
    """
    with caplog.at_level(logging.WARNING):
        found = drive(HOLDS_MEMORY + before("run_step", shortage), 2, ticks=150)
    assert found.workers_by_limit == {Limit.OUT_OF_MEMORY.value: 1}
    assert len(crowded_out(tmp_path)) == 1
    assert "it is driven again with fewer workers, and no retry is spent" in caplog.text


@pytest.mark.parametrize(("method", "when"), [("setup", "True"), ("run_step", "tick == 3")])
def test_agents_that_bind_one_port_drive_one_after_another_also_on_two_gpus(drive, tmp_path, monkeypatch, method, when):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    binding = f'if {when}: self.held = __import__("socket").socket(); self.held.bind(("127.0.0.1", {port}))'
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    assert drive(before(method, binding), 2).workers == 1
    assert len(crowded_out(tmp_path)) == 1


def test_an_agent_that_listens_on_a_fixed_port_never_gets_a_second_worker(drive, tmp_path):
    listening = f'self.held = __import__("socket").socket(); self.held.bind(("127.0.0.1", {PORTS.stop + 731}))'
    found = drive(before("setup", f"{listening}; self.held.listen()"), 2, ticks=30)
    assert found.workers_by_limit == {Limit.FIXED_PORT.value: 1}
    assert not crowded_out(tmp_path)


@pytest.mark.parametrize(
    ("nvidia_smi", "options", "expected"),
    [
        (gpu_report({5: 300}, {5: 9000}), {}, [None, (1, Limit.OTHER_PROGRAM)]),
        (gpu_report({5: 300}, {}).replace("<pid>", "<type>C</type><pid>"), {}, [(1, Limit.OTHER_PROGRAM), None]),
        (gpu_report({}, {5: 9000}), {"workers": 5}, [(3, Limit.WORKERS_OPTION), (2, Limit.WORKERS_OPTION)]),
        (TWO_GPUS["nvidia_smi"], {}, [(1, Limit.UNKNOWN_GPU_MEMORY)] * 2),
    ],
    ids=["memory in use", "a program that computes", "the user says more", "no figures"],
)
def test_a_gpu_that_another_program_uses_gets_one_worker(tmp_path, monkeypatch, nvidia_smi, options, expected):
    monkeypatch.setenv("PATH", with_programs(tmp_path, **TWO_GPUS | {"nvidia_smi": nvidia_smi})["PATH"])
    routes = route_file(tmp_path, (1, LONG))
    config = RunConfig(routes=routes, agent="blind", out=tmp_path, carla_root=tmp_path, gpus="0,1", **options)
    assert [place.group.fixed for place in find_places(config, server_sources(config), gpu_memory())] == expected


@pytest.mark.parametrize(
    ("nodes", "options", "expected"),
    [
        ("128 1000000 gpu:h100:4(S:0-1)\n16 64000 (null)", {}, (32, 192)),
        ("128 1000000 gpu:h100:4(S:0-1)\n48 256000 gpu:1080:2,gpu:v100:2,shard:64", {}, (24, 124)),
        ("16 64000 gpu:8", {}, (16, 96)),
        ("128 1000000 gpu:4", {"workers": 3}, (24, 144)),
    ],
)
def test_a_slurm_task_asks_for_enough_to_fill_its_gpus_within_their_share(
    tmp_path, monkeypatch, nodes, options, expected
):
    monkeypatch.setenv("PATH", with_programs(tmp_path, sinfo=f"echo '{nodes}'")["PATH"])
    config = RunConfig(routes=route_file(tmp_path, (1, LONG)), agent="blind", out=tmp_path, image="x", **options)
    assert task_resources(config, gpus=2, partition="") == expected
