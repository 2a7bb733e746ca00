import gzip
import socket

import carla
import msgpack
import pytest

from simulator.errors import Refusal
from simulator.maps import BUNDLED_TOWN, MapLibrary
from tests.support.clients import client_of
from tests.support.commands import embedded_server, refusal
from tests.support.driving import hold_still, spawn

TOWN = MapLibrary().find(BUNDLED_TOWN).read_bytes()


def test_the_server_speaks_the_installed_clients_version(client):
    assert client.get_server_version() == client.get_client_version()


def test_it_ticks_by_itself_only_in_asynchronous_mode(world):
    frame = world.tick()
    with pytest.raises(RuntimeError):
        world.wait_for_tick(0.3)
    world.apply_settings(carla.WorldSettings())
    assert world.wait_for_tick(10).frame > frame


def test_what_it_cannot_do_is_an_error(client, world):
    car = spawn(world, "vehicle.audi.tt", 40, 5.25)
    with pytest.raises(RuntimeError, match="get_environment_objects"):
        world.get_environment_objects()
    (response,) = client.apply_batch_sync([carla.command.ApplyTorque(car.id, carla.Vector3D())])
    assert "no batch command" in response.error
    assert not world.get_blueprint_library().filter("sensor.camera.optical_flow")


def test_a_batch_spawns_controls_and_destroys(client, world):
    blueprint = world.get_blueprint_library().find("vehicle.audi.tt")
    in_gear = carla.VehicleControl(throttle=1, manual_gear_shift=True, gear=1)
    go = carla.command.ApplyVehicleControl(carla.command.FutureActor, in_gear)
    command = carla.command.SpawnActor(blueprint, carla.Transform(carla.Location(40, 5.25))).then(go)
    first, second = client.apply_batch_sync([command, command], True)
    assert world.get_actor(first.actor_id).get_velocity().x > 0
    assert "collision at spawn position" in second.error
    client.apply_batch_sync([carla.command.DestroyActor(first.actor_id)], True)
    assert not world.get_actors().filter("vehicle.*")


def test_nan_does_not_get_into_the_world(world):
    car = spawn(world, "vehicle.audi.tt", 40, 5.25)
    car.apply_control(carla.VehicleControl(throttle=1, steer=float("nan")))
    world.tick()
    assert car.get_location().x == 40


def test_actor_ids_are_not_reused_after_a_load(client, world):
    before = spawn(world, "vehicle.audi.tt", 40, 5.25).id
    world = client.reload_world(False)
    world.tick()
    assert min(actor.id for actor in world.get_actors()) > before


def test_no_state_goes_out_with_the_answer_to_a_load(world, port):
    """It would crash client 0.9.16, which is then replacing its episode."""
    frame = world.tick()
    with socket.create_connection(("127.0.0.1", port), 10) as connection:
        connection.sendall(msgpack.packb([0, 1, "load_new_episode", [[False], "Tachoville", False, 0]]))
        assert msgpack.unpackb(connection.recv(100)) == [1, 1, None, [[False]]]
    assert world.tick() == frame + 1


def test_bad_bytes_close_that_connection_alone(client, port):
    for offset, garbage in (0, b"\xc1"), (0, msgpack.packb([0, 1])), (1, b"too long"):
        with socket.create_connection(("127.0.0.1", port + offset), 10) as connection:
            connection.sendall(garbage)
            assert connection.recv(1) == b""
    assert client.get_server_version()


def test_maps_are_found_in_an_installation_and_under_both_names(tmp_path):
    folder = tmp_path / "CarlaUE4/Content/Carla/Maps"
    for name, data in ("OpenDrive/Town10HD_Opt.xodr", TOWN), ("Big/OpenDrive/Big.xodr.gz", gzip.compress(TOWN)):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(data)
    (folder / "Torn.xodr").write_bytes(TOWN[:1000])
    with embedded_server("--maps", tmp_path) as server:
        client = client_of(server.port)
        hold_still(client)
        for name in "Town10HD", "Town10HD_Opt", "Big":
            assert client.load_world(name, reset_settings=False).get_map().name == f"Carla/Maps/{name}"
        with pytest.raises(RuntimeError, match=r"Torn\.xodr: not well-formed"):
            client.load_world("Torn")
        assert client.get_world().get_map().get_spawn_points()


def test_a_map_name_cannot_reach_outside_the_folder(tmp_path):
    (tmp_path / "maps").mkdir()
    for name in "maps/Inside.xodr", "Outside.xodr":
        (tmp_path / name).write_bytes(TOWN)
    with pytest.raises(Refusal, match="map not found"):
        MapLibrary(tmp_path / "maps").find("../Outside")


def test_a_taken_port_or_an_unknown_dialect_gets_one_line(port):
    assert f"cannot listen on 127.0.0.1, ports {port}" in refusal("serve", "--port", port)
    assert "speaks 0.9.15, 0.9.16, 0.10.0" in refusal("serve", "--port", 0, "--carla-version", "0.9.5")
