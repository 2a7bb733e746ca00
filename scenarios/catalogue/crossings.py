"""A walker or a cyclist crosses in front of the ego."""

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
"""In degrees. A positive angle turns the walker towards the approaching ego."""

_END_M = 40.0
_PARKING_LIFT_M = 0.5
"""Where there is no parking lane, the car stands on the kerb."""


def dynamic_object_crossing(
    play: Play,
    distance: Metres = 12,
    direction: Direction = Side.RIGHT,
    crossing_angle: Angle = 0,
    blocker_model: Blueprint = VENDING_MACHINE,
    walker: Blueprint = WALKER,
) -> Script:
    play.hazard_at(distance)
    conflict, kerb = play.spot(distance), _kerb(play, distance, direction)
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
    ahead = play.junction().entry - play.start - 1
    conflict, sidewalk = play.spot(ahead), _sidewalk(play, ahead, Side.RIGHT)
    if sidewalk is None:
        raise Skip("there is no sidewalk before the junction")

    yield from play.trigger()
    offsets = (0.4, 1.5), (1.0, 2.5), (1.6, 0.5)
    walkers = [play.place(walker, sidewalk.moved(*offset).turned(-90), LIT) for offset in offsets]
    play.traffic.clear_approach = True
    yield from play.release(conflict, seconds=3.5, metres=12)

    def cross(index: int) -> Script:
        delay, speed = play.rng.uniform(0, 1.5), play.rng.uniform(1.3, 2.0)
        yield from play.wait(delay)
        yield from play.move_straight(walkers[index], speed, distance=2.3 * walkers[index].distance(conflict))

    for index in range(len(walkers)):
        play.meanwhile(cross(index))
    yield from play.until(lambda: not any(each in play.stage.actor_cache for each in walkers))


def vehicle_turning_route(play: Play) -> Script:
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
    junction = play.junction()
    ahead, outside = junction.exit - play.start + 0.5, Side.RIGHT if junction.turn < 0 else Side.LEFT
    play.hazard_at(ahead)
    conflict, kerb, far_kerb = play.spot(ahead), _kerb(play, ahead, outside), _kerb(play, ahead, Side(-outside))

    yield from play.trigger()
    person = play.place(walker, kerb.turned(-90 * outside), LIT)
    yield from play.release(conflict, seconds=2.2, metres=6)
    _clear_crossing(play, conflict)
    yield from play.move_straight(person, speed=1.8, distance=person.distance(far_kerb))
    yield from play.driven(_END_M)


def _sidewalk(play: Play, ahead: float, side: Side) -> Spot | None:
    lanes = (lane for lane in play.lanes_beside(ahead, side) if lane.lane_type == carla.LaneType.Sidewalk)
    return next((Spot.of(lane)._replace(yaw=play.spot(ahead).yaw) for lane in lanes), None)


def _kerb(play: Play, ahead: float, side: Side, margin: float = 1.5) -> Spot:
    """On the sidewalk or, without one, just beyond the outermost lane. It heads the route's way."""
    own = play.spot(ahead)
    outermost = [own.moved(right=side * own.width / 2), *map(Spot.of, play.lanes_beside(ahead, side))][-1]
    return _sidewalk(play, ahead, side) or outermost._replace(yaw=own.yaw).moved(right=side * margin)


def _clear_crossing(play: Play, conflict: Spot) -> None:
    """Keeps background cars off the crossing, or they would run the crosser over before the ego met it."""
    for actor in list(play.stage.actor_manager.members):
        if actor.role == BACKGROUND and abs(turn_between(conflict.yaw, actor.yaw)) > 120:
            if actor.distance(conflict) < 20:
                play.remove(actor)
            elif actor.distance(conflict) < 30:
                play.stage.actor_manager.send(actor, carla.command.ApplyTargetVelocity(actor.id, carla.Vector3D()))


TYPES = {
    "DynamicObjectCrossing": ScenarioType(dynamic_object_crossing),
    "ParkingCrossingPedestrian": ScenarioType(parking_crossing_pedestrian, models=(ANY_CAR,)),
    "PedestrianCrossing": ScenarioType(pedestrian_crossing),
    "VehicleTurningRoute": ScenarioType(vehicle_turning_route, models=(CYCLIST,)),
    "VehicleTurningRoutePedestrian": ScenarioType(vehicle_turning_route_pedestrian),
}
