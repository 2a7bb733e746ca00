"""Scores over many routes. Repetitions of a route are averaged first, so every route weighs the same."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass

from recorder import EndReason
from recorder.attempt import Gap
from recorder.run import route_name
from scoring.bench2drive.abilities import ABILITIES, FORMULAS, TRAFFIC_SIGNS, traffic_signs_credit
from scoring.bench2drive.speed import efficiency
from scoring.coefficients import COEFFICIENT_OF
from scoring.evaluation import Evaluation
from scoring.noise import rerun_noise
from scoring.results import Result
from scoring.rule_sets import RuleSet
from scoring.score import COMPLETED, FAILURES, PERFECT, RouteScore

_METRES = re.compile(r"about (\d+\.?\d*) meters")
_LEAST_KM = 0.001


@dataclass(frozen=True)
class GlobalScores:
    """Percentages, but for the penalty, which runs from 0 to 1."""

    driving_score: float
    success_rate: float
    driving_score_std: float
    """Between routes. It says nothing of the noise of driving one route again."""
    route_completion: float
    penalty: float


_Row = tuple[float, float, float, float]
"""One route's composed score, success (0 to 1), completion and penalty."""


def compute_global_scores(scores: Iterable[RouteScore]) -> GlobalScores:
    """Over routes scored under `core`, as `compute_route_score` returns them."""
    return _global_scores(
        [(s.score_composed, s.status in (PERFECT, COMPLETED), s.score_route, s.score_penalty) for s in scores]
    )


def summarise(evaluation: Evaluation, rules: RuleSet) -> dict[str, object]:
    results = evaluation.results[rules.name]
    present = {result.route for result in results}
    missing = [route for route in evaluation.route_ids() if route not in present]
    gaps = {route_name(*key): gap for key, gap in evaluation.gaps.items()}
    rows = route_rows(results)
    whole = [result for result in results if not result.is_lost]
    noise = rerun_noise(_by_route(whole, lambda result: result.record.scores.score_composed))
    over_present = _global_scores(rows)
    summary: dict[str, object] = asdict(_global_scores(rows + [(0.0, 0.0, 0.0, 0.0)] * len(missing)))
    if not rows and not missing:
        summary = dict.fromkeys(summary)
    summary |= {
        "over": "routes present" if evaluation.routes is None else "route list",
        "routes_expected": len(rows) + len(missing),
        "routes_scored": len(rows),
        "driving_score_present": over_present.driving_score if rows else None,
        "success_rate_present": over_present.success_rate if rows else None,
        "routes_missing": missing,
        "routes_unsupported": evaluation.unsupported,
        "routes_lost": [result.record.route_id for result in results if result.is_lost]
        + [name for name, gap in gaps.items() if gap is Gap.LOST],
        "routes_cut_short": [r.record.route_id for r in results if FAILURES[EndReason.CUT_SHORT] in r.record.status],
        "routes_unfinished": [name for name, gap in gaps.items() if gap is Gap.UNFINISHED],
        "routes_without_result": {name: gap.value for name, gap in gaps.items()},
        "routes_redriven": evaluation.redriven,
        "repetitions": evaluation.repetitions,
        "repetitions_missing": [route_name(route, n) for route, n in evaluation.without_result() if route in present],
        "rerun_noise": noise and asdict(noise),
        "infractions_per_km": infractions_per_km(results),
        "engine": evaluation.setup.server.engine if evaluation.setup else None,
        "scenario_source": evaluation.setup.scenario_source if evaluation.setup else None,
    }
    if not rules.is_core:
        by_formula = {formula: _abilities(results, formula) for formula in FORMULAS}
        with_motion = results if all(result.motion_source for result in results) else []
        summary |= {
            "efficiency": _mean(results, lambda r: efficiency(r.record.infractions.get("min_speed_infractions", []))),
            "comfort": _mean(with_motion, lambda result: result.comfort, scale=100),
            "comfort_corrected": _mean(with_motion, lambda result: result.corrected_comfort, scale=100),
            "abilities": by_formula[FORMULAS[0]],
            "abilities_by_formula": by_formula,
        }
    return summary


def route_rows(results: Sequence[Result]) -> list[_Row]:
    columns = (
        _per_route(results, lambda result: result.record.scores.score_composed),
        _per_route(results, lambda result: result.success),
        _per_route(results, lambda result: result.record.scores.score_route),
        _per_route(results, lambda result: result.record.scores.score_penalty),
    )
    return list(zip(*columns, strict=True))


def infractions_per_km(results: Sequence[Result]) -> dict[str, float] | None:
    """As officially, `outside_route_lanes` is not a rate but the kilometres driven outside them."""
    if not results or any(result.record.meta.route_length is None for result in results):
        return None
    repetitions = Counter(result.route for result in results)
    km = 0.0
    totals = dict.fromkeys(COEFFICIENT_OF, 0.0)
    for result in results:
        record, weight = result.record, 1 / repetitions[result.route]
        km += weight * (record.meta.route_length or 0.0) / 1000 * record.scores.score_route / 100
        for kind in totals:
            messages = record.infractions.get(kind, [])
            if kind == "outside_route_lanes":
                totals[kind] += weight * sum(map(float, _METRES.findall(" ".join(messages)))) / 1000
            else:
                totals[kind] += weight * len(messages)
    divisor = max(km, _LEAST_KM)
    return {kind: round(n if kind == "outside_route_lanes" else n / divisor, 3) for kind, n in totals.items()}


def _global_scores(rows: Sequence[_Row]) -> GlobalScores:
    if not rows:
        return GlobalScores(0.0, 0.0, 0.0, 0.0, 0.0)
    composed, success, completion, penalty = (statistics.fmean(column) for column in zip(*rows, strict=True))
    spread = statistics.stdev(row[0] for row in rows) if len(rows) > 1 else 0.0
    return GlobalScores(composed, 100 * success, spread, completion, penalty)


def _abilities(results: Sequence[Result], formula: str) -> dict[str, float | None]:
    """Over the routes present, as officially. None where there is no route, or no junction threshold."""

    def credit(result: Result) -> float:
        record = result.record
        obeyed = not (record.infractions.get("red_light") or record.infractions.get("stop_infraction"))
        beyond = record.scores.score_route / 100 > (result.junction_threshold or 0.0)
        return traffic_signs_credit(formula, result.success, obeyed and beyond)

    scores: dict[str, float | None] = {}
    for name, types in ABILITIES.items():
        routes = [result for result in results if result.scenario_type in types]
        if name != TRAFFIC_SIGNS:
            scores[name] = _mean(routes, lambda result: result.success, scale=100)
        else:
            known = all(result.junction_threshold is not None for result in routes)
            scores[name] = _mean(routes, credit, scale=100) if known else None
    values = [value for value in scores.values() if value is not None]
    return scores | {"mean": statistics.fmean(values) if len(values) == len(scores) else None}


def _by_route(results: Sequence[Result], value: Callable[[Result], float | None]) -> dict[str, list[float]]:
    values = defaultdict(list)
    for result in results:
        if (number := value(result)) is not None:
            values[result.route].append(number)
    return values


def _per_route(results: Sequence[Result], value: Callable[[Result], float | None]) -> list[float]:
    return [statistics.fmean(repetitions) for repetitions in _by_route(results, value).values()]


def _mean(results: Sequence[Result], value: Callable[[Result], float | None], scale: float = 1) -> float | None:
    routes = _per_route(results, value)
    return scale * statistics.fmean(routes) if routes else None
