"""Many routes: what counts, what is refused, and the summary."""

import hashlib
import json
import shutil

import pytest

from recorder import EndReason, InputError
from recorder.writer import seal
from scoring.reading.load import evaluate
from scoring.rules.rule_files import find_rule_set
from scoring.rules.rule_sets import CORE
from scoring.statistics.summary import summarise
from tests.support.logs import (
    SETUP,
    core_ticks,
    hit,
    make_meta,
    record,
    straight_drive,
    write_bare,
    write_results,
    write_run,
)

CRASH = straight_drive(changes={10: {"collisions": [hit(10)]}})
HALF = straight_drive([5.0] * 201)


def summary(*paths, **options):
    evaluation = evaluate(paths, **options)
    return summarise(evaluation, evaluation.rule_sets[-1]).as_dict()


def routes(*ids, scenario_type=None):
    return [make_meta(route_id, scenario_type).route for route_id in ids]


def rule_file(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    return find_rule_set(str(tmp_path / "mine.toml"))


def test_a_run_is_scored_over_its_own_route_list(tmp_path):
    run = write_run(tmp_path / "run", [{"meta": make_meta("1")}, {"meta": make_meta("2"), "ticks": CRASH}], ["3", "4"])
    total = summary(run)
    assert (total["driving_score"], total["driving_score_present"]) == (40, 80)
    assert (total["routes_expected"], total["routes_scored"], total["routes_missing"]) == (4, 2, ["3", "4"])
    assert (total["success_rate"], summary(run, rule_sets=[CORE])["success_rate"]) == (25, 50)
    assert total["infractions_per_km"]["collisions_vehicle"] == 5


def test_the_first_final_attempt_counts_and_lost_routes_are_named(tmp_path):
    attempts = [
        {"meta": make_meta("1"), "ticks": HALF, "reason": None},
        {"meta": make_meta("1"), "ticks": CRASH},
        {"meta": make_meta("1")},
        {"meta": make_meta("2"), "ticks": HALF, "reason": EndReason.SIMULATION_CRASHED},
        {"meta": make_meta("3"), "ticks": HALF, "reason": None},
    ]
    total = summary(write_run(tmp_path / "run", attempts))
    assert total["driving_score"] == 60 / 3
    assert (total["routes_lost"], total["routes_unfinished"]) == (["RouteScenario_2_rep0"], ["RouteScenario_3_rep0"])


def test_an_unfinished_attempt_earns_nothing_however_it_is_named(tmp_path):
    lost = {"meta": make_meta("1"), "ticks": HALF, "reason": EndReason.SIMULATION_CRASHED}
    route = write_run(tmp_path / "run", [lost]) / "RouteScenario_1_rep0"
    for path in route, route / "attempt_001":
        assert (summary(path)["driving_score"], summary(path)["routes_missing"]) == (0, ["1"])


def test_a_lost_repetition_is_missing_and_so_is_one_that_no_route_has(tmp_path):
    lost = {"meta": make_meta("1", repetition=1), "ticks": HALF, "reason": EndReason.SIMULATION_CRASHED}
    total = summary(write_run(tmp_path / "run", [{"meta": make_meta("1"), "ticks": CRASH}, lost], repetitions=3))
    assert total["driving_score"] == 60
    assert total["repetitions_missing"] == ["RouteScenario_1_rep1", "RouteScenario_1_rep2"]


def test_a_route_that_was_lost_while_its_town_loaded_is_named(tmp_path):
    run = write_run(tmp_path / "run", [{"meta": make_meta("1")}], ["2"])
    (attempt := run / "RouteScenario_2_rep0/attempt_001").mkdir(parents=True)
    seal(attempt, EndReason.SIMULATION_CRASHED)
    assert (summary(run)["driving_score"], summary(run)["routes_lost"]) == (50, ["RouteScenario_2_rep0"])


def test_a_run_inside_another_is_named_and_left_out(tmp_path):
    run = write_run(tmp_path / "run", [{"meta": make_meta("1")}])
    inner = write_run(run / "again", [{"meta": make_meta("2"), "ticks": CRASH}])
    assert evaluate([run]).notices == [f"{inner} is a run of its own, and is left out; name it to score it."]
    assert (summary(run)["driving_score"], evaluate([run, inner]).notices) == (100, [])


def test_a_run_named_twice_or_copied_counts_once(tmp_path):
    run = write_run(tmp_path / "run", [{"meta": make_meta("1"), "ticks": CRASH}], ["2"])
    shutil.copytree(run, tmp_path / "copy")
    assert summary(run, run / "run.json", tmp_path / "copy", tmp_path) == summary(run)


def test_repetitions_are_averaged(tmp_path):
    write_results(
        tmp_path / "a.json", record("1", 100), record("1", 50, 1, collisions_pedestrian=["hit"]), record("2", 25)
    )
    total = summary(tmp_path)
    assert (total["driving_score"], total["success_rate"], total["routes_expected"]) == (50, 75, 2)
    assert (total["over"], total["repetitions_missing"]) == ("routes present", ["RouteScenario_2_rep1"])


def test_copies_that_differ_only_in_their_index_count_once(tmp_path):
    for index, name in enumerate(["a.json", "deep/b.json", "merged.json"]):
        write_results(tmp_path / name, record("1", 60) | {"index": index})
    (tmp_path / "merged_ability.json").write_text('{"Overtaking": 0.5}')
    total = summary(tmp_path, routes=routes("1", "2"))
    assert (total["driving_score"], total["routes_scored"]) == (30, 1)


def test_conflicting_records_are_an_error_naming_both_files(tmp_path):
    write_results(tmp_path / "a.json", record("1", 60))
    write_results(tmp_path / "b.json", record("1", 70))
    with pytest.raises(InputError, match=r"a\.json and .*b\.json hold different results for RouteScenario_1_rep0"):
        summary(tmp_path)


def test_a_half_written_shard_is_an_error(tmp_path):
    write_results(tmp_path / "a.json", record("1"))
    (tmp_path / "b.json").write_text('{"_checkpoint": {"rec')
    with pytest.raises(InputError, match=r"b\.json: not JSON"):
        summary(tmp_path)


def test_a_route_outside_the_route_file_is_an_error(tmp_path):
    with pytest.raises(InputError, match="route 9 is not in the route file"):
        summary(write_results(tmp_path / "a.json", record("9")), routes=routes("1"))
    other = routes("1")[0].model_copy(update={"fingerprint": "moved"})
    with pytest.raises(InputError, match="route 1 is not the same"):
        summary(write_run(tmp_path / "run", [{"meta": make_meta("1")}]), routes=[other])


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        ({"route_set": "other"}, "route file"),
        ({"agent": "other"}, "agent"),
        ({"server": SETUP.server.model_copy(update={"engine": "ue4"})}, "server"),
    ],
)
def test_unlike_runs_are_not_pooled(tmp_path, change, aspect):
    write_run(tmp_path / "a", [{"meta": make_meta("1")}])
    write_run(tmp_path / "b", [{"meta": make_meta("2", setup=SETUP.model_copy(update=change))}])
    with pytest.raises(InputError, match=f"differ in their {aspect}"):
        summary(tmp_path)


def test_shards_from_separate_route_files_pool_under_the_full_one(tmp_path):
    write_run(tmp_path / "a", [{"meta": make_meta("1")}])
    write_run(tmp_path / "b", [{"meta": make_meta("2", setup=SETUP.model_copy(update={"route_set": "other"}))}])
    assert summary(tmp_path, routes=routes("1", "2", "3", "4"))["driving_score"] == 50


def test_logs_and_result_files_are_not_pooled(tmp_path):
    write_run(tmp_path / "run", [{"meta": make_meta("1")}])
    write_results(tmp_path / "a.json", record("2"))
    with pytest.raises(InputError, match="score them separately"):
        summary(tmp_path)


def test_bare_files_of_one_name_are_different_routes(tmp_path):
    for folder, completion in ("a", 100), ("b", 50):
        (tmp_path / folder).mkdir()
        write_bare(tmp_path / folder / "ticks.jsonl", core_ticks((5, {}), ending_at=completion))
    assert summary(tmp_path)["driving_score"] == 75


def test_traffic_signs_by_both_formulas(tmp_path):
    drives = {"success": None, "clears": CRASH, "stops short": straight_drive([5.0] * 100)}
    run = write_run(tmp_path / "run", [{"meta": make_meta(n, "T_Junction"), "ticks": t} for n, t in drives.items()])
    total = summary(run)
    assert total["abilities"]["Traffic_Signs"] == 50
    assert total["abilities_by_formula"]["0.0.4"]["Traffic_Signs"] == pytest.approx(200 / 3)
    assert (total["abilities"]["Merging"], total["abilities"]["mean"]) == (None, None)


def test_traffic_signs_of_result_files_needs_the_junctions(tmp_path):
    write_results(tmp_path / "a.json", record("1", scenario="EnterActorFlow_1"))
    assert summary(tmp_path)["abilities"]["Merging"] == 100
    assert summary(tmp_path)["abilities"]["Traffic_Signs"] is None
    given = {"routes": routes("1", scenario_type="EnterActorFlow"), "junction_thresholds": lambda ids: {"1": 0.5}}
    assert summary(tmp_path, **given)["abilities"]["Traffic_Signs"] == 100


def test_comfort_of_result_files_needs_a_metric_file_for_each(tmp_path):
    sample = dict.fromkeys(["acceleration", "forward_vector", "right_vector"], (0, 0, 0))
    write_results(tmp_path / "a.json", record("1"), record("2"))
    for name, yaw_rate, expected in ("save_1_0", 0, None), ("save_2_0", 5, 50):
        (tmp_path / name).mkdir()
        samples = {step: sample | {"angular_velocity": (0, 0, yaw_rate)} for step in range(20)}
        (tmp_path / name / "metric_info.json").write_text(json.dumps(samples))
        assert summary(tmp_path)["comfort"] == expected


def test_a_rule_file_goes_by_its_name_and_hash(tmp_path):
    text = 'base = "bench2drive"\n[coefficients]\ncollision_vehicle = 0.1\n'
    rules = rule_file(tmp_path, text)
    assert rules.name == f"mine.toml@{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    run = write_run(tmp_path / "run", [{"meta": make_meta("1"), "ticks": CRASH}])
    assert (summary(run, rule_sets=[rules])["driving_score"], summary(run)["driving_score"]) == (10, 60)


def test_changed_thresholds_rescore_a_log(tmp_path):
    run = write_run(tmp_path / "run", [{"meta": make_meta("1")}])
    rules = rule_file(tmp_path, 'base = "bench2drive"\nthresholds.tick_cap = 201')
    (result,) = evaluate([run], [rules]).results[rules.name]
    assert (result.score.status, result.score.score_composed) == ("Failed - TickRuntime", 50)
    assert result.simulated_s == 10.1


def test_changed_coefficients_are_applied_to_imported_infractions(tmp_path):
    lanes = ["Agent went outside its route lanes for about 9.0 meters (20.0% of the completed route)"]
    first = record("1", 28.8, collisions_vehicle=["a", "b"], outside_route_lanes=lanes)
    write_results(tmp_path / "a.json", first, record("2", 70.001, red_light=["stored scores stand"]))
    rules = rule_file(tmp_path, 'base = "bench2drive"\ncoefficients.collision_vehicle = 0.5')
    results = evaluate([tmp_path], [rules]).results[rules.name]
    assert [result.score.score_composed for result in results] == [20, 70.001]


def test_result_files_cannot_take_rules_that_need_ticks(tmp_path):
    write_results(tmp_path / "a.json", record("1"))
    for rules in CORE, rule_file(tmp_path, 'base = "bench2drive"\nthresholds.blocked_s = 30'):
        with pytest.raises(InputError, match="has no ticks"):
            summary(tmp_path, rule_sets=[rules])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "base: Field required"),
        ("base = core", "not TOML"),
        ('base = "core"\ncoefficients.red_lihgt = 0.5', "no coefficient red_lihgt"),
        ('base = "core"\ncoefficients.red_light = 1.5', "less than or equal to 1"),
        ('base = "core"\ncoefficients.outside_route_lanes = 0.5', "no coefficient outside_route_lanes"),
        ('base = "core"\nthresholds.deviation_m = 5', "deviation_m: Extra inputs"),
    ],
)
def test_a_bad_rule_file_is_refused(tmp_path, text, problem):
    with pytest.raises(InputError, match=f"mine.toml: .*{problem}"):
        rule_file(tmp_path, text)
