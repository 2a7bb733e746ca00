"""Holds results against the routes of a route file, whose ids alone say little: many files number theirs from 0."""

import re
from pathlib import Path

from recorder import InputError
from recorder.attempt import RouteInfo
from scoring.records import Record

_SLACK_M = 20.0


class ListedRoute(RouteInfo):
    """What a route file says of a route, and a record may contradict."""

    scenario_names: tuple[str, ...]
    keypoint_legs_m: tuple[float, ...]
    """The straight distances from each keypoint to the next."""


def check_record(record: Record, route: RouteInfo, source: Path) -> None:
    if problem := _contradiction(record, route):
        raise InputError(
            f"{source}: route {route.id} is not the same as the one of that id in the route file: {problem}"
        )


def _contradiction(record: Record, route: RouteInfo) -> str | None:
    towns = {town.casefold().removesuffix("_opt") for town in (record.town_name or route.town, route.town)}
    if len(towns) > 1:
        return f"it is in {record.town_name}, and that one in {route.town}"
    if not isinstance(route, ListedRoute):
        return None
    kinds = {re.sub(r"_\d+$", "", name).casefold() for name in (*route.scenario_names, *route.scenario_types)}
    if record.scenario_name and kinds and re.sub(r"_\d+$", "", record.scenario_name).casefold() not in kinds:
        return f"it has {record.scenario_name}, and that one {route.scenario_names[0]}"
    # No route is much shorter than its keypoints are apart. Only one with few of them can be far longer.
    length, straight = record.meta.route_length, sum(route.keypoint_legs_m)
    is_too_long = len(route.keypoint_legs_m) >= 5 and (length or 0.0) > 3 * straight + 10 * _SLACK_M
    if length and (length < straight / 2 - _SLACK_M or is_too_long):
        return f"it is {length:.0f} m long, and that one about {straight:.0f} m"
    return None
