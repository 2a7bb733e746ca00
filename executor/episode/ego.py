"""Puts the ego and its collision sensor into the world, and takes them out again."""

import contextlib

import carla

from executor.episode.session import Session
from recorder import InputError
from recorder.attempt import Plan
from recorder.episode_spec import Route
from scenarios.stage.models import EGO, Models

_SPAWN_CLEARANCE_M = 0.2
"""The ego is spawned this far above the plan's first point, as officially."""


def spawn_ego(
    session: Session, route: Route, plan: Plan, on_close: contextlib.ExitStack
) -> tuple[carla.Vehicle, carla.Sensor]:
    """Returns the ego and its collision sensor, one tick after they were spawned. `on_close` removes them."""
    world = session.world
    start = plan.points[0]
    (blueprint,) = Models(world, session.engine).matching(EGO)
    blueprint.set_attribute("role_name", "hero")
    location = carla.Location(*start.location) + carla.Location(z=_SPAWN_CLEARANCE_M)
    ego = world.try_spawn_actor(blueprint, carla.Transform(location, carla.Rotation(start.pitch, start.yaw)))
    if ego is None:
        raise InputError(f"route {route.id} in {route.town}: something stands where the ego starts")
    on_close.callback(session.clean_up, world.tick)
    on_close.callback(session.clean_up, ego.destroy)
    on_close.callback(session.clean_up, lambda: _destroy_sensors(world, ego))
    collisions = world.get_blueprint_library().find("sensor.other.collision")
    sensor = world.spawn_actor(collisions, carla.Transform(), attach_to=ego)
    on_close.callback(session.clean_up, sensor.destroy)
    on_close.callback(sensor.stop)
    world.tick()
    return ego, sensor


def _destroy_sensors(world: carla.World, ego: carla.Vehicle) -> None:
    """Destroys the sensors that a killed agent has left on the ego.

    On a large map they would turn dormant, and can crash the server.
    """
    world.tick()  # a client learns of another's actors only from a frame
    for sensor in world.get_actors().filter("sensor.*"):
        if sensor.parent is not None and sensor.parent.id == ego.id:
            sensor.destroy()
