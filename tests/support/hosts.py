"""A CARLA installation whose script starts the embedded server, and stand-ins for a GPU host's programs."""

import contextlib
import errno
import os
import shlex
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path

import pytest

from executor.processes.confinement import install
from executor.processes.loopback import JUMP_IF_EQUAL, LOAD_WORD, RETURN, Program

TAKE_PORT = "port taken"
_PROJECT = Path(__file__).parents[2]

# As the real one, it starts the server as its child. The test tells it over a socket how to fail.
_SCRIPT = """#!/bin/bash
exec 3<>/dev/tcp/127.0.0.1/{port}
echo "$*" >&3
read -r options <&3
exec 3>&-
env > environment
echo "4.26.2-0+++UE4+Release-4.26"
{python} -m tachograph serve $options
"""


class Installation:
    def __init__(self, root, port, script):
        self.root, self.option = root, ("--carla-root", root)
        self.faults = deque()
        """For the next launches: None, a value for `serve --fail`, or TAKE_PORT."""
        self.launches = []
        """The flags of each."""
        self.strangers = []
        root.mkdir()
        (root / script).write_text(_SCRIPT.format(port=port, python=shlex.quote(sys.executable)))

    def environment(self):
        """Of the last launch."""
        return dict(line.partition("=")[::2] for line in (self.root / "environment").read_text().splitlines())

    def launch(self, flags):
        self.launches.append(flags)
        port = next(int(flag.partition("=")[2]) for flag in flags if flag.startswith("-carla-rpc-port="))
        fault = self.faults.popleft() if self.faults else None
        if fault == TAKE_PORT:
            self.strangers.append(socket.create_server(("127.0.0.1", port)))
        return f"--port={port}" + (f" --fail={fault}" if fault not in (None, TAKE_PORT) else "")


@contextlib.contextmanager
def installation(root, script="CarlaUE4.sh"):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            if flags := self.rfile.readline().decode().split():
                self.wfile.write(f"{made.launch(flags)}\n".encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as listener:
        made = Installation(root, listener.server_address[1], script)
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        try:
            yield made
        finally:
            listener.shutdown()
            for stranger in made.strangers:
                stranger.close()


def with_programs(folder, **scripts):
    """An environment whose PATH has these shell scripts first. An underscore in a name stands for a hyphen."""
    folder.mkdir(exist_ok=True)
    for name, text in scripts.items():
        (path := folder / name.replace("_", "-")).write_text(f"#!/bin/bash\n{text}\n")
        path.chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    return environment | {"PATH": f"{folder}:{os.environ['PATH']}"}


TWO_GPUS = {
    "nvidia_smi": r'[ "$1" = --query ] && echo "<nvidia_smi_log/>" || printf "0, GPU-aaaa\n1, GPU-bbbb\n"',
    "vulkaninfo": r'[ -z "$DISPLAY" ] && printf "GPU%s:\n\tdeviceUUID = %s\n" 0 bbbb 1 5oft 2 aaaa',
}
"""Vulkan has them the other way round, with a software adapter between. It fails on a display that is not there."""


def gpu_report(*cards):
    """A script for `nvidia-smi` with the two GPUs. Each card is the MiB that processes hold on it, by their ids."""

    def card(uuid, held):
        process = "<process_info><pid>{}</pid><used_memory>{} MiB</used_memory></process_info>"
        processes = "".join(process.format(*each) for each in held.items())
        used = sum(held.values())
        total = f"<fb_memory_usage><used>{used} MiB</used><free>{24000 - used} MiB</free></fb_memory_usage>"
        return f"<gpu><uuid>{uuid}</uuid>{total}<processes>{processes}</processes></gpu>"

    listed = "".join(map(card, ("GPU-aaaa", "GPU-bbbb"), cards))
    return TWO_GPUS["nvidia_smi"].replace("<nvidia_smi_log/>", f"<log>{listed}</log>")


def docker(root, calls, offers="--runtime=nvidia", pid=0):
    """Notes its calls, and runs a container's command in that folder, which also stands for the container's /tmp.

    It gives GPUs only through the option that it `offers`, and says that the container's first process is `pid`.
    """
    runtimes = '{"nvidia": {}}' if offers == "--runtime=nvidia" else '{"runc": {}}'
    return f"""echo "$*" >> {shlex.quote(str(calls))}
case $1 in
  info) echo '{runtimes}';;
  image) [ "$4" = carla:test ];;
  inspect) echo {pid};;
  run) [[ "$*" = *" {offers}"* ]] || exit 125
    while [ "$1" != -- ]; do shift; done; shift 2; cd {shlex.quote(str(root))} && exec "${{@/#\\/tmp/$PWD}}";;
esac"""


needs_apptainer = pytest.mark.skipif(not shutil.which("apptainer"), reason="needs apptainer")


def apptainer_image(folder, script):
    """Builds a SIF file with that `CarlaUE4.sh`, and returns it with an environment in which to run it.

    The image borrows this host's programs, our code and that folder.
    """
    unshared("--user")
    root, image = folder / "root", folder / "carla.sif"
    (root / "home/carla").mkdir(parents=True)
    (root / "home/carla/CarlaUE4.sh").write_text(f"export PYTHONPATH={shlex.quote(str(_PROJECT))}\n{script}")
    for name in "bin", "lib", "lib64":
        (root / name).symlink_to(f"usr/{name}")
    subprocess.run(["apptainer", "--quiet", "build", image, root], check=True)
    borrowed = "/usr", sys.prefix, sys.base_prefix, _PROJECT, folder
    return image, os.environ | {"APPTAINER_BIND": ",".join(dict.fromkeys(map(str, borrowed)))}


def unshared(kind):
    """The start of a command that runs in a namespace of its own. The test is skipped where it cannot."""
    start = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), kind]
    if subprocess.run([*start, "true"], capture_output=True).returncode:
        pytest.skip(f"unshare {kind} is not permitted")
    return start


def on_loopback_only(*command, timeout=600):
    """For whatever listens on every interface, as a Traffic Manager does. Returns the output."""
    wrapped = [*unshared("--net"), "bash", "-c", 'ip link set lo up && exec "$@"', "bash", *map(str, command)]
    result = subprocess.run(wrapped, capture_output=True, text=True, timeout=timeout)
    assert result.returncode == 0, result.stderr
    return result.stdout


OUR_ADDRESSES = ("10.9.0.1", "fd09::1")
"""As `another_host` sees us."""


@contextlib.contextmanager
def another_host():
    """Under `on_loopback_only`: the start of a command that runs in a second namespace, cabled to ours."""
    assert not subprocess.check_output(["ip", "route"]), "this is not a network of the test's own"
    command = ["unshare", "--net", "bash", "-c", "echo; read"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        there = ["nsenter", f"--net=/proc/{other.pid}/ns/net"]
        subprocess.run(f"ip link add near type veth peer name far netns {other.pid}".split(), check=True)
        for start, end, number in ([], "near", 1), (there, "far", 2):
            setup = f"addr add 10.9.0.{number}/24 dev {end}\naddr add fd09::{number}/64 dev {end} nodad\n"
            subprocess.run([*start, "ip", "-batch", "-"], input=f"{setup}link set {end} up\n", text=True, check=True)
        yield there


_NUMBER = 0
_FIRST_ARGUMENT = 16
_SECOND_ARGUMENT = 24
_FLOCK = 73
_PTRACE = 101
_UNSHARE = 272
_PROCESS_VM_READV = 310
_SECCOMP = 317
_PIDFD_GETFD = 438
_IOCTL_ADD_FD = 0x40182103
_NEW_LISTENER = 8
_NEW_NETWORK = 0x40000000
_JUMP_IF_ANY_BIT = 0x45


def _forbidding(field, values, error):
    """Returns a `preexec_fn` after which those system calls fail. With the error 0, they succeed and do nothing."""
    fail, allow = (RETURN, 0, 0, 0x50000 | error), (RETURN, 0, 0, 0x7FFF0000)
    tests = (each for value in values for each in ((JUMP_IF_EQUAL, 0, 1, value), fail))
    program = Program((LOAD_WORD, 0, 0, field), *tests, allow)
    return lambda: install(program)


def _refusing_flag(call, argument, flag, error):
    """Returns a `preexec_fn` after which a system call fails if that argument has the flag."""
    program = Program(
        (LOAD_WORD, 0, 0, _NUMBER),
        (JUMP_IF_EQUAL, 0, 3, call),
        (LOAD_WORD, 0, 0, argument),
        (_JUMP_IF_ANY_BIT, 0, 1, flag),
        (RETURN, 0, 0, 0x50000 | error),
        (RETURN, 0, 0, 0x7FFF0000),
    )
    return lambda: install(program)


KERNELS = {
    "Linux 4.18": _refusing_flag(_SECCOMP, _SECOND_ARGUMENT, _NEW_LISTENER, errno.EINVAL),
    "Linux 5.4": _forbidding(_SECOND_ARGUMENT, [_IOCTL_ADD_FD], errno.EINVAL),
    "WSL2": _refusing_flag(_SECCOMP, _SECOND_ARGUMENT, _NEW_LISTENER, errno.EBUSY),
}
"""Each `preexec_fn` makes this kernel refuse our seccomp filter as that one does."""


def old_kernel_without_namespaces():
    """This `preexec_fn` models Linux 4.18 with `user.max_net_namespaces = 0`."""
    KERNELS["Linux 4.18"]()
    _refusing_flag(_UNSHARE, _FIRST_ARGUMENT, _NEW_NETWORK, errno.ENOSPC)()


strict_container = _forbidding(_NUMBER, [_PTRACE, _UNSHARE, _PROCESS_VM_READV, _PIDFD_GETFD], errno.EPERM)
without_any_isolation = _forbidding(_NUMBER, [_SECCOMP, _UNSHARE], errno.EPERM)
with_local_locks = _forbidding(_NUMBER, [_FLOCK], 0)
"""Every `flock` is granted, as it is on GPFS while only another node holds the lock."""

AS_ORDINARY_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
"""The start of a command that runs as user 1000 without capabilities, and can still use our files."""


def on_node(name):
    """Returns the start of a command that runs under that host name."""
    return [*unshared("--uts"), "bash", "-c", 'hostname "$0" && exec "$@"', name]
