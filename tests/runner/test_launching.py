import contextlib

import pytest

from executor.servers.leases import lease_ports
from tests.support.commands import succeeds, tachograph
from tests.support.hosts import TAKE_PORT, installation
from tests.support.runs import SHORT, reasons, route_file, run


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


def test_leased_ports_are_not_leased_again(monkeypatch):
    monkeypatch.setattr("executor.servers.leases.PORTS", range(19000, 19203))
    with contextlib.ExitStack() as held:
        ports = [first + n for first, _ in (lease_ports(3, held) for _ in range(35)) for n in range(3)]
    assert len(set(ports)) == 105
