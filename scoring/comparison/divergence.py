"""Finds the tick on which two attempts at one route cease to be the same drive."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recorder import Control, TickRecord, read_records
from recorder.attempt import TICKS_FILE

APART_M = 1.0
"""Two egos that are this far from each other count as having taken different paths."""
_LEAST_DIFFERENCE = 1e-3
"""A smaller difference, in metres, m/s or pedal travel, is none."""


@dataclass(frozen=True)
class Divergence:
    """A divergence says when two attempts first differ, and in what."""

    tick: int | None
    """The first tick on which the attempts differ. None if they never do."""
    differences: dict[str, tuple[object, object]]
    """These observations differ on `tick`. A control alone points to the agent, and anything else to the world."""
    apart_tick: int | None
    """The first tick on which the egos are `APART_M` apart."""


def find_divergence(a: Path, b: Path) -> Divergence:
    """Compares, tick by tick, the attempts in two folders."""
    first, second = (list(read_records(folder / TICKS_FILE)) for folder in (a, b))
    tick: int | None = None
    differences: dict[str, tuple[object, object]] = {}
    for ours, theirs in zip(map(_observations, first), map(_observations, second), strict=False):
        if tick is None:
            differences = {name: (ours[name], theirs[name]) for name in ours if _differ(ours[name], theirs[name])}
            tick = ours["tick"][0] if differences else None
        if math.dist(ours["location"], theirs["location"]) >= APART_M:
            return Divergence(tick, differences, ours["tick"][0])
    if tick is None and len(first) != len(second):
        return Divergence(min(len(first), len(second)) + 1, {"ticks": (len(first), len(second))}, None)
    return Divergence(tick, differences, None)


def _observations(tick: TickRecord) -> dict[str, Any]:
    """Returns what is compared of a tick, by the names that users see. Each is a text or a tuple of numbers."""
    detail = tick.detail
    assert detail is not None
    control = detail.requested_control or Control()
    return {
        "tick": (tick.tick,),
        "location": detail.ego.location[:2],
        "speed": (tick.ego_speed,),
        "control": (control.throttle, control.steer, control.brake),
        "traffic (count, mean speed)": (detail.background_count, detail.background_speed or 0.0),
        "light": tick.traffic_light_state.value,
        "collision": str(tick.collision_impulse is not None),
        "scenario events": ", ".join(event.event for event in detail.scenario_events),
    }


def _differ(first: Any, second: Any) -> bool:
    if isinstance(first, str):
        return bool(first != second)
    return math.dist(first, second) > _LEAST_DIFFERENCE
