"""Scores over many routes. Repetitions of a route are averaged first, so every route weighs the same."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict

from recorder import EndReason
from recorder.attempt import Gap
from recorder.run import route_name
from scoring.bench2drive.abilities import ABILITIES, FORMULAS, TRAFFIC_SIGNS, traffic_signs_credit
from scoring.bench2drive.speed import efficiency
from scoring.evaluation import Evaluation
from scoring.noise import rerun_noise
from scoring.results import Result
from scoring.rule_sets import RuleSet
from scoring.score import COEFFICIENT_OF, RouteRow, mean_scores

_LEAST_KM = 0.001


def summarise(evaluation: Evaluation, rules: RuleSet) -> dict[str, object]:
    results = evaluation.results[rules.name]
    present = {result.route for result in results}
    missing = [route for route in evaluation.route_ids() if route not in present]
    gaps = {route_name(*key): gap for key, gap in evaluation.gaps.items()}
    rows = _route_rows(results)
    whole = [result for result in results if not result.is_lost]
    noise = rerun_noise(_by_route(whole, lambda result: result.score.score_composed))
    over_present = mean_scores(rows)
    summary: dict[str, object] = asdict(mean_scores(rows + [(0.0, 0.0, 0.0, 0.0)] * len(missing)))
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
        "routes_cut_short": [r.record.route_id for r in results if r.score.failed_by(EndReason.CUT_SHORT)],
        "routes_unfinished": [name for name, gap in gaps.items() if gap is Gap.UNFINISHED],
        "routes_without_result": {name: gap.value for name, gap in gaps.items()},
        "routes_redriven": evaluation.redriven,
        "repetitions": evaluation.repetitions,
        "repetitions_missing": [route_name(route, n) for route, n in evaluation.without_result() if route in present],
        "rerun_noise": noise and asdict(noise),
        "infractions_per_km": infractions_per_km(results),
        "engine": evaluation.setup.server.engine if evaluation.setup else None,
        "collects_data": bool(evaluation.setup and evaluation.setup.collects_data),
        "scenario_source": evaluation.setup.scenario_source if evaluation.setup else None,
    }
    if rules.has_bench2drive_metrics:
        by_formula = {formula: _abilities(results, formula) for formula in FORMULAS}
        with_motion = results if all(result.motion_source for result in results) else []
        summary |= {
            "efficiency": _mean(results, lambda result: efficiency(result.score)),
            "comfort": _mean(with_motion, lambda result: result.comfort, scale=100),
            "comfort_corrected": _mean(with_motion, lambda result: result.corrected_comfort, scale=100),
            "abilities": by_formula[FORMULAS[0]],
            "abilities_by_formula": by_formula,
        }
    return summary


def _route_rows(results: Sequence[Result]) -> list[RouteRow]:
    columns = (
        _per_route(results, lambda result: result.score.score_composed),
        _per_route(results, lambda result: result.success),
        _per_route(results, lambda result: result.score.score_route),
        _per_route(results, lambda result: result.score.score_penalty),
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
        weight = 1 / repetitions[result.route]
        km += weight * (result.record.meta.route_length or 0.0) / 1000 * result.score.score_route / 100
        for kind in totals:
            found = result.score.infractions[kind]
            if kind == "outside_route_lanes":
                totals[kind] += weight * sum(each.amount or 0.0 for each in found) / 1000
            else:
                totals[kind] += weight * len(found)
    divisor = max(km, _LEAST_KM)
    return {kind: round(n if kind == "outside_route_lanes" else n / divisor, 3) for kind, n in totals.items()}


def _abilities(results: Sequence[Result], formula: str) -> dict[str, float | None]:
    """Each ability over the routes present, as officially. None if it lacks routes or a junction threshold."""

    def credit(result: Result) -> float:
        obeyed = not (result.score.infractions["red_light"] or result.score.infractions["stop_infraction"])
        beyond = result.score.score_route / 100 > (result.junction_threshold or 0.0)
        return traffic_signs_credit(formula, result.success, obeyed and beyond)

    scores: dict[str, float | None] = {}
    for name, types in ABILITIES.items():
        routes = [result for result in results if result.scenario_type in types and result.tests_ability]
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
