"""In these scenarios, one scripted vehicle does something sudden."""

import math
from typing import Annotated

import carla
from pydantic import BeforeValidator

from recorder.ticks import EmergencyVehicle
from scenarios.script.lights import JunctionLights
from scenarios.script.play import LIT, UNLIT, Play
from scenarios.script.types import Direction, Metres, Point, ScenarioType, Script, Skip
from scenarios.stage.actor_manager import BEACONS, BRAKE_LAMPS
from scenarios.stage.actors import ActorState
from scenarios.stage.junctions import Arm, Crossing
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import Side, Spot, follow, turn_between
from scenarios.stage.models import ANY_CAR, CAR_HALF_WIDTH_M, EMERGENCY_VEHICLE, TRAFFIC_CAR, Model

FromArm = Annotated[Arm, BeforeValidator(lambda name: name.lower())]
"""A parameter of this type names a junction's arm, in any letter case."""


def parking_cut_in(play: Play, direction: Direction = Side.RIGHT) -> Script:
    """A parked car pulls out in front of the ego."""
    play.hazard_at(35)
    park(play, ANY_CAR, 28, direction)
    adversary = park(play, TRAFFIC_CAR, 35, direction, LIT)

    yield from play.trigger()
    play.traffic.free_until = play.start + 45
    yield from play.release(play.spot(35), seconds=2.35, metres=10)
    play.traffic.extra_space = 20
    play.drive(adversary, _into_route(play, adversary, over=9, length=60), 20 / 3.6)
    yield from play.driven(30, adversary)


def static_cut_in(play: Play, distance: Metres = 100, direction: Direction = Side.RIGHT) -> Script:
    """A car leaves a standing queue in the next lane at a crawl, in front of the ego, and then speeds away."""
    play.hazard_at(distance + 22)
    places = [play.next_lane(distance + 11 * number, direction) for number in range(6)]

    yield from play.trigger()
    queue = [play.place(ANY_CAR, spot, LIT) for spot in places]
    adversary = queue[2]
    play.traffic.free_until = play.start + distance + 66
    yield from play.release(play.spot(distance + 22), seconds=2.7, metres=15)
    play.traffic.extra_space = 30
    _, aside = play.route.locate(adversary.x, adversary.y, play.start + distance + 22)
    play.traffic.closed.append(play.route.stretch(play.start - 30, play.start + distance + 100, aside))
    # The official car turns in at full lock, which holds it to a crawl until it is across the lane.
    driver = play.drive(adversary, _into_route(play, adversary, over=5, length=70), 2.9)
    deadline = play.stage.time + 30
    yield from play.until(lambda: driver.distance > 3.4, at_most=30)
    driver.speed = 60 / 3.6
    yield from play.until(lambda: driver.arrived, at_most=deadline - play.stage.time)


def highway_cut_in(play: Play, other_actor_location: Point) -> Script:
    """A car on the ramp keeps pace with the ego, and cuts in front of it where the lanes have merged."""
    ramp = LanePath.along_lane(follow(play.stage.road_map.get_waypoint(carla.Location(*other_actor_location)), 400))
    if not ramp.passages:
        raise Skip("the lane at other_actor_location leads to no junction")
    merge_end, _ = play.route.nearest(*ramp.at(ramp.passages[0][1])[:2])
    play.hazard_at(merge_end - play.start)
    meeting = ramp.passages[0][1] + 10

    yield from play.trigger()
    play.traffic.clear_junction = True
    play.traffic.closed.append(LanePath([ramp.at(step) for step in range(int(meeting) + 60)]))
    play.traffic.free_until = merge_end + 170
    car = play.place(ANY_CAR, ramp.spot(0), LIT)
    driver = play.drive(car, ramp, 0.0, careful=False, forced=True)
    while driver.distance < meeting - 5 and play.stage.progress < merge_end:
        # It reaches its point just as the ego reaches the end of the junction.
        ego_time = (merge_end - play.stage.progress) / max(play.ego.speed, 1e-3)
        driver.speed = round(min((meeting - driver.distance) / ego_time, 40.0), 1)
        yield
    speed = max(0.8 * play.ego.speed, 2.0)
    driver.forced = False
    driver.careful = True
    driver.speed = speed
    driver.distance = 0.0
    driver.path = _into_route(play, car, over=2.3 * max(car.speed, 4.0), length=6 * max(car.speed, 4.0))
    yield from play.wait(5.3)


def priority_taker(play: Play, signalized: bool, direction: FromArm = Arm.RIGHT) -> Script:
    """An emergency vehicle races across the junction just as the ego gets there."""
    junction = play.junction()
    links = junction.straight_links_from(direction)
    if not links:
        raise Skip(f"the junction has no {direction.value} arm")
    path = links[0].path(before=30, after=10)
    lights = JunctionLights(play, junction)
    conflict = _conflict_point(play, junction, Spot.of(links[0].entry), path)

    yield from play.trigger()
    play.traffic.clear_junction = play.traffic.clear_approach = True
    play.traffic.hold_entries = not signalized or lights.ego is None
    play.traffic.closed.append(path)
    if signalized:
        lights.green_only(lights.ego)
    vehicle = play.place(EMERGENCY_VEHICLE, path.spot(0), LIT, BEACONS)
    yield from play.release(conflict, seconds=2.2, metres=12)
    driver = play.drive(vehicle, path, 60 / 3.6, careful=False, forced=True)
    yield from play.until(lambda: driver.arrived, at_most=path.length / driver.speed)
    play.remove(vehicle)
    yield from play.left(junction)


def blocked_intersection(play: Play) -> Script:
    """A car blocks the junction's exit, until ten seconds after the ego has come up to it."""
    beyond = play.junction().exit - play.start + 5
    play.hazard_at(beyond)

    yield from play.trigger()
    play.traffic.clear_junction = play.traffic.clear_approach = play.traffic.hold_entries = True
    car = play.place(TRAFFIC_CAR, play.spot(beyond), LIT, BRAKE_LAMPS)
    yield from play.near(car, 13)
    yield from play.wait(10)


def yield_to_emergency_vehicle(play: Play, distance: Metres = 140) -> Script:
    """An emergency vehicle comes up from `distance` metres behind, and the ego must let it pass."""
    path = play.route.stretch(play.start - distance, play.start + 600)

    yield from play.trigger()
    play.traffic.closed.append(path)
    vehicle = play.place(EMERGENCY_VEHICLE, path.spot(0), LIT, BEACONS)
    play.announce("YieldToEmergencyVehicle", vehicle, None)
    driver = play.drive(vehicle, path, 0.0, forced=True, lawful=True)
    driver.stops = [stop for stop in driver.stops if stop.light]
    deadline = math.inf
    overtook_at = math.inf
    while True:
        # It never overtakes. As officially, it trails whatever is in its lane by 10 m and a second.
        lead = driver.lead
        is_held = lead is not None and lead.gap + vehicle.extent[0] + play.ego.extent[0] < 10 + vehicle.speed
        driver.speed = round(max(lead.speed, 0.0) if lead and is_held else play.ego.speed + 25, 1)
        seen = EmergencyVehicle(scenario=play.index, location=vehicle.spot[:3], pitch=0.0, yaw=vehicle.yaw)
        play.cues().emergency_vehicles.append(seen)
        if play.ego.distance(vehicle) < 50:
            deadline = min(deadline, play.stage.time + 10)
        if vehicle.spot.offset_of(play.ego.x, play.ego.y)[0] < 0 and deadline < math.inf:
            overtook_at = min(overtook_at, driver.distance)
        if play.stage.time >= deadline or driver.distance > overtook_at + 50:
            return
        yield


def park(play: Play, model: Model, ahead: float, side: Side, role: str = UNLIT) -> ActorState:
    """Parks a car at the side of the route, and returns it.

    The car is spawned in the middle of the lane, where the least scenery is in its way, and then moved to the edge.
    """
    middle = play.next_lane(ahead, side)
    edge = parking_spot(play, ahead, side)
    car = play.place(model, middle, role)
    play.stage.actor_manager.teleport(car, edge.moved(middle.offset_of(car.x, car.y)[0]))
    return car


def parking_spot(play: Play, ahead: float, side: Side) -> Spot:
    """Returns where a parked car stands: in the adjacent lane, a little towards its outer edge."""
    lane = play.next_lane(ahead, side)
    return lane.moved(right=side * (lane.width - CAR_HALF_WIDTH_M) / 4)


def _into_route(play: Play, actor: ActorState, over: float, length: float) -> LanePath:
    """Returns a path from the actor that moves onto the ego's route within `over` metres."""
    start, aside = play.route.locate(actor.x, actor.y, play.stage.progress + play.ego.distance(actor))
    return play.route.joining(start, aside, over, length)


def _conflict_point(play: Play, junction: Crossing, entry: Spot, path: LanePath) -> Spot:
    """Returns where the two entry lanes would cross or, if they are near parallel, where the paths come closest."""
    angle = math.radians(turn_between(junction.entry_spot.yaw, entry.yaw))
    if abs(math.sin(angle)) > 0.5:
        ahead, right = junction.entry_spot.offset_of(entry.x, entry.y)
        return junction.entry_spot.moved(ahead - right / math.tan(angle))
    inside = (play.route.spot(junction.entry + step) for step in range(int(junction.exit - junction.entry) + 1))
    return min(inside, key=lambda spot: max(abs(path.nearest(spot.x, spot.y)[1]), 1.0))


TYPES = {
    "ParkingCutIn": ScenarioType(parking_cut_in, models=(ANY_CAR, TRAFFIC_CAR)),
    "StaticCutIn": ScenarioType(static_cut_in, models=(ANY_CAR,)),
    "HighwayCutIn": ScenarioType(highway_cut_in, models=(ANY_CAR,)),
    "OppositeVehicleRunningRedLight": ScenarioType(
        priority_taker, models=(EMERGENCY_VEHICLE,), fixed={"signalized": True}
    ),
    "OppositeVehicleTakingPriority": ScenarioType(
        priority_taker, models=(EMERGENCY_VEHICLE,), fixed={"signalized": False}
    ),
    "BlockedIntersection": ScenarioType(blocked_intersection, timer=True, models=(TRAFFIC_CAR,)),
    "YieldToEmergencyVehicle": ScenarioType(yield_to_emergency_vehicle, models=(EMERGENCY_VEHICLE,)),
}
