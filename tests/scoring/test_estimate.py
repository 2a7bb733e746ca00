"""The order of driving, and what is concluded from a beginning of it."""

import json
import random
from collections import Counter

import pytest

from recorder import EndReason
from recorder.episode_spec import RouteInfo
from scoring.statistics.estimate import UNKNOWN, Bounds, SampledDrive, decide, estimate
from scoring.statistics.order import driving_order
from tests.support.commands import scores, succeeds
from tests.support.logs import make_meta, straight_drive, write_run


def routes(*counts):
    kinds = [f"type{kind}" for kind, count in enumerate(counts) for _ in range(count)]
    return [
        RouteInfo(id=str(n), town=f"Town{n % 3}", fingerprint="", scenario_types=(kind,))
        for n, kind in enumerate(kinds)
    ]


def exact(values):
    return [Bounds(value, value) for value in values]


@pytest.mark.parametrize(("counts", "each_part"), [([5] * 44, [1] * 44), ([4, 4, 8, 4, 4, 4], [1, 1, 2, 1, 1, 1])])
def test_each_part_of_the_order_has_its_share_of_every_type(counts, each_part):
    listed = {route.id: route for route in routes(*counts)}
    order = [listed[name] for name, _ in driving_order(list(listed.values()), 3)]
    assert sorted(route.id for route in order) == sorted(listed)
    for start in range(0, len(order), sum(each_part)):
        kinds = Counter(route.scenario_types for route in order[start : start + sum(each_part)])
        assert [kinds[f"type{n}",] for n in range(len(counts))] == each_part


def test_every_route_is_as_likely_to_come_early_whatever_its_town_and_its_place_in_the_file():
    listed = routes(*[1] * 26)
    early = Counter(name for seed in range(400) for name, _ in driving_order(listed, seed)[:13])
    assert len(early) == 26 and 160 < min(early.values()) <= max(early.values()) < 240
    assert driving_order(listed, 5) == driving_order(listed[::-1], 5)


def test_the_seed_decides_the_order_and_repetitions_come_last():
    listed = routes(*[5] * 10)
    assert driving_order(listed, 1) == driving_order(listed, 1) != driving_order(listed, 2)
    assert [n for _, n in driving_order(listed, 1, 2)] == [0] * 50 + [1] * 50


def test_an_agent_that_has_not_failed_yet_is_not_certain_to_be_perfect():
    found = estimate([SampledDrive(100.0, True)] * 44, 220)
    assert (found.driving_score, found.driving_score_interval[1]) == (100, 100)
    assert 85 < found.success_rate_interval[0] < found.driving_score_interval[0] < 97
    assert estimate([SampledDrive(100.0, True)] * 9, 220) is estimate([SampledDrive(100.0, True)] * 220, 220) is None


def test_equal_sides_are_seldom_called_different_over_all_the_looks_and_unequal_ones_soon():
    draw = random.Random(1)
    noise = [[draw.gauss(0, 30) for _ in range(220)] for _ in range(400)]
    assert sum(decide(exact(each), 220) is not None for each in noise) <= 20
    found = decide(exact(value - 25 for value in noise[0]), 220)
    assert (found.routes, found.difference < 0, decide(exact([0.0] * 220), 220)) == (44, True, None)


def test_no_side_is_called_better_if_the_lost_routes_could_undo_that():
    gains, lost = exact([21.0, 22.0, 20.0]), [UNKNOWN.minus(Bounds(80.0, 80.0))] * 2
    assert decide(gains * 7, 21).difference == pytest.approx(21, abs=0.2)
    assert decide((gains + lost) * 4, 20) is None
    assert decide((exact([-70.0, -71.0, -72.0]) * 3 + lost[:1]) * 2, 20).difference < 0


def test_results_beyond_a_route_that_is_still_to_come_do_not_sway_the_estimate_and_a_lost_one_counts_as_0(tmp_path):
    ids = [route for route, _ in driving_order([make_meta(str(n)).route for n in range(18)], 0)]
    half = {"ticks": straight_drive([50] * 20), "reason": EndReason.AGENT_CRASHED}
    attempts = [{"meta": make_meta(route), **half} for route in ids[:11]]
    attempts[4]["reason"] = EndReason.SIMULATION_CRASHED
    attempts += [{"meta": make_meta(ids[11]), **half, "reason": None}, *({"meta": make_meta(r)} for r in ids[12:])]
    run = write_run(tmp_path / "run", sorted(attempts, key=lambda attempt: int(attempt["meta"].route.id)))
    summary, status = scores(run)["bench2drive"]["summary"], json.loads(succeeds("status", run, "--json"))
    assert (summary["estimate"]["drives"], summary["estimate"]["success_rate"]) == (11, 0)
    assert summary["estimate"]["driving_score"] == pytest.approx(40 * 10 / 11)
    assert status["estimate"] == summary["estimate"] and status["success_rate"] == pytest.approx(100 * 6 / 17)
    for command in "score", "status":
        assert "Estimate of the full run under bench2drive, from its first 11 drives" in succeeds(command, run)
