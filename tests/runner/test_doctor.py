from tests.support.commands import succeeds, tachograph
from tests.support.engine import ENGINE
from tests.support.hosts import TWO_GPUS, with_programs
from tests.support.runs import SHORT, route_file


def rows(output):
    return {line.split()[0]: " ".join(line.split()[1:]) for line in output.splitlines()}


def test_a_sound_host_passes(tmp_path, carla_root):
    env, routes = with_programs(tmp_path / "bin", **TWO_GPUS), route_file(tmp_path, (1, SHORT))
    found = rows(succeeds("doctor", *carla_root.option, "--gpus", 0, "--routes", routes, env=env))
    assert found["GPU"] == "ok 2 found; GPU 0 is Vulkan adapter 2"
    assert all(found[name].startswith("ok") for name in ("Client", "Disk", "Ports", "Vulkan", "Server", "Routes"))
    assert "User" in found
    assert found["Network"] == "ok servers are reachable from this host only, through a seccomp filter"


def test_each_fault_comes_with_its_remedy(tmp_path):
    env = with_programs(tmp_path / "bin", nvidia_smi="echo 0, GPU-aaaa", vulkaninfo="exit 1", docker="exit 1")
    result = tachograph("doctor", "--carla-root", tmp_path, env=env)
    assert result.returncode == 1
    assert rows(result.stdout)["Launcher"].endswith("give the folder into which CARLA was unpacked")
    assert "install vulkan-tools" in rows(result.stdout)["Vulkan"]
    assert "docker does not answer; install and start it" in tachograph("doctor", "--image", "x", env=env).stdout


def test_a_missing_town_is_named_with_its_routes(tmp_path, port):
    routes = route_file(tmp_path, (1, SHORT), (2, SHORT), town="Town12")
    result = tachograph("doctor", "--server", f"127.0.0.1:{port}", "--routes", routes)
    assert rows(result.stdout)["Routes"].startswith(
        "fault 1, 2: the server has no town Town12" if ENGINE.is_complete else "warning 1, 2: CARLA 0.10.0 has no town"
    )
