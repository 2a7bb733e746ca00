"""Run as a program, this drives a route and knocks at its server. The test starts it in a network of its own."""

import errno
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from executor.processes.child import python_command
from executor.processes.confinement import install
from executor.processes.loopback import JUMP_IF_EQUAL, LOAD_WORD, RETURN, Program
from tests.support import knocking
from tests.support.commands import TACHOGRAPH, Marked, refusal, tachograph, wait_until
from tests.support.hosts import OUR_ADDRESSES, another_host, apptainer_image, needs_apptainer, on_loopback_only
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
NUMBER, SECOND_ARGUMENT = 0, 24
IOCTL_ADD_FD, PTRACE, UNSHARE, PROCESS_VM_READV, SECCOMP, PIDFD_GETFD = 0x40182103, 101, 272, 310, 317, 438


def forbidding(field, values, error):
    """A `preexec_fn` after which those system calls fail, as in a container or on an older kernel."""
    fail, allow = (RETURN, 0, 0, 0x50000 | error), (RETURN, 0, 0, 0x7FFF0000)
    tests = (each for value in values for each in ((JUMP_IF_EQUAL, 0, 1, value), fail))
    program = Program((LOAD_WORD, 0, 0, field), *tests, allow)
    return lambda: install(program)


def main(folder, user, *options):
    folder = Path(folder)
    seen = {"here": {}, "there": {}}

    def knock(name, port, kinds=tuple(knocking.KINDS), families=2):
        for where, start, hosts in ("here", [], ("127.0.0.1", "::1")), ("there", there, OUR_ADDRESSES):
            doors = [f"{kind} {host} {port}" for kind in kinds for host in hosts[:families]]
            patience_s = "30" if options or where == "here" else "1.5"
            answers = json.loads(subprocess.check_output([*start, *KNOCKING, "knock", patience_s, *doors]))
            seen[where] |= {f"{name}: {door}": answer for door, answer in zip(doors, answers, strict=True)}

    with another_host() as there:
        if user == "apptainer":
            image, env = apptainer_image(folder, f"cd {shlex.quote(str(folder))}\n{SCRIPT}")
            server, container = ("--image", image), None
        else:
            (folder / "CarlaUE4.sh").write_text(SCRIPT)
            server, env = ("--carla-root", folder), None
            container = forbidding(NUMBER, (PTRACE, UNSHARE, PROCESS_VM_READV, PIDFD_GETFD), errno.EPERM)
        routes, out = route_file(folder, (1, LONG)), folder / "run"
        command = run(routes, out, "--reuse-server", *options, server=server)
        start = WITHOUT_CAPABILITIES if user == "ordinary" else []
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
        ("ordinary", ["--expose-server"]),
        pytest.param("apptainer", [], marks=needs_apptainer),
    ],
)
def test_another_host_reaches_a_server_only_if_it_is_exposed(tmp_path, user, options):
    seen = json.loads(on_loopback_only(sys.executable, "-m", __name__, tmp_path, user, *options).splitlines()[-1])
    assert len(seen["there"]) == 10
    assert seen["there"] == dict.fromkeys(seen["there"], bool(options))
    assert seen["here"] == dict.fromkeys(seen["here"], True)
    assert seen["worker's filters"] == 0  # so the agent, which it starts, keeps its network


@pytest.mark.parametrize(
    "host",
    [forbidding(NUMBER, [SECCOMP], errno.EPERM), forbidding(SECOND_ARGUMENT, [IOCTL_ADD_FD], errno.EINVAL)],
    ids=["seccomp forbidden", "Linux 5.4"],
)
def test_a_host_that_cannot_confine_starts_no_server_until_the_exposure_is_accepted(tmp_path, carla_root, host):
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
