"""Run as a program, this is the client. The test starts it in a network of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys

import carla
import pytest

from executor.episode.traffic_manager import start_traffic_manager
from tests.support.clients import client_of
from tests.support.commands import embedded_server
from tests.support.driving import spawn
from tests.support.hosts import on_loopback_only

PORT = 8000


def is_reached_from_another_host():
    """That host is a second namespace, joined to ours by a virtual cable."""
    knock = f"ip addr add 10.9.0.2/24 dev far; ip link set far up; timeout 2 bash -c 'exec 3<>/dev/tcp/10.9.0.1/{PORT}'"
    command = ["unshare", "--net", "bash", "-c", f"echo; read; {knock}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        cable = f"link add near type veth peer name far netns {other.pid}\n"
        cable += "addr add 10.9.0.1/24 dev near\nlink set near up\n"
        subprocess.run(["ip", "-batch", "-"], input=cable, text=True, check=True)
        other.communicate(b"\n")
    subprocess.run(["ip", "link", "delete", "near"], capture_output=True)
    return other.returncode == 0


def main():
    with socket.create_server(("", PORT)):
        seen = {"plain listener reached": is_reached_from_another_host()}
    with embedded_server() as server:
        client = client_of(server.port)
        world = client.get_world()
        world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
        manager = start_traffic_manager(client, seed=0, port=PORT)
        client.get_trafficmanager(PORT).set_hybrid_physics_mode(False)
        cars = [spawn(world, "vehicle.dodge.charger_2020", x, 5.25) for x in (40, 60, 80)]
        for car in cars:
            car.set_autopilot(True, PORT)
        fastest = 0
        for _ in range(2000):
            with manager.watching():
                world.tick()
            fastest = max(fastest, *(actor.get_velocity().length() for actor in world.get_snapshot()))
        seen |= {"fastest": fastest, "manager reached": is_reached_from_another_host()}
        socket.create_connection(("127.0.0.1", PORT), 5).close()
        manager.shut_down()
    print(json.dumps(seen), flush=True)
    os._exit(0)


@pytest.mark.skipif(not shutil.which("ip"), reason="needs iproute2")
def test_it_drives_without_a_deadlock_and_takes_orders_only_from_this_host():
    seen = json.loads(on_loopback_only(sys.executable, "-m", __name__).splitlines()[-1])
    assert seen["fastest"] > 5
    assert (seen["plain listener reached"], seen["manager reached"]) == (True, False)


if __name__ == "__main__":
    main()
