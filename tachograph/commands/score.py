import functools
import itertools
import json
from collections.abc import Sequence
from pathlib import Path

from recorder import InputError
from scenarios.carla_api import require_carla
from scenarios.route_file import RouteFile, read_route_file
from scoring.bench2drive.abilities import junction_threshold
from scoring.evaluation import Evaluation, evaluate
from scoring.results import Result
from scoring.rule_sets import find_rule_set
from scoring.summary import summarise
from simulator.maps import MapLibrary, read_map
from tachograph.score_tables import show_scores
from tachograph.terminal import tell


def score(
    paths: Sequence[Path],
    rules: Sequence[str] = (),
    routes: Path | None = None,
    maps: Path | None = None,
    as_json: bool = False,
) -> None:
    evaluation = load(paths, rules, routes, maps)
    summaries = {rule_set.name: summarise(evaluation, rule_set) for rule_set in evaluation.rule_sets}
    if as_json:
        results = evaluation.results
        print(
            json.dumps(
                {name: {"summary": summaries[name], "routes": _records(results[name])} for name in results}, indent=2
            )
        )
    else:
        show_scores(evaluation, summaries)


def load(paths: Sequence[Path], rules: Sequence[str], routes: Path | None, maps: Path | None) -> Evaluation:
    if maps and not routes:
        raise InputError("--maps is for planning the routes of --routes, so give that too")
    route_file = read_route_file(routes) if routes else None
    evaluation = evaluate(
        paths,
        [find_rule_set(name) for name in rules],
        [route.info() for route in route_file.routes] if route_file else None,
        functools.partial(_junction_thresholds, route_file, MapLibrary(maps)) if route_file and maps else None,
    )
    for notice in evaluation.notices:
        tell(notice)
    return evaluation


def _records(results: Sequence[Result]) -> list[dict[str, object]]:
    return [
        result.record.model_dump()
        | {"scenarios": [{"type": kind, "outcome": outcome} for kind, outcome in result.scenarios]}
        | {"source": str(result.source)}
        for result in results
    ]


def _junction_thresholds(route_file: RouteFile, maps: MapLibrary, ids: Sequence[str]) -> dict[str, float]:
    require_carla("--maps")
    from scenarios.planner import Planner

    thresholds: dict[str, float] = {}
    routes = sorted((route for route in route_file.routes if route.id in ids), key=lambda route: route.town)
    for town, in_town in itertools.groupby(routes, key=lambda route: route.town):
        planner = Planner(read_map(maps.find(town)))
        thresholds |= {route.id: junction_threshold(planner.plan(route)) for route in in_town}
    return thresholds
