"""Run as a program, this drives a route and knocks at its server. The test starts it in a network of its own."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from executor.processes.child import python_command
from executor.processes.isolation import Isolation
from executor.processes.reaper import ProcessSpec
from executor.processes.relay import relay
from tests.support import knocking
from tests.support.commands import TACHOGRAPH, Marked, refusal, started, tachograph, wait_until
from tests.support.hosts import (
    AS_ORDINARY_USER,
    KERNELS,
    OUR_ADDRESSES,
    another_host,
    apptainer_image,
    needs_apptainer,
    old_kernel_without_namespaces,
    on_loopback_only,
    strict_container,
    unshared,
    with_programs,
    without_any_isolation,
)
from tests.support.runs import LONG, SHORT, reasons, route_file, run, wait_for_ticks

KNOCKING = [sys.executable, knocking.__file__]
LATE_PORT = 7000

# It listens on every interface: on the third port early in its boot, then on CARLA's two, and later on one more.
SCRIPT = f"""port=${{3#*=}}
echo $port > port
{shlex.join(KNOCKING)} listen $((port + 2)) early &
until [ -e boot ]; do sleep 0.05; done
(until [ -e more ]; do sleep 0.05; done; setsid {shlex.join(KNOCKING)} listen {LATE_PORT} late) &
{shlex.join(TACHOGRAPH)} serve --host=0.0.0.0 --port=$port
"""
WITHOUT_CAPABILITIES = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
STARTS = {"ordinary": WITHOUT_CAPABILITIES, "traced": WITHOUT_CAPABILITIES, "Linux 5.4": AS_ORDINARY_USER}


def main(folder, user, *options):
    folder = Path(folder)
    seen = {"here": {}, "there": {}}

    def knock(name, port, kinds=tuple(knocking.KINDS), families=2):
        for where, start, hosts in ("here", [], ("127.0.0.1", "::1")), ("there", there, OUR_ADDRESSES):
            doors = [f"{kind} {host} {port}" for kind in kinds for host in hosts[:families]]
            is_expected = options or (where == "here" and user not in KERNELS)
            patience_s = "30" if is_expected else "1.5"
            answers = json.loads(subprocess.check_output([*start, *KNOCKING, "knock", patience_s, *doors]))
            seen[where] |= {f"{name}: {door}": answer for door, answer in zip(doors, answers, strict=True)}

    with another_host() as there:
        if user == "apptainer":
            image, env = apptainer_image(folder, f"cd {shlex.quote(str(folder))}\n{SCRIPT}")
            server, container = ("--image", image), None
        else:
            (folder / "CarlaUE4.sh").write_text(SCRIPT)
            server, env = ("--carla-root", folder), None
            container = (KERNELS | {"traced": old_kernel_without_namespaces}).get(user, strict_container)
        routes, out = route_file(folder, (1, LONG)), folder / "run"
        command = run(routes, out, "--reuse-server", *options, server=server)
        start = STARTS.get(user, [])
        with Marked([*start, *TACHOGRAPH, *command], env, preexec_fn=container) as process:
            try:
                wait_until((folder / "early").exists)
                port = int((folder / "port").read_text())
                knock("while booting", port + 2)
                (folder / "boot").touch()
                wait_for_ticks(out)
                (worker,) = process.family("executor.worker")
                worker.suspend()  # so that the route does not end meanwhile
                seen["worker's filters"] = filters(worker.pid) - filters(process.pid)
                knock("calls", port, ["tcp"], families=1)
                knock("streams", port + 1, ["tcp"], families=1)
                (folder / "more").touch()
                wait_until((folder / "late").exists)
                knock("opened later", LATE_PORT)
                worker.resume()
                assert (process.wait(120), reasons(out)) == (0, ["goal"])
            finally:
                process.kill_all()
    print(json.dumps(seen))


def filters(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("Seccomp_filters:")[2].split()[0])


@pytest.mark.skipif(not shutil.which("ip"), reason="needs iproute2")
@pytest.mark.parametrize(
    ("user", "options"),
    [
        ("ordinary", []),
        ("root", []),
        ("Linux 5.4", []),
        ("traced", []),
        ("ordinary", ["--expose-server"]),
        pytest.param("apptainer", [], marks=needs_apptainer),
    ],
)
def test_another_host_reaches_a_server_only_if_it_is_exposed(tmp_path, user, options):
    seen = json.loads(on_loopback_only(sys.executable, "-m", __name__, tmp_path, user, *options).splitlines()[-1])
    assert len(seen["there"]) == 10
    assert seen["there"] == dict.fromkeys(seen["there"], bool(options))
    is_relayed = user in KERNELS
    assert seen["here"] == {door: not is_relayed or door.startswith(("calls", "streams")) for door in seen["here"]}
    assert seen["worker's filters"] == 0  # so the agent, which it starts, keeps its network


def noting_installation(folder):
    """Returns the options for a CARLA whose script notes its user, its capabilities and the files beside it."""
    note = "grep -E '^(Uid|CapEff)' /proc/self/status > status; ls > files"
    (folder / "CarlaUE4.sh").write_text(f"{note}\n{shlex.join(TACHOGRAPH)} serve --port=${{3#*=}}\n")
    return "--carla-root", folder


@pytest.mark.parametrize("kernel", KERNELS)
def test_without_the_filter_a_server_gets_a_network_of_its_own_and_is_not_root(tmp_path, kernel):
    unshared("--user")
    command = [*AS_ORDINARY_USER, *TACHOGRAPH, "doctor", *noting_installation(tmp_path)]
    doctor = subprocess.run(command, capture_output=True, text=True, preexec_fn=KERNELS[kernel])
    assert doctor.returncode == 0, doctor.stdout
    assert "through a network namespace" in " ".join(doctor.stdout.split())
    assert (tmp_path / "status").read_text().split() == ["Uid:", *["1000"] * 4, "CapEff:", "0" * 16]


@pytest.mark.parametrize(
    ("host", "networks"), [(KERNELS["Linux 4.18"], 2), (old_kernel_without_namespaces, 1)], ids=["relay", "tracer"]
)
def test_a_server_on_an_old_kernel_leaves_no_process_after_kill_9(tmp_path, host, networks):
    unshared("--user")
    out = tmp_path / "run"
    command = run(route_file(tmp_path, (1, LONG)), out, "--reuse-server", server=noting_installation(tmp_path))
    with started(*command, preexec_fn=host) as process:
        wait_for_ticks(out)
        assert len({Path(f"/proc/{each.pid}/ns/net").readlink() for each in process.family()}) == networks
        process.kill()
        wait_until(lambda: not process.family())


def traced_script(script):
    return Isolation.TRACER.apply(ProcessSpec(["bash", "-c", script])).command


@pytest.mark.parametrize(("script", "code"), [("trap 'exit 7' USR1; kill -USR1 $$", 7), ("kill -TERM $$", -15)])
def test_a_traced_command_gets_its_signals_and_its_end_is_passed_on(script, code):
    assert subprocess.call(traced_script(script)) == code


def test_a_traced_command_can_be_suspended_and_woken():
    command = traced_script("echo $$; kill -STOP $$; exit 7")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tracer:
        traced = psutil.Process(int(tracer.stdout.readline()))
        wait_until(lambda: traced.status() == psutil.STATUS_TRACING_STOP)
        traced.resume()
        assert tracer.wait(60) == 7


def test_a_relay_carries_large_messages_both_ways_and_passes_on_the_end_of_each():
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_server(("127.0.0.1", 0)) as front:
        relay(front, server.getsockname()[1])
        with socket.create_connection(front.getsockname()) as client, server.accept()[0] as served:
            for sender, receiver in (client, served), (served, client):
                image = os.urandom(1600 * 900 * 4)
                with ThreadPoolExecutor() as pool, receiver.makefile("rb") as arriving:
                    received = pool.submit(arriving.read)
                    sender.sendall(image)
                    sender.shutdown(socket.SHUT_WR)
                    assert received.result(60) == image


def test_nvidias_device_file_is_made_once_before_the_server_starts_and_outside_the_filter(tmp_path):
    note = f'echo "$* $(grep NoNewPrivs /proc/self/status)" >> {shlex.quote(str(tmp_path / "modprobe"))}'
    env = with_programs(tmp_path / "bin", nvidia_modprobe=note)
    tachograph("doctor", *noting_installation(tmp_path), env=env)
    assert "modprobe" in (tmp_path / "files").read_text().split()
    assert (tmp_path / "modprobe").read_text().split() == ["-m", "NoNewPrivs:", "0"]


def test_a_host_that_cannot_confine_starts_no_server_until_the_exposure_is_accepted(tmp_path, carla_root):
    host = without_any_isolation
    command = run(route_file(tmp_path, (1, SHORT)), tmp_path / "run", "--reuse-server", server=carla_root.option)
    assert "accept with --expose-server" in refusal(*command, preexec_fn=host)
    doctor = tachograph("doctor", *carla_root.option, preexec_fn=host)
    assert (doctor.returncode, "--expose-server" in doctor.stdout) == (1, True)
    assert "accept with --expose-server" in refusal("conformance", *carla_root.option, preexec_fn=host)
    assert not carla_root.launches

    accepted = tachograph(*command, "--expose-server", preexec_fn=host)
    assert "Warning: with --expose-server, anyone" in accepted.stderr
    assert reasons(tmp_path / "run") == ["goal"]


def test_exposure_goes_only_with_servers_on_the_hosts_network():
    assert "--expose-server goes with --carla-root" in refusal("doctor", "--embedded", "--expose-server")


def test_a_confined_process_gets_the_socket_that_it_asked_for_and_no_other_kind():
    trial = """confine_or_exit()
libc = ctypes.CDLL(None, use_errno=True)
for flags in 0, socket.SOCK_NONBLOCK, socket.SOCK_CLOEXEC:
    fd = libc.socket(socket.AF_INET, socket.SOCK_STREAM | flags, 0)
    print(os.get_blocking(fd), os.get_inheritable(fd))
for call in (41, socket.AF_INET, socket.SOCK_RAW, 6), (41, socket.AF_INET, socket.SOCK_STREAM, 262), (425, 1, 0):
    print(libc.syscall(*call), errno.errorcode[ctypes.get_errno()])
"""
    said = subprocess.check_output(python_command("executor.processes.confinement", trial), text=True).splitlines()
    assert said[:3] == ["True True", "False True", "True False"]
    assert said[3:] == ["-1 EPROTONOSUPPORT", "-1 EPROTONOSUPPORT", "-1 ENOSYS"]  # raw, MPTCP, io_uring


if __name__ == "__main__":
    main(*sys.argv[1:])
