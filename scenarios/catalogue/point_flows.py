"""In these scenarios, the ego meets a stream whose course the route file gives. `flow_speed` is in m/s."""

import math
from collections.abc import Callable

import carla

from recorder import InputError
from scenarios.catalogue.obstructions import CONE
from scenarios.lane_graph import position
from scenarios.script.lights import JunctionLights
from scenarios.script.play import Play
from scenarios.script.streams import anywhere, outside_junctions, stream
from scenarios.script.types import Gaps, Metres, Point, Range, ScenarioType, Script, Skip, Speed
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import follow, oncoming_lanes, parallel_lanes
from scenarios.stage.models import BICYCLE, TRAFFIC_CAR

_GAPS_M = Range(20, 50)
"""The gaps in a stream are drawn from this range, unless the route file gives another."""


def merge_into_flow(
    play: Play,
    every_lane: bool,
    clear_junction: bool,
    start_actor_flow: Point,
    end_actor_flow: Point,
    flow_speed: Speed = 10,
    source_dist_interval: Gaps = _GAPS_M,
) -> Script:
    """The ego joins a stream, which runs in one lane or in every lane of its direction."""
    sources = [_lane_at(play, start_actor_flow)]
    sinks = [_lane_at(play, end_actor_flow)]
    if every_lane:
        sources = parallel_lanes(play.stage.road_map, sources[0]) or sources
        sinks = parallel_lanes(play.stage.road_map, sinks[0]) or sinks
    paths = [_between(play, source, sink) for source, sink in zip(sources, sinks, strict=False)]
    _require_meeting(play, paths)
    sink, _ = play.route.locate(*end_actor_flow[:2], play.start + math.dist(play.spot(0)[:2], end_actor_flow[:2]))

    yield from play.trigger()
    play.traffic.clear_junction = clear_junction
    play.traffic.clear_approach = play.traffic.no_road_sources = True
    play.traffic.closed += paths
    play.traffic.free_until = sink + 20
    for path in paths:
        play.meanwhile(stream(play, path, flow_speed, source_dist_interval, prefill=anywhere))
    yield from play.passed(sink - play.start - 2)


def highway_exit(
    play: Play,
    start_actor_flow: Point,
    end_actor_flow: Point,
    flow_speed: Speed = 10,
    source_dist_interval: Gaps = _GAPS_M,
) -> Script:
    """A stream runs in the lane that the ego needs in order to leave at the next junction."""
    path = _between(play, _lane_at(play, start_actor_flow), _lane_at(play, end_actor_flow))
    junction = play.junction()

    yield from play.trigger()
    play.traffic.closed.append(path)
    play.meanwhile(stream(play, path, flow_speed, source_dist_interval, prefill=anywhere))
    yield from play.left(junction)


def interurban_flow(
    play: Play,
    both_ways: bool,
    start_actor_flow: Point,
    end_actor_flow: Point,
    flow_speed: Speed = 10,
    source_dist_interval: Gaps = _GAPS_M,
) -> Script:
    """The ego crosses one fast stream and, if there are two, joins the other."""
    junction = play.junction()
    source = _lane_at(play, start_actor_flow)
    sink = _lane_at(play, end_actor_flow)
    paths = [_between(play, source, sink)]
    end = junction.exit
    back = [lane for point in (sink, source) for lane in oncoming_lanes(play.stage.road_map, point)[:1]]
    # On a divided highway the ego joins the first stream, and there is no second.
    if both_ways and len(back) == 2:
        paths.append(_between(play, *back))
    if both_ways:
        end = max(end, play.route.nearest(*paths[-1].at(paths[-1].length)[:2])[0])

    yield from play.trigger()
    traffic = play.traffic
    traffic.clear_approach = traffic.no_oncoming = traffic.hold_entries = True
    traffic.clear_junction = traffic.no_road_sources = both_ways
    traffic.closed += paths
    traffic.free_until = end + 20
    for path in paths:
        play.meanwhile(stream(play, path, flow_speed, source_dist_interval))
    yield from play.passed(end - play.start)


def crossing_bicycle_flow(
    play: Play, start_actor_flow: Point, flow_speed: Speed = 10, source_dist_interval: Gaps = _GAPS_M
) -> Script:
    """Cyclists cross the junction on a cycle lane. If the ego has a light, it is red at first."""
    junction = play.junction()
    source = play.stage.road_map.get_waypoint(carla.Location(*start_actor_flow), lane_type=carla.LaneType.Biking)
    if source is None or math.dist(position(source), start_actor_flow) > 10:
        raise Skip("there is no cycle lane at start_actor_flow")
    lane = LanePath.along_lane(follow(source, 400))
    # A cycle lane can end at the junction, and the cyclists then ride straight on.
    length = (lane.passages[0][1] if lane.passages else lane.length + junction.exit - junction.entry) + 40
    steps = [float(step) for step in range(0, int(length), 2)]
    path = LanePath([lane.at(step) for step in steps], [not outside_junctions(lane)(step) for step in steps])
    lights = JunctionLights(play, junction)

    yield from play.trigger()
    play.traffic.clear_junction = play.traffic.clear_approach = play.traffic.hold_entries = True
    play.meanwhile(stream(play, path, flow_speed, source_dist_interval, model=BICYCLE, prefill=outside_junctions(path)))
    lights.green_only()
    yield from play.until(lambda: play.stage.progress > junction.exit, at_most=5)
    lights.green_only(lights.ego)
    yield from play.left(junction)


def invading_turn(play: Play, distance: Metres = 100, offset: float = 0.25) -> Script:
    """Cones push the oncoming cars over the centre line."""
    play.hazard_at(distance / 2 + 15)  # the nearest cone
    source = oncoming_lanes(play.stage.road_map, play.route.lane(play.start + distance + 30))
    if not source:
        raise Skip("there is no oncoming lane")
    lane = follow(source[0], distance + 30)
    width = source[0].lane_width
    aside = -(width / 2 - 0.7 + offset)
    path = LanePath.along_lane(lane, right=aside)
    centre = LanePath.along_lane(lane)

    yield from play.trigger()
    play.traffic.closed += [play.route.stretch(play.start - 30, play.start + distance + 30), centre]
    play.traffic.no_oncoming = True
    spots = [centre.spot(ahead, right=0.4 * width) for ahead in range(15, 15 + int(distance / 2), 5)]
    cones = [play.place(CONE, spot, lift=0.3) for spot in spots]
    for cone in cones:
        play.stage.actor_manager.send(cone, carla.command.SetSimulatePhysics(cone.id, True))
    if cones:
        play.stage.announce("InvadingTurn", [cones[-1], cones[0], aside])
    play.meanwhile(stream(play, path, play.stage.speed_limit, Range(40, 40), forced=False))
    yield from play.passed(distance + 30)


def _require_meeting(play: Play, paths: list[LanePath]) -> None:
    """Skips the scenario unless the route joins one of the streams before its goal."""
    spots = [play.route.spot(distance) for distance in range(int(play.start), int(play.route.end) + 1, 2)]
    if not any(path.carries(spot.x, spot.y, spot.yaw) for spot in spots for path in paths):
        raise Skip("the route does not join the stream before its goal")


def _lane_at(play: Play, point: Point) -> carla.Waypoint:
    """Returns the waypoint on a driving lane that is nearest to a point."""
    return play.stage.road_map.get_waypoint(carla.Location(*point))


def _between(play: Play, source: carla.Waypoint, sink: carla.Waypoint) -> LanePath:
    """Returns the path along the lanes from source to sink, and skips the scenario if there is none."""
    try:
        return LanePath.along_lane(play.stage.planner.lanes_between(position(source), position(sink)))
    except InputError as error:
        raise Skip(str(error)) from None


def _flow_type(script: Callable[..., Script], **fixed: bool) -> ScenarioType:
    return ScenarioType(script, timer=True, models=(TRAFFIC_CAR,), fixed=fixed)


TYPES = {
    "EnterActorFlow": _flow_type(merge_into_flow, every_lane=True, clear_junction=True),
    "EnterActorFlowV2": _flow_type(merge_into_flow, every_lane=False, clear_junction=False),
    "MergerIntoSlowTraffic": _flow_type(merge_into_flow, every_lane=False, clear_junction=True),
    "MergerIntoSlowTrafficV2": _flow_type(merge_into_flow, every_lane=False, clear_junction=False),
    "HighwayExit": _flow_type(highway_exit),
    "InterurbanActorFlow": _flow_type(interurban_flow, both_ways=False),
    "InterurbanAdvancedActorFlow": _flow_type(interurban_flow, both_ways=True),
    "CrossingBicycleFlow": ScenarioType(crossing_bicycle_flow, timer=True, models=(BICYCLE,)),
    "InvadingTurn": ScenarioType(invading_turn, timer=True, models=(TRAFFIC_CAR, CONE)),
}
