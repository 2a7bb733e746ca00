"""Draws stretches of road at random, and deals them out to the scenario types in turn."""

import functools
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import carla
from scipy.spatial import KDTree

from recorder import InputError
from recorder.episode_spec import Keyframe, Route, ScenarioSpec
from scenarios.catalogue import find_type
from scenarios.engines import Engine
from scenarios.generator.recipes import RECIPES, Fit, Parameters
from scenarios.generator.site import TRIGGER_M, Site
from scenarios.lane_graph import position
from scenarios.planner import Planner
from scenarios.stage.ego_route import EgoRoute
from scenarios.stage.lanes import STEP_M, follow, is_drivable
from scenarios.weather import DEFAULT_WEATHER

_LONGEST_M = 190.0
"""A site is a stretch of road of up to this length."""
_WAYPOINTS_PER_KEYPOINT = 5
"""One in this many of a lane's waypoints becomes a keypoint."""
_START_SPACING_M = 5.0
"""The places at which a site may start lie this far apart along each lane."""
_SITES_PER_ROUTE = 4
"""This many sites are drawn for each route that is wanted."""
_FEWEST_SITES = 600
"""At least this many sites are drawn, however few routes are wanted."""
_APART_M = 15.0
"""Two routes of one type start further apart than this, or else end further apart."""

CLEARANCE_M = 20.0
"""A new route stays at least this far from every route that is to be avoided."""

_SUN_ALTITUDES_DEG = 70.0, 45.0, 10.0, -60.0
"""A route's sun stands at one of these altitudes: high, middling, low, or below the horizon."""
_SKIES: tuple[dict[str, float], ...] = (
    {"cloudiness": 10.0},
    {"cloudiness": 70.0},
    {"cloudiness": 30.0, "precipitation_deposits": 50.0, "wetness": 50.0},
    {"cloudiness": 80.0, "precipitation": 40.0, "precipitation_deposits": 50.0, "wetness": 60.0},
    {
        "cloudiness": 100.0,
        "precipitation": 100.0,
        "precipitation_deposits": 90.0,
        "wetness": 100.0,
        "wind_intensity": 80.0,
    },
    {"cloudiness": 60.0, "fog_density": 50.0, "fog_distance": 5.0},
)
"""A route has one of these skies: clear, cloudy, wet, rainy, stormy or foggy."""


def types_for(wanted: Sequence[str], engines: Sequence[Engine]) -> list[str]:
    """Returns the wanted scenario types, or else all that have a recipe and that all the engines can run."""
    known = {name.casefold(): name for name in RECIPES}
    if unknown := [name for name in wanted if name.casefold() not in known]:
        raise InputError(f"routes cannot be generated for {unknown[0]}; they can for {', '.join(RECIPES)}")
    lacking = {name for engine in engines for name in engine.lacks | engine.unlike}
    chosen = list(dict.fromkeys(known[name.casefold()] for name in wanted)) or list(RECIPES)
    usable = [name for name in chosen if not any(lacking & set(m.ids.split()) for m in find_type(name).models)]
    if wanted and usable != chosen:
        unusable = next(name for name in chosen if name not in usable)
        raise InputError(f"one of those engines cannot run {unusable}")
    return usable


def generate(
    planner: Planner,
    town: str,
    types: Sequence[str],
    engines: Sequence[Engine],
    count: int,
    seed: int,
    avoided: Sequence[Route] = (),
) -> list[Route]:
    """Makes `count` routes, or fewer if the town has too few places."""
    rng = random.Random(seed)
    sites = list(_sites(planner, max(_SITES_PER_ROUTE * count, _FEWEST_SITES), rng))
    is_fixed = any(engine.fixed_weather for engine in engines)
    supplies = [_routes_of(name, town, rng.sample(sites, len(sites)), rng) for name in rng.sample(types, len(types))]
    if taken := [point.location for route in avoided for point in planner.plan(route).points]:
        is_clear = functools.partial(_is_clear, planner, KDTree(taken))
        supplies = [filter(is_clear, supply) for supply in supplies]
    # Each round has one route of every type, or None for a type that has run out of sites.
    rounds = itertools.zip_longest(*supplies)
    dealt = itertools.islice(filter(None, itertools.chain.from_iterable(rounds)), count)
    return [
        replace(route, id=str(number), weathers=(Keyframe(0, DEFAULT_WEATHER if is_fixed else _weather(rng)),))
        for number, route in enumerate(sorted(dealt, key=lambda route: route.scenarios[0].type), start=1)
    ]


def _weather(rng: random.Random) -> dict[str, float]:
    """Draws a sun and a sky at random."""
    sun = {"sun_altitude_angle": rng.choice(_SUN_ALTITUDES_DEG), "sun_azimuth_angle": float(rng.randrange(0, 360, 45))}
    return DEFAULT_WEATHER | sun | rng.choice(_SKIES)


def _is_clear(planner: Planner, taken: KDTree, route: Route) -> bool:
    """Returns whether the route keeps its clearance from all the points that are taken."""
    distances, _ = taken.query([point.location for point in planner.plan_between(route.keypoints).points])
    return bool(distances.min() >= CLEARANCE_M)


def _sites(planner: Planner, count: int, rng: random.Random) -> Iterator[tuple[Site, list[carla.Waypoint]]]:
    """Yields up to `count` random sites, each with the lane that was followed to make it."""
    starts = [w for w in planner.road_map.generate_waypoints(_START_SPACING_M) if is_drivable(w) and not w.is_junction]
    starts.sort(key=position)
    if not starts:
        return
    for start in rng.choices(starts, k=count):
        lane = follow(start, _LONGEST_M, lambda _, branches: rng.choice(sorted(branches, key=lambda w: w.road_id)))
        try:
            plan = planner.plan_between(_keypoints(lane))
        except InputError:
            continue
        route = EgoRoute(planner.road_map, plan)
        # The planner may find another way between the keypoints than the one that was walked.
        if abs(route.end - route.start - _walked(lane)) < 0.05 * _walked(lane) + STEP_M:
            yield Site(planner.road_map, route), lane


def _routes_of(
    name: str, town: str, sites: list[tuple[Site, list[carla.Waypoint]]], rng: random.Random
) -> Iterator[Route]:
    """Yields a route with that scenario type for each site that fits it and is not too like an earlier one."""
    made: list[Route] = []
    for site, lane in sites:
        fit = RECIPES[name](site, rng)
        if fit is None:
            continue
        route = _route(name, town, site, lane, fit)
        if route and all(_lie_apart(route, other) for other in made):
            made.append(route)
            yield route


def _lie_apart(route: Route, other: Route) -> bool:
    """Returns whether the two routes start apart or end apart."""
    return any(math.dist(route.keypoints[end], other.keypoints[end]) > _APART_M for end in (0, -1))


def _route(name: str, town: str, site: Site, lane: list[carla.Waypoint], fit: Fit) -> Route | None:
    """Returns a route through the site that ends outside a junction, or None if there is none."""
    fewest = int((TRIGGER_M + fit.length) / STEP_M)
    ends = (n for n in range(fewest, len(lane)) if not any(w.is_junction for w in lane[n - 3 : n + 2]))
    end = next(ends, None)
    if end is None:
        return None
    trigger = site.route.spot(site.start)
    spec = ScenarioSpec(f"{name}_1", name, trigger[:3], trigger.yaw, _attributes(fit.parameters))
    return Route("", town, _keypoints(lane[: end + 1]), (spec,), (), None)


def _keypoints(lane: list[carla.Waypoint]) -> tuple[tuple[float, float, float], ...]:
    """Returns keypoints along the lane. They avoid junctions, where the nearest lane is arbitrary."""
    outside = [waypoint for waypoint in lane if not waypoint.is_junction]
    return tuple(map(position, [*outside[:-2:_WAYPOINTS_PER_KEYPOINT], outside[-1]]))


def _walked(lane: list[carla.Waypoint]) -> float:
    """Returns the lane's length up to its last waypoint outside a junction, in metres."""
    last = max(index for index, waypoint in enumerate(lane) if not waypoint.is_junction)
    return sum(itertools.starmap(math.dist, itertools.pairwise(map(position, lane[: last + 1]))))


def _attributes(parameters: Parameters) -> dict[str, dict[str, str]]:
    """Returns each parameter as the XML attributes that a route file gives it."""
    return {
        name: {"from": str(value[0]), "to": str(value[1])} if isinstance(value, tuple) else {"value": str(value)}
        for name, value in parameters.items()
    }
