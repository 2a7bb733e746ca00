"""What an agent may do to the world."""

import json
import subprocess
import sys

import pytest

from tests.agents.test_host import IMPORT_HOST, PYTHON
from tests.support.agents import before
from tests.support.commands import succeeds, tachograph
from tests.support.runs import ends

# Makes each call under the guard, in the agent's interpreter, and prints what came of it.
TRY_CALLS = """
import os
import carla
from carla import command
from _tachograph_executor.agents.host.pending_error import PendingError
from _tachograph_executor.agents.host.world_guard import ForbiddenCall, WorldGuard

client = carla.Client("127.0.0.1", int(sys.argv[1]))
world = client.get_world()
world.apply_settings(carla.WorldSettings(synchronous_mode=True, fixed_delta_seconds=0.05))
world.tick()
library, push, anywhere = world.get_blueprint_library(), carla.Vector3D(9), carla.Transform()
car_type, imu_type = library.filter("vehicle.lincoln.*")[0], library.find("sensor.other.imu")
def at(x): return carla.Transform(carla.Location(x, 5.25, 1))
ego, car = world.spawn_actor(car_type, at(40)), world.spawn_actor(car_type, at(60))
walker = world.spawn_actor(library.filter("walker.pedestrian.*")[0], at(80))
collisions = world.spawn_actor(library.find("sensor.other.collision"), anywhere, attach_to=ego)
world.tick()
light = world.get_actors().filter("traffic.traffic_light")[0]

pending = PendingError()
guard = WorldGuard(world, ego.id, False, pending)
guard.install()
outcomes = {}
for call in json.loads(sys.argv[2]):
    pending.__init__()
    guard.interventions.clear()
    exec(call)
    try:
        with pending.guarding():
            outcomes[call] = guard.interventions[:]
    except ForbiddenCall as error:
        outcomes[call] = str(error)
world.tick()
places = [round(actor.get_location().x) for actor in (ego, car, walker) if world.get_snapshot().has_actor(actor.id)]
print(json.dumps([outcomes, places]), flush=True)
os._exit(0)
"""
FORBIDDEN = {
    "ego.set_transform(at(100))": "teleported the ego",
    "car.set_location(location=at(100).location)": "teleported another vehicle",
    "ego.set_target_velocity(push)": "forced the velocity of the ego",
    "ego.enable_constant_velocity(push)": "forced the velocity of the ego",
    "ego.add_impulse(push)": "pushed the ego",
    "ego.set_collisions(False)": "switched the collisions of the ego",
    "car.set_collisions(True)": "switched the collisions of another vehicle",
    "ego.set_simulate_physics(enabled=False)": "switched the physics of the ego",
    "ego.set_enable_gravity(0)": "switched the gravity of the ego",
    "ego.set_autopilot()": "switched the autopilot of the ego",
    "ego.apply_physics_control(ego.get_physics_control())": "changed the physics of the ego",
    "car.apply_control(carla.VehicleControl(brake=1))": "took control of another vehicle",
    "walker.apply_control(carla.WalkerControl())": "took control of a pedestrian",
    "car.destroy()": "destroyed another vehicle",
    "walker.destroy()": "destroyed a pedestrian",
    "collisions.destroy()": "destroyed the collision sensor",
    "light.set_state(carla.TrafficLightState.Green)": "set a traffic light",
    "light.set_red_time(0)": "set a traffic light",
    "world.freeze_all_traffic_lights(True)": "set the traffic lights",
    "world.unload_map_layer(carla.MapLayer.All)": "changed the scenery",
    "client.reload_world()": "loaded a town",
    "world.try_spawn_actor(car_type, at(120))": "spawned another vehicle",
    "client.apply_batch([command.SpawnActor(car_type, at(140))])": "spawned another vehicle",
    "client.apply_batch(command.DestroyActor(each) for each in [car])": "destroyed another vehicle",
    "client.apply_batch_sync([command.ApplyTransform(ego.id, at(100))], False)": "teleported the ego",
    "client.apply_batch_sync(commands=[command.SetSimulatePhysics(ego, False)])": "switched the physics of the ego",
}
MARKED = {
    "world.set_weather(carla.WeatherParameters.ClearNoon)": ["changed the weather"],
    "car.set_light_state(carla.VehicleLightState.NONE)": ["set the lamps of another vehicle"],
}
FREE = (
    "own = world.spawn_actor(imu_type, anywhere, attach_to=ego); world.tick()",
    "own.set_transform(at(1)); assert own.destroy()",
    "(own,) = client.apply_batch_sync([command.SpawnActor(imu_type, anywhere)]); assert own.actor_id",
    "assert not client.apply_batch_sync([command.DestroyActor(own.actor_id)])[0].has_error()",
    "assert world.try_spawn_actor(car_type, car.get_transform()) is None",
    "world.get_spectator().set_transform(at(0))",
    "ego.apply_control(carla.VehicleControl(brake=1)); ego.set_light_state(carla.VehicleLightState.Brake)",
    "ego.set_simulate_physics(); ego.set_collisions(True); ego.disable_constant_velocity()",
    "client.apply_batch([command.SetEnableGravity(ego, True)])",
    "world.debug.draw_point(carla.Location())",
)

# No vehicle of the embedded server lacks a size. In this one, all but the ego's make have no width.
SERVE_SIZELESS_CARS = """
import dataclasses
from simulator.world.editions import UE4, UE5
for blueprints in UE4.blueprints, UE5.blueprints:
    for name, blueprint in blueprints.items():
        if name.startswith("vehicle.") and "lincoln" not in name:
            blueprints[name] = dataclasses.replace(blueprint, extent=(blueprint.extent[0], 0.0, blueprint.extent[2]))
from tachograph.cli import cli
cli(["serve", "--port", "0"])
"""
REMOVE_SIZELESS_CARS = """
for car in CarlaDataProvider.get_world().get_actors().filter("vehicle.*"):
    if tick == 3 and car.bounding_box.extent.y < 0.001:
        assert car.destroy()
"""


@pytest.fixture
def port():
    """Each test has a server of its own, since it leaves actors behind."""
    with subprocess.Popen([sys.executable, "-c", SERVE_SIZELESS_CARS], stderr=subprocess.PIPE, text=True) as server:
        yield int(server.stderr.readline().rpartition(":")[2])
        server.terminate()


def test_each_call_is_refused_marked_or_free_and_a_refused_one_has_no_effect(port):
    expected = FORBIDDEN | MARKED | {call: [] for call in FREE}
    output = subprocess.check_output([PYTHON, "-c", IMPORT_HOST + TRY_CALLS, str(port), json.dumps(list(expected))])
    assert json.loads(output) == [expected, [40, 60, 80]]


def test_removing_vehicles_without_a_size_passes_and_is_recorded(tmp_path, drive):
    succeeds(*drive("--tick-cap", 20, added=before("run_step", REMOVE_SIZELESS_CARS)))
    (end,) = ends(tmp_path / "run")
    assert (end.reason, end.interventions) == ("tick_cap", ("removed vehicles that have no size",))


def test_a_refusal_names_the_line_and_outranks_the_crash_that_follows_from_it(tmp_path, drive):
    succeeds(*drive(added=before("run_step", "if tick == 3: assert self.hero_actor.destroy()")))
    (end,) = ends(tmp_path / "run")
    file, line = end.place.split(", line ")
    assert (end.reason, end.cause, end.interventions) == ("agent_crashed", "the agent destroyed the ego", ())
    assert "destroy()" in (tmp_path / file).read_text().splitlines()[int(line) - 1]


@pytest.mark.parametrize(
    ("track", "reason", "interventions"),
    [("SENSORS", "agent_setup_failed", ()), ("DATA", "tick_cap", ("switched the collisions of the ego",))],
)
def test_only_an_agent_that_collects_data_may_change_anything(tmp_path, drive, track, reason, interventions):
    added = before("sensors", "self.hero_actor.set_collisions(False)")
    tachograph(*drive("--tick-cap", 5, "--track", track, added=added))
    (end,) = ends(tmp_path / "run")
    assert (end.reason, end.interventions) == (reason, interventions)
