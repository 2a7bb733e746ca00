"""A stream of vehicles from the start of a path to its end."""

from collections.abc import Callable

from scenarios.script.play import LIT, Play
from scenarios.script.types import Range, Script
from scenarios.stage.driver import Driver
from scenarios.stage.lane_path import LanePath
from scenarios.stage.models import TRAFFIC_CAR, Model

_TOUCHING_M = 0.05


def stream(
    play: Play,
    path: LanePath,
    speed: float,
    gaps: Range,
    *,
    forced: bool = True,
    model: Model = TRAFFIC_CAR,
    prefill: Callable[[float], bool] | None = None,
) -> Script:
    """`prefill` says at which distances along the path vehicles may stand from the first tick.

    A forced stream holds its speed and ignores everything, the ego included, until one of its vehicles
    hits something. From then on it brakes for what is in its way, as an unforced one always does.
    """
    drivers: list[Driver] = []

    def emit(distance: float) -> None:
        spot = path.spot(distance)
        if play.stage.is_free(spot, 3.5) and (actor := play.try_place(model, spot, LIT, speed)):
            drivers.append(play.drive(actor, path, speed, careful=not forced, forced=forced))

    places, distance = [], play.rng.uniform(*gaps)
    while prefill and distance < path.length - 5:
        places.append(distance)
        distance += play.rng.uniform(*gaps)
    for distance in reversed(places):
        if prefill and prefill(distance) and play.ego.distance(path.spot(distance)) > 8:
            emit(distance)
    gap = 0.0
    while True:
        play.remove(*(driver.actor for driver in drivers if driver.arrived))
        drivers[:] = [driver for driver in drivers if driver.actor in play.stage.actor_cache]
        if not drivers or drivers[-1].distance > gap:
            count = len(drivers)
            emit(0.0)
            gap = play.rng.uniform(*gaps) if len(drivers) > count else gap
        if forced and any(_has_hit(play, driver) for driver in drivers):
            forced = False
            for driver in drivers:
                driver.forced, driver.careful = False, True
        yield


def anywhere(distance: float) -> bool:
    return True


def outside_junctions(path: LanePath) -> Callable[[float], bool]:
    return lambda distance: not any(start <= distance <= end for start, end in path.passages)


def _has_hit(play: Play, driver: Driver) -> bool:
    """By geometry: a sensor on a vehicle that turns dormant can crash a server on a large map."""
    own = driver.actor
    near = (t for t in play.stage.actor_cache.by_id.values() if abs(t.x - own.x) < 7 and abs(t.y - own.y) < 7)
    return any(t is not own and t.is_solid and abs(t.z - own.z) < 2 and own.clearance(t) < _TOUCHING_M for t in near)
