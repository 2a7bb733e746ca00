"""Thins a dense plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

_LANE_CHANGES = ("CHANGELANELEFT", "CHANGELANERIGHT")


def downsample_route(route: Sequence[tuple[Any, Any]], sample_factor: float) -> list[int]:
    """The indices of both ends, of lane changes, of changes of option, and of a point after each such distance."""
    kept, since_m = [0][: len(route)], 0.0
    for index in range(1, len(route)):
        (before, earlier), (here, option) = route[index - 1], route[index]
        turns = option.name in _LANE_CHANGES or (option != earlier and earlier.name not in _LANE_CHANGES)
        if turns or since_m > sample_factor or index == len(route) - 1:
            kept.append(index)
            since_m = 0.0
        else:
            since_m += here.location.distance(before.location)
    return kept
