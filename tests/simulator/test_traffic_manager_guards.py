"""Tests what guards the real client's Traffic Manager. Each client is a program in a network of its own."""

import contextlib
import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait

import carla
import psutil
import pytest

from executor.episode import traffic_manager, traffic_watchdog
from executor.processes.confinement import install
from executor.processes.loopback import JUMP_IF_EQUAL, LOAD_WORD, RETURN, Program
from tests.support import knocking
from tests.support.clients import client_of
from tests.support.commands import embedded_server, wait_until
from tests.support.disturbing import build_library, switch
from tests.support.hosts import OUR_ADDRESSES, another_host, on_loopback_only

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("ip"), reason="needs iproute2")]

PORT = 8000
NO_SECCOMP = Program(
    (LOAD_WORD, 0, 0, 0),
    (JUMP_IF_EQUAL, 0, 1, 317),
    (RETURN, 0, 0, 0x00050000 | errno.EINVAL),
    (RETURN, 0, 0, 0x7FFF0000),
)
"""This filter fails seccomp(2), as an old kernel does when it is asked for notifications."""


@pytest.fixture(scope="module")
def outcome_of(tmp_path_factory):
    """Returns a function that runs one of the programs below, and returns what that has returned."""
    library = build_library(tmp_path_factory.mktemp("library"))

    def run(program):
        output = on_loopback_only("env", f"LD_PRELOAD={library}", sys.executable, "-m", __name__, program.__name__)
        return json.loads(output.splitlines()[-1])

    return run


@contextlib.contextmanager
def connected():
    with embedded_server() as server:
        client = client_of(server.port)
        client.get_world().apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
        yield server.process, client


@contextlib.contextmanager
def starting(client):
    """Keeps a manager in the middle of its start for the length of the block, with its port already listening."""
    switch("hold_listen").value = 1
    with ThreadPoolExecutor() as pool:
        started = pool.submit(traffic_manager.start_traffic_manager, client, 0, PORT)
        try:
            wait_until(lambda: switch("is_holding").value)
            yield
        finally:
            switch("hold_listen").value = 0
        started.result().shut_down()


def answers(host, there=()):
    printed = subprocess.check_output([*there, sys.executable, knocking.__file__, "knock", "1", f"tcp {host} {PORT}"])
    return json.loads(printed) == [True]


def knock_during_the_start():
    with connected() as (_, client), another_host() as there:
        with socket.create_server(("", PORT)):
            seen = {"plain listener": answers(OUR_ADDRESSES[0], there)}
        with starting(client):
            return seen | {"other host": answers(OUR_ADDRESSES[0], there), "this host": answers("127.0.0.1")}


def test_the_port_is_closed_to_other_hosts_while_the_manager_starts(outcome_of):
    assert outcome_of(knock_during_the_start) == {"plain listener": True, "other host": False, "this host": True}


def knock_during_the_start_on_an_old_kernel():
    install(NO_SECCOMP)
    with connected() as (_, client), another_host() as there, starting(client):
        wait_until(lambda: not answers(OUR_ADDRESSES[0], there), seconds=20)
        return answers("127.0.0.1")


def test_without_seccomp_notifications_the_port_is_closed_before_the_start_is_over(outcome_of):
    assert outcome_of(knock_during_the_start_on_an_old_kernel) is True


def connect_before_the_port_is_closed():
    caller = f"exec 3<>/dev/tcp/{OUR_ADDRESSES[0]}/{PORT}; cat <&3"
    with another_host() as there, socket.create_server(("", PORT)) as listener:
        with subprocess.Popen([*there, "timeout", "20", "bash", "-c", caller]) as stranger:
            foreign, _ = listener.accept()
            neighbour = socket.create_connection(("127.0.0.1", PORT))
            local, _ = listener.accept()
            traffic_manager.restrict_port(PORT)
        neighbour.send(b"order")
        return {
            "stranger's status": stranger.returncode,
            "foreign": foreign.recv(9).decode(),
            "local": local.recv(9).decode(),
        }


def test_another_hosts_earlier_connection_is_cut(outcome_of):
    assert outcome_of(connect_before_the_port_is_closed) == {"stranger's status": 0, "foreign": "", "local": "order"}


@pytest.mark.parametrize("successor", [None, lambda: socket.create_server(("127.0.0.1", 0)), tempfile.TemporaryFile])
def test_a_descriptor_that_is_closed_or_reused_once_listed_is_left_alone(monkeypatch, successor):
    """The thread that makes the manager's socket closes its own descriptor of it while the port is looked for."""
    restricted = []
    monkeypatch.setattr(traffic_manager, "admit_only_loopback", lambda each: restricted.append(each.getsockname()[1]))
    made = socket.create_server(("127.0.0.1", 0))
    port = made.getsockname()[1]
    listed = psutil.Process().net_connections("tcp")
    with made, made.dup(), monkeypatch.context() as stale:
        stale.setattr(psutil.Process, "net_connections", lambda *_: listed)
        if successor:
            with successor() as other:
                os.dup2(other.fileno(), made.fileno())
        else:
            made.close()
        assert not traffic_manager.restrict_port(port)
        stale.undo()
        assert traffic_manager.restrict_port(port)
    assert restricted == [port]


def ask_the_watchdog():
    """Returns the verdict in each state that resembles a hang. The only one that is a hang comes last."""
    # With its own thread gone, the watchdog cannot cure the hang before it has been asked about it.
    traffic_watchdog.Watchdog._keep_watch = lambda _: None
    seen = {}
    with connected() as (server, client), ThreadPoolExecutor() as pool:
        world = client.get_world()
        manager = traffic_manager.start_traffic_manager(client, 0, PORT)
        watchdog = manager.watchdog

        def tick():
            with manager.watching():
                return world.tick()

        def begin_tick():
            frame = world.get_snapshot().frame
            ticking = pool.submit(tick)
            wait_until(lambda: world.get_snapshot().frame > frame)
            return ticking

        def stands_still():
            standstill = watchdog._standstill()
            return standstill is not None and watchdog._lasts(standstill)

        tick()
        seen["between ticks"] = watchdog.is_stuck()

        switch("hold_step").value = 1
        ticking = begin_tick()
        while not switch("is_holding").value:
            if wait([ticking], timeout=0.01).done:  # The manager had not fallen asleep yet, so it was not held.
                ticking = begin_tick()
        seen["slow manager"] = watchdog.is_stuck()

        server.send_signal(signal.SIGSTOP)
        wait_until(lambda: psutil.Process(server.pid).status() == psutil.STATUS_STOPPED)
        switch("hold_step").value = 0
        wait_until(stands_still)
        verdict = pool.submit(watchdog.is_stuck)
        wait([verdict], timeout=4 * traffic_watchdog.PATIENCE_S)  # A wrong verdict would have come by then.
        server.send_signal(signal.SIGCONT)
        seen["server frozen during the manager's step"] = verdict.result()
        ticking.result()

        os.environ |= {"LOSE_NUMBERS": ",0,", "LOSE_SIGNAL": "end"}
        ticking = begin_tick()
        while not watchdog.is_stuck():
            if ticking.done():
                ticking = begin_tick()
        seen["lost signal"] = not ticking.done()
        watchdog.wake()
        ticking.result()
        manager.shut_down()
    return seen


def test_the_watchdog_tells_a_stuck_manager_from_one_that_rests_works_or_waits_for_the_server(outcome_of):
    assert outcome_of(ask_the_watchdog) == {
        "between ticks": False,
        "slow manager": False,
        "server frozen during the manager's step": False,
        "lost signal": True,
    }


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()), flush=True)
    os._exit(0)
