"""Which of a file's routes a command is about."""

import itertools
import math
from collections.abc import Callable, Collection
from pathlib import Path

from executor.config import RouteChoice
from recorder import InputError
from recorder.episode_spec import Route
from scenarios.route_file import RouteFile
from scoring.conditions import ListedRoute
from scoring.reading.branches import read_branches
from scoring.reading.load import evaluate


def selected(file: RouteFile, choice: RouteChoice) -> list[Route]:
    """Returns the routes that meet every condition, in the file's order."""
    routes = list(file.subset(choice.routes_subset))
    routes = _matching(file, routes, "town", choice.town, lambda route: [route.town])
    routes = _matching(file, routes, "scenario type", choice.type, lambda route: [s.type for s in route.scenarios])
    if choice.failed_in:
        failed = _failed_in(choice.failed_in, file)
        routes = [route for route in routes if route.id in failed]
    if not routes:
        raise InputError(f"{file.path}: no route meets all the conditions")
    return routes


def listed(route: Route) -> ListedRoute:
    """Returns what a result can be held against, to tell whether it is of this route."""
    return ListedRoute(
        **dict(route.info()),
        scenario_names=tuple(scenario.name for scenario in route.scenarios),
        keypoint_legs_m=tuple(itertools.starmap(math.dist, itertools.pairwise(route.keypoints))),
    )


def _matching(
    file: RouteFile, routes: list[Route], what: str, given: Collection[str], names_of: Callable[[Route], list[str]]
) -> list[Route]:
    """Returns the routes that have one of the given names, or all if none is given. Refuses an unknown name."""
    wanted = {name.strip().casefold(): name for each in given for name in each.split(",")}
    known = {name.casefold(): name for route in file.routes for name in names_of(route)}
    unknown = wanted.keys() - known.keys()
    if unknown:
        name = next(iter(unknown))
        raise InputError(f"{file.path}: has no {what} {wanted[name]}; it has {', '.join(sorted(known.values()))}")
    return [route for route in routes if not wanted or any(name.casefold() in wanted for name in names_of(route))]


def _failed_in(path: Path, file: RouteFile) -> set[str]:
    """Returns the ids of the routes with a drive that was no success. One without a result has not failed.

    A branch is cut short on purpose, so it has failed only if it has repeated or replaced its source's failure.
    """
    evaluation = evaluate([path], only=[listed(route) for route in file.routes])
    if evaluation.setup and evaluation.setup.branching:
        failed = (each.route for each in read_branches([path]) if each.outcome in ("repeated", "replaced"))
        return set(evaluation.route_ids()).intersection(failed)
    return {each.route for each in evaluation.main_results if not (each.success or each.is_lost)}
