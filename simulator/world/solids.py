"""Lists the boxes that sensors see: actors, scenery, the housings of lights and the plates of signs."""

import math

import numpy as np

from simulator.world.actors import Body, Sensor
from simulator.world.catalogue import ActorKind
from simulator.world.episode import LoadedWorld
from simulator.world.geometry import Pose
from simulator.world.lights import GREEN, RED, YELLOW
from simulator.world.rays import Colour, Solid
from simulator.world.signals import LIGHT, STOP

_LAMP_RGB = {RED: (255, 30, 30), YELLOW: (255, 210, 0), GREEN: (30, 230, 60)}
_DARK_LAMP_RGB = (40, 40, 40)
_STOP_PLATE_RGB = (190, 0, 30)
_PLATE_RGB = (235, 235, 235)
_WALKER_RGB = (220, 90, 160)
_PROP_RGB = (240, 130, 30)
_ON_BOARD_M = 5.0
"""A sensor that is mounted closer to its parent does not see that parent."""
_LARGEST_BODY_M = 10
"""A body whose origin is up to this far beyond a sensor's reach may still extend into it."""


def seen_by(sensor: Sensor, episode: LoadedWorld, reach: float) -> list[Solid]:
    """Returns the solids within a sensor's reach.

    A box is a poor likeness of the vehicle that carries the sensor, so only a sensor that is far off sees that.
    """
    carrier = sensor.parent if math.hypot(*sensor.mount[:3]) < _ON_BOARD_M else None
    actors = (actor for actor in episode.actors.values() if isinstance(actor, Body) and actor is not carrier)
    farthest = reach + _LARGEST_BODY_M
    bodies = [body for body in (*actors, *episode.scenery) if math.dist(body.pose[:3], sensor.pose[:3]) < farthest]
    places = episode.town.signals.places
    near = np.flatnonzero(np.hypot(places[:, 0] - sensor.pose.x, places[:, 1] - sensor.pose.y) < reach)
    return [*map(_of_body, bodies), *(_of_signal(episode, index) for index in near.tolist())]


def level_boxes(episode: LoadedWorld) -> list[Solid]:
    """Returns every solid in the world."""
    bodies = [actor for actor in episode.actors.values() if isinstance(actor, Body)] + episode.scenery
    return [*map(_of_body, bodies), *(_of_signal(episode, index) for index in range(len(episode.signals)))]


def _of_body(body: Body) -> Solid:
    pose = Pose(*body.pose.to_world(body.centre), *body.pose[3:])
    return Solid(pose, body.extent, body.blueprint.tag, body.id, _paint(body), body.velocity)


def _paint(body: Body) -> Colour:
    """Returns a body's colour, which for a vehicle is its `color` attribute."""
    if body.blueprint.kind is not ActorKind.VEHICLE:
        return _WALKER_RGB if body.blueprint.kind is ActorKind.WALKER else _PROP_RGB
    red, green, blue = body.attributes.get("color", body.blueprint.attributes["color"].value).split(",")
    return int(red), int(green), int(blue)


def _of_signal(episode: LoadedWorld, index: int) -> Solid:
    """Returns a light's housing in the colour that it shows, or a sign's plate."""
    signal = episode.town.signals.all[index]
    actor = episode.signals[index]
    if signal.kind == LIGHT:
        colour = _LAMP_RGB.get(int(episode.lights.states[index]), _DARK_LAMP_RGB)
    else:
        colour = _STOP_PLATE_RGB if signal.kind == STOP else _PLATE_RGB
    return Solid(*signal.head, actor.blueprint.tag, actor.id, colour)
