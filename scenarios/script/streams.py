"""Sends a stream of vehicles from the start of a path to its end."""

from collections.abc import Callable

from scenarios.script.play import LIT, Play
from scenarios.script.types import Range, Script
from scenarios.stage.driver import Driver
from scenarios.stage.lane_path import LanePath
from scenarios.stage.models import TRAFFIC_CAR, Model

_TOUCHING_M = 0.05
"""Two actors whose outlines are this close have hit each other."""
_NEAR_M = 7
"""Only actors this close along both of the world's axes are tested for a hit."""
_SAME_LEVEL_M = 2
"""Actors whose heights differ by more cannot hit each other."""
_ROOM_M = 3.5
"""A new vehicle needs the lane to be empty this far ahead of its centre and behind it."""
_EMPTY_END_M = 5
"""A prefilled stream starts with no vehicle this close to the end of its path."""
_CLEAR_OF_EGO_M = 8
"""A prefilled stream starts with no vehicle this close to the ego."""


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
    """Sends vehicles along a path, at random gaps in metres, for as long as the scenario lasts.

    `prefill` says at which distances along the path vehicles may stand from the first tick.

    A forced stream holds its speed and ignores everything, the ego included, until one of its vehicles hits something.
    From then on it brakes for what is in its way, as an unforced one always does.
    """
    drivers: list[Driver] = []

    def emit(distance: float) -> None:
        spot = path.spot(distance)
        if not play.stage.is_free(spot, _ROOM_M):
            return
        actor = play.try_place(model, spot, LIT, speed)
        if actor:
            drivers.append(play.drive(actor, path, speed, careful=not forced, forced=forced))

    # The first gap is drawn even without `prefill`: to leave it out would change every later draw.
    distance = play.rng.uniform(*gaps)
    if prefill:
        places = []
        while distance < path.length - _EMPTY_END_M:
            places.append(distance)
            distance += play.rng.uniform(*gaps)
        for place in reversed(places):
            if prefill(place) and play.ego.distance(path.spot(place)) > _CLEAR_OF_EGO_M:
                emit(place)
    gap = 0.0
    while True:
        play.remove(*(driver.actor for driver in drivers if driver.arrived))
        drivers[:] = [driver for driver in drivers if driver.actor in play.stage.actor_cache]
        if not drivers or drivers[-1].distance > gap:
            count = len(drivers)
            emit(0.0)
            if len(drivers) > count:
                gap = play.rng.uniform(*gaps)
        if forced and any(_has_hit(play, driver) for driver in drivers):
            forced = False
            for driver in drivers:
                driver.forced = False
                driver.careful = True
        yield


def anywhere(distance: float) -> bool:
    """Serves as a stream's `prefill` that allows a vehicle at every distance."""
    return True


def outside_junctions(path: LanePath) -> Callable[[float], bool]:
    """Returns a `prefill` for a stream that allows vehicles everywhere on the path but in its junctions."""
    return lambda distance: not any(start <= distance <= end for start, end in path.passages)


def _has_hit(play: Play, driver: Driver) -> bool:
    """Returns whether the driver's vehicle touches another actor.

    Geometry decides, because a collision sensor on a vehicle that turns dormant can crash a server on a large map.
    """
    own = driver.actor
    actors = play.stage.actor_cache.by_id.values()
    near = (other for other in actors if abs(other.x - own.x) < _NEAR_M and abs(other.y - own.y) < _NEAR_M)
    return any(
        other is not own
        and other.is_solid
        and abs(other.z - own.z) < _SAME_LEVEL_M
        and own.clearance(other) < _TOUCHING_M
        for other in near
    )
