"""In these scenarios, a walker or a cyclist crosses in front of the ego."""

from typing import Annotated

import carla
from pydantic import Field

from scenarios.script.play import LIT, SIDEWALK_LIFT_M, Play
from scenarios.script.types import Blueprint, Direction, Metres, ScenarioType, Script, Skip
from scenarios.stage.lanes import Side, Spot, turn_between
from scenarios.stage.models import ANY_CAR, WALKER, Model
from scenarios.traffic.vehicles import ROLE as BACKGROUND

CYCLIST = Model("vehicle.diamondback.century")
VENDING_MACHINE = Model("static.prop.vendingmachine")

Angle = Annotated[float, Field(ge=-90, le=90)]
"""A crossing angle is in degrees. A positive one turns the walker towards the approaching ego."""

_END_M = 40.0
"""A scenario ends when the ego has driven this far after the crossing."""
_PARKING_LIFT_M = 0.5
"""A parked car is spawned this much higher, since it stands on the kerb where there is no parking lane."""
_ONCOMING_DEG = 120
"""A car whose heading differs from the route's by more is oncoming."""
_REMOVE_WITHIN_M = 20
"""An oncoming car this close to the crossing is removed when the crossing begins."""
_HALT_WITHIN_M = 30
"""An oncoming car this close to the crossing is brought to a halt when the crossing begins."""


def dynamic_object_crossing(
    play: Play,
    distance: Metres = 12,
    direction: Direction = Side.RIGHT,
    crossing_angle: Angle = 0,
    blocker_model: Blueprint = VENDING_MACHINE,
    walker: Blueprint = WALKER,
) -> Script:
    """A walker steps out from behind an object at the kerb as the ego comes near."""
    play.hazard_at(distance)
    conflict = play.spot(distance)
    kerb = _kerb(play, distance, direction)
    facing = kerb if blocker_model.ids.startswith("vehicle.") else kerb.turned(90)
    blocker = play.place(blocker_model, facing, lift=SIDEWALK_LIFT_M)
    hidden = _kerb(play, distance, direction, margin=1.2).moved(blocker.reach(kerb.yaw) + 0.5)

    yield from play.trigger()
    person = play.place(walker, hidden.turned(-direction * (90 + crossing_angle)), LIT)
    play.traffic.free_until = play.start + distance + 10
    yield from play.release(conflict, seconds=2.1 + 0.1 * (crossing_angle // 5), metres=6)
    _clear_crossing(play, conflict)
    yield from play.move_straight(person, speed=2.0, distance=2 * person.distance(conflict))
    play.remove(blocker)
    yield from play.driven(_END_M)


def parking_crossing_pedestrian(
    play: Play,
    distance: Metres = 12,
    direction: Direction = Side.RIGHT,
    crossing_angle: Angle = 0,
    walker: Blueprint = WALKER,
) -> Script:
    """A walker steps out from in front of a parked car as the ego comes near."""
    play.hazard_at(distance)
    beside = play.spot(distance)
    car = play.place(ANY_CAR, beside.moved(right=direction * beside.width), lift=_PARKING_LIFT_M)
    nose = car.extent[0] + 0.5

    yield from play.trigger()
    person = play.place(
        walker, car.spot._replace(z=beside.z).moved(nose).turned(-direction * (90 + crossing_angle)), LIT
    )
    play.traffic.free_until = play.start + distance + 15
    yield from play.release(play.spot(distance + nose), seconds=2.15 + 0.1 * (crossing_angle // 5), metres=6)
    yield from play.move_straight(person, speed=2.0, distance=8)
    play.remove(car)
    yield from play.driven(_END_M)


def pedestrian_crossing(play: Play, walker: Blueprint = WALKER) -> Script:
    """Three walkers cross the road just before the junction."""
    ahead = play.junction().entry - play.start - 1
    conflict = play.spot(ahead)
    sidewalk = _sidewalk(play, ahead, Side.RIGHT)
    if sidewalk is None:
        raise Skip("there is no sidewalk before the junction")

    yield from play.trigger()
    offsets = (0.4, 1.5), (1.0, 2.5), (1.6, 0.5)
    walkers = [play.place(walker, sidewalk.moved(*offset).turned(-90), LIT) for offset in offsets]
    play.traffic.clear_approach = True
    yield from play.release(conflict, seconds=3.5, metres=12)

    def cross(index: int) -> Script:
        delay = play.rng.uniform(0, 1.5)
        speed = play.rng.uniform(1.3, 2.0)
        yield from play.wait(delay)
        yield from play.move_straight(walkers[index], speed, distance=2.3 * walkers[index].distance(conflict))

    for index in range(len(walkers)):
        play.meanwhile(cross(index))
    yield from play.until(lambda: not any(each in play.stage.actor_cache for each in walkers))


def vehicle_turning_route(play: Play) -> Script:
    """A cyclist crosses the road just after the ego's turn."""
    ahead = play.junction().exit - play.start + 11
    play.hazard_at(ahead)
    conflict = play.spot(ahead)
    cyclist = play.place(CYCLIST, _kerb(play, ahead, Side.RIGHT).turned(-90), LIT, lift=SIDEWALK_LIFT_M)

    yield from play.trigger()
    yield from play.release(conflict, seconds=1.8, metres=6)
    _clear_crossing(play, conflict)
    yield from play.move_straight(cyclist, speed=1.8, distance=2 * cyclist.distance(conflict))
    yield from play.driven(_END_M)


def vehicle_turning_route_pedestrian(play: Play, walker: Blueprint = WALKER) -> Script:
    """A walker crosses the junction's exit, from the outer side of the ego's turn."""
    junction = play.junction()
    ahead = junction.exit - play.start + 0.5
    outside = Side.RIGHT if junction.turn < 0 else Side.LEFT
    play.hazard_at(ahead)
    conflict = play.spot(ahead)
    kerb = _kerb(play, ahead, outside)
    far_kerb = _kerb(play, ahead, Side(-outside))

    yield from play.trigger()
    person = play.place(walker, kerb.turned(-90 * outside), LIT)
    yield from play.release(conflict, seconds=2.2, metres=6)
    _clear_crossing(play, conflict)
    yield from play.move_straight(person, speed=1.8, distance=person.distance(far_kerb))
    yield from play.driven(_END_M)


def _sidewalk(play: Play, ahead: float, side: Side) -> Spot | None:
    """Returns the centre of the nearest sidewalk on that side, heading the route's way, or None."""
    lanes = (lane for lane in play.lanes_beside(ahead, side) if lane.lane_type == carla.LaneType.Sidewalk)
    return next((Spot.of(lane)._replace(yaw=play.spot(ahead).yaw) for lane in lanes), None)


def _kerb(play: Play, ahead: float, side: Side, margin: float = 1.5) -> Spot:
    """Returns a spot on the sidewalk or, without one, beside the outermost lane. It heads the route's way."""
    own = play.spot(ahead)
    lanes = play.lanes_beside(ahead, side)
    outermost = Spot.of(lanes[-1]) if lanes else own.moved(right=side * own.width / 2)
    return _sidewalk(play, ahead, side) or outermost._replace(yaw=own.yaw).moved(right=side * margin)


def _clear_crossing(play: Play, conflict: Spot) -> None:
    """Keeps oncoming background cars off the crossing, or they would run the crosser over before the ego met it."""
    for actor in list(play.stage.actor_manager.members):
        if actor.role == BACKGROUND and abs(turn_between(conflict.yaw, actor.yaw)) > _ONCOMING_DEG:
            if actor.distance(conflict) < _REMOVE_WITHIN_M:
                play.remove(actor)
            elif actor.distance(conflict) < _HALT_WITHIN_M:
                play.stage.actor_manager.send(actor, carla.command.ApplyTargetVelocity(actor.id, carla.Vector3D()))


TYPES = {
    "DynamicObjectCrossing": ScenarioType(dynamic_object_crossing),
    "ParkingCrossingPedestrian": ScenarioType(parking_crossing_pedestrian, models=(ANY_CAR,)),
    "PedestrianCrossing": ScenarioType(pedestrian_crossing),
    "VehicleTurningRoute": ScenarioType(vehicle_turning_route, models=(CYCLIST,)),
    "VehicleTurningRoutePedestrian": ScenarioType(vehicle_turning_route_pedestrian),
}
