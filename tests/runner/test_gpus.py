"""With stand-ins for NVIDIA's and Vulkan's programs."""

import pytest

from executor.errors import ServerError
from executor.servers.gpu_memory import check_placement, gpu_memory
from executor.servers.gpus import Gpu, GpuShare, share_gpus
from recorder import InputError
from tests.support.agents import slow_agent
from tests.support.commands import started, succeeds, tachograph, wait_until
from tests.support.hosts import TWO_GPUS, gpu_report, with_programs
from tests.support.runs import LONG, route_file, run

A, B = Gpu(0, "GPU-aaaa", 2), Gpu(1, "GPU-bbbb", 0)


@pytest.fixture
def host(tmp_path, monkeypatch):
    def install(allotted="", **programs):
        monkeypatch.setenv("PATH", with_programs(tmp_path, **TWO_GPUS | programs)["PATH"])
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allotted)

    return install


def test_workers_take_the_gpus_with_vulkans_numbers_for_servers_and_uuids_for_agents(tmp_path, carla_root):
    routes, out = route_file(tmp_path, (1, LONG), (2, LONG)), tmp_path / "run"
    env = with_programs(tmp_path / "bin", **TWO_GPUS) | {"CUDA_VISIBLE_DEVICES": "0,1", "DISPLAY": "stale"}
    command = run(routes, out, "--reuse-server", agent=slow_agent(tmp_path), server=carla_root.option, workers=None)
    with started(*command, env=env) as process:
        wait_until(lambda: len(list(out.glob("Route*/*/ticks.jsonl"))) == 2)
        placed = [
            (worker.environ()["CUDA_VISIBLE_DEVICES"], flags[3])
            for worker in process.family("executor.worker")
            for flags in carla_root.launches
            if any(f"-carla-rpc-port={each.raddr.port}" in flags for each in worker.net_connections() if each.raddr)
        ]
    assert sorted(placed) == [("GPU-aaaa", "-graphicsadapter=2"), ("GPU-bbbb", "-graphicsadapter=0")]
    assert {"-RPCThreads=4", "-StreamingThreads=4", "-SecondaryThreads=4"} < set(carla_root.launches[0])
    assert "DISPLAY" not in carla_root.environment()


def test_every_allotted_gpu_is_used_however_many_workers_there_are(host):
    host("1,0")
    assert share_gpus(None, 1, renders=True) == [GpuShare((B.uuid, A.uuid), B)]
    assert share_gpus(None, 3, renders=True) == [GpuShare((gpu.uuid,), gpu) for gpu in (B, A, B)]
    host("4,5,6,MIG-7")
    assert share_gpus(None, 2, renders=False) == [GpuShare(("4", "6")), GpuShare(("5", "MIG-7"))]
    host("-1")
    assert share_gpus(None, 1, renders=True) == [GpuShare()]
    host("3", nvidia_smi="echo 0, GPU-dddd", vulkaninfo="exit 1")
    assert share_gpus(None, 1, renders=True) == [GpuShare(("GPU-dddd",), Gpu(0, "GPU-dddd"))]


def test_the_choice_of_gpus(host):
    host("1")
    assert share_gpus("0:5", 1, renders=True)[0].server == Gpu(0, A.uuid, 5)
    assert share_gpus("0", 1, renders=False) == [GpuShare((A.uuid,))]
    with pytest.raises(InputError, match="there is no GPU 2"):
        share_gpus("0,2", 2, renders=True)
    host(vulkaninfo="exit 1")
    with pytest.raises(InputError, match="--gpus 1:ADAPTER"):
        share_gpus("1", 1, renders=True)
    host("MIG-1234")
    with pytest.raises(InputError, match="MIG-1234 is a MIG instance"):
        share_gpus(None, 1, renders=True)


def test_a_container_counts_only_nvidias_adapters_once_each_and_in_the_drivers_order(host):
    listing = r'printf "GPU%s:\n\tdeviceUUID = %s\n"'
    unsorted = f'[ "$VK_LOADER_DISABLE_SELECT$NODEVICE_SELECT" = 11 ] && {listing} 0 5oft 1 bbbb 2 bbbb 3 aaaa'
    host(vulkaninfo=f"{unsorted} || {listing} 0 aaaa 1 bbbb")
    assert [share.server.adapter for share in share_gpus("0,1", 2, renders=True, in_container=True)] == [1, 0]


def test_a_server_is_on_the_gpu_that_holds_most_of_its_memory(host):
    host(nvidia_smi=gpu_report({77: 3, 5: 9000}, {77: 5000}))
    check_placement(B, {77}, None)
    with pytest.raises(InputError, match=r"the server for GPU 0, .* runs on GPU 1"):
        check_placement(A, {77}, None)


def test_where_nvidia_smi_shows_other_ids_the_gpus_memory_must_have_grown(host):
    host(nvidia_smi=gpu_report({5: 9000}, {}))
    before = gpu_memory()
    host(nvidia_smi=gpu_report({5: 9000, 4077: 3}, {4077: 5000}))
    check_placement(B, {77}, before)
    with pytest.raises(ServerError, match="took no memory there"):
        check_placement(A, {77}, before)


def test_a_server_that_renders_in_software_is_refused_unless_it_is_not_to_render(tmp_path, carla_root):
    env = with_programs(tmp_path / "bin", **TWO_GPUS | {"nvidia_smi": gpu_report({}, {})})
    command = "doctor", *carla_root.option, "--gpus", 1
    assert "on another GPU or in software" in tachograph(*command, env=env).stdout
    succeeds(*command, "--server-arg=-nullrhi", env=env)
