"""In these scenarios, something blocks the ego's lane, and it must pass in the next one or against oncoming traffic."""

from collections.abc import Callable

import carla

from scenarios.script.play import LIT, SIDEWALK_LIFT_M, Play
from scenarios.script.streams import stream
from scenarios.script.types import Direction, Gaps, Metres, Range, ScenarioType, Script, Spacing, Speed
from scenarios.stage.actor_manager import BEACONS, HAZARD_LAMPS
from scenarios.stage.actors import ActorState
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import Side, Spot, follow, lead_up, oncoming_lanes, same_way
from scenarios.stage.models import ANY_CAR, BICYCLE, CAR_HALF_WIDTH_M, CAR_WITH_DOORS, POLICE_CAR, TRAFFIC_CAR, Model

ACCIDENT_SIGN = Model("static.prop.warningaccident")
CONSTRUCTION_SIGN = Model("static.prop.warningconstruction")
WARNING_TRAILER = Model("static.prop.trafficwarning")
DEBRIS = Model("static.prop.dirtdebris02")
CONE = Model("static.prop.constructioncone")

_GAPS_M = Range(20, 100)
"""The gaps in the oncoming stream are drawn from this range, unless the route file gives another."""
_REACTION_S = 5.0
"""The traffic changes for the ego's passing this long after it has come near the obstacle."""
_END_M = 50.0
"""A scenario ends when the ego is this far beyond its obstacle."""
_SIGN_HALF_WIDTH_M = 0.7
"""A warning sign's centre stays at least this far from the edge of the road."""
_DROP_M = 1.0
"""The official scenarios drop their obstacles from this height."""
_CONE_DROP_M = 0.1
"""The official scenarios drop the cones and the trailer of a construction site from this height."""


def accident(
    play: Play,
    two_ways: bool,
    distance: Metres = 120,
    direction: Direction = Side.RIGHT,
    speed: Speed = 60,
    frequency: Gaps = _GAPS_M,
) -> Script:
    """A police car and two wrecks block the lane. `speed` caps the traffic's, in km/h."""
    distance = play.short_of_junction(distance, length=19)
    play.hazard_at(distance)
    _roadside_sign(play, ACCIDENT_SIGN, direction)
    first = play.place(POLICE_CAR, _leaning(play.spot(distance), 0.3 * direction), LIT, BEACONS, lift=_DROP_M)
    middle = play.place(ANY_CAR, _leaning(play.spot(distance + 10), 0.3 * direction), lift=_DROP_M)
    last = play.place(ANY_CAR, _leaning(play.spot(distance + 16), 0.3 * direction), lift=_DROP_M)
    play.announce("AccidentTwoWays" if two_ways else "Accident", first, last, direction)

    yield from play.trigger()
    play.traffic.free_until = play.start + distance + 36
    yield from play.near(middle, 50)
    yield from _passing(play, distance + 16, two_ways, speed, frequency)


def construction(
    play: Play,
    two_ways: bool,
    distance: Metres = 100,
    direction: Direction = Side.RIGHT,
    speed: Speed = 60,
    frequency: Gaps = _GAPS_M,
) -> Script:
    """A warning trailer, debris and cones block the lane. `speed` caps the traffic's, in km/h."""
    play.hazard_at(distance - 5)
    _roadside_sign(play, CONSTRUCTION_SIGN, direction)

    yield from play.trigger()
    play.traffic.closed.append(play.route.stretch(play.start - 30, play.start + distance + _END_M))
    pieces = [(WARNING_TRAILER, play.spot(distance - 5).turned(90)), (DEBRIS, play.spot(distance + 2).turned(90))]
    pieces += [(CONE, _leaning(play.spot(distance + ahead), -0.425 * direction)) for ahead in (2, 4, 6, 8)]
    pieces += [(CONE, pieces[-1][1].moved(right=direction * across)) for across in (1, 2, 3)]
    placed = [play.place(model, spot, lift=_DROP_M if model is DEBRIS else _CONE_DROP_M) for model, spot in pieces]
    for piece in placed:
        play.stage.actor_manager.send(piece, carla.command.SetSimulatePhysics(piece.id, True))
    play.announce("ConstructionObstacle" + _ways_suffix(play, distance, direction), placed[0], placed[-1], direction)
    yield from play.near(play.spot(distance), 30)
    yield from _passing(play, distance, two_ways, speed, frequency)


def parked_obstacle(
    play: Play,
    two_ways: bool,
    distance: Metres = 120,
    direction: Direction = Side.RIGHT,
    speed: Speed = 60,
    frequency: Gaps = _GAPS_M,
) -> Script:
    """A parked car with hazard lights blocks the lane. `speed` caps the traffic's, in km/h."""
    distance = play.short_of_junction(distance, length=3)
    play.hazard_at(distance)
    _roadside_sign(play, ACCIDENT_SIGN, direction)
    car = play.place(ANY_CAR, _leaning(play.spot(distance), 0.35 * direction), LIT, HAZARD_LAMPS, lift=_DROP_M)
    play.announce("ParkedObstacle" + _ways_suffix(play, distance, direction), car, None, direction)

    yield from play.trigger()
    play.traffic.free_until = play.start + distance + 20
    yield from play.near(car, 50)
    yield from _passing(play, distance, two_ways, speed, frequency)


def hazard_at_side_lane(
    play: Play,
    two_ways: bool,
    distance: Metres = 100,
    speed: Speed = 60,
    bicycle_speed: Speed = 10,
    bicycle_drive_distance: Metres = 50,
    frequency: Spacing = 100,
) -> Script:
    """Two cyclists ride at the edge of the lane.

    Speeds are in km/h. `frequency` is the spacing of the oncoming traffic, in metres.
    """
    distance = play.short_of_junction(distance, length=10)
    play.hazard_at(distance)
    aside = 0.275 * play.spot(distance).width
    starts = [play.start + distance, play.start + distance + 9]
    cyclists = [play.place(BICYCLE, play.route.spot(start, aside), LIT, lift=_DROP_M) for start in starts]
    rear, front = cyclists
    play.announce("HazardAtSideLaneTwoWays" if two_ways else "HazardAtSideLane", rear, front)

    def ride(cyclist: ActorState, start: float) -> Script:
        path = play.route.stretch(start, start + bicycle_drive_distance + 10, aside)
        driver = play.drive(cyclist, path, bicycle_speed / 3.6)
        yield from play.driven(bicycle_drive_distance, cyclist)
        driver.speed = 0.0

    yield from play.trigger()
    play.traffic.free_until = play.start + distance + 29
    play.traffic.extra_space = 30
    for cyclist, start in zip(cyclists, starts, strict=True):
        play.meanwhile(ride(cyclist, start))
    yield from play.near(rear, 50)
    yield from play.wait(_REACTION_S)
    if two_ways:
        play.suspend("wrong_direction")
        play.traffic.oncoming_spacing = frequency
    else:
        play.traffic.speed_cap = speed / 3.6
    yield from play.until(lambda: front.spot.offset_of(play.ego.x, play.ego.y)[0] > 0 and play.ego.distance(front) < 15)
    yield from play.driven(_END_M)


def vehicle_opens_door(
    play: Play, distance: Metres = 50, direction: Direction = Side.RIGHT, frequency: Gaps = _GAPS_M
) -> Script:
    """A parked car opens its door into the lane as the ego comes near."""
    play.hazard_at(distance)
    lane = play.next_lane(distance, direction)
    car = play.place(CAR_WITH_DOORS, lane.moved(right=-direction * (lane.width - CAR_HALF_WIDTH_M) / 4))
    play.announce("VehicleOpensDoorTwoWays", car, None, direction)

    yield from play.trigger()
    play.traffic.free_until = play.start + distance + 20
    yield from play.release(play.spot(distance), seconds=3, metres=10)
    car.open_door = Side(-direction)
    car.carla_actor.open_door(carla.VehicleDoor.FL if car.open_door is Side.LEFT else carla.VehicleDoor.FR)
    play.traffic.stop_behind = True
    yield from _passing(play, distance, two_ways=True, cap_kmh=0.0, gaps=frequency)


def _passing(play: Play, last: float, two_ways: bool, cap_kmh: float, gaps: Range) -> Script:
    """Tells the story from the ego's approach on, for an obstacle that ends `last` metres beyond the trigger.

    With `two_ways` the ego may use the oncoming lane, in which a stream runs. Otherwise the traffic's speed is capped.
    """
    yield from play.until(lambda: play.stage.progress > play.start + last + _END_M, at_most=_REACTION_S)
    if two_ways:
        play.suspend("wrong_direction")
        play.traffic.no_oncoming = True
        reach = 30 + 1.5 * 3.6 * play.stage.speed_limit
        oncoming = oncoming_lanes(play.stage.road_map, play.route.lane(play.start + last))
        if oncoming:
            beside = oncoming[0]
            lane = [*lead_up(beside, reach, to_junction=True), *follow(beside, reach, to_junction=True)]
            play.meanwhile(stream(play, LanePath.along_lane(lane), play.stage.speed_limit, gaps, forced=False))
    else:
        play.traffic.speed_cap = cap_kmh / 3.6
    yield from play.passed(last + _END_M)


def _ways_suffix(play: Play, ahead: float, direction: Side) -> str:
    """Returns "TwoWays" unless the lane in which the ego must pass runs its way.

    The road decides, and not the scenario's type, since some routes are of the wrong type for their road.
    """
    own = play.route.lane(play.start + ahead)
    passing = play.lanes_beside(ahead, Side(-direction))
    return "" if passing and same_way(passing[0], own) else "TwoWays"


def _leaning(spot: Spot, lane_widths: float) -> Spot:
    """Returns the spot moved to the right by that share of its lane's width."""
    return spot.moved(right=lane_widths * spot.width)


def _roadside_sign(play: Play, sign: Model, side: Side) -> None:
    """Places a warning sign at the trigger, in the first lane beyond those for driving and parking, if any."""
    road = (carla.LaneType.Driving, carla.LaneType.Parking)
    own = play.spot(0)
    roadside = [lane for lane in play.lanes_beside(0, side) if lane.lane_type not in road]
    if roadside:
        lane = roadside[0]
        _, centre = own.offset_of(*Spot.of(lane)[:2])
        # On a narrow shoulder it would otherwise stand in the traffic.
        aside = abs(centre) + max(0.3 * lane.lane_width, _SIGN_HALF_WIDTH_M - lane.lane_width / 2)
        play.place(sign, own.moved(right=side * aside).turned(90), lift=SIDEWALK_LIFT_M)


_MODELS: dict[str, tuple[Callable[..., Script], tuple[Model, ...]]] = {
    "Accident": (accident, (ACCIDENT_SIGN, POLICE_CAR, ANY_CAR)),
    "ConstructionObstacle": (construction, (CONSTRUCTION_SIGN, WARNING_TRAILER, DEBRIS, CONE)),
    "ParkedObstacle": (parked_obstacle, (ACCIDENT_SIGN, ANY_CAR)),
    "HazardAtSideLane": (hazard_at_side_lane, (BICYCLE,)),
}
TYPES = {
    name + suffix: ScenarioType(script, timer=True, models=models, fixed={"two_ways": bool(suffix)})
    for name, (script, models) in _MODELS.items()
    for suffix in ("", "TwoWays")
} | {"VehicleOpensDoorTwoWays": ScenarioType(vehicle_opens_door, timer=True, models=(CAR_WITH_DOORS, TRAFFIC_CAR))}
