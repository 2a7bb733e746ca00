"""Result files go by the rules that made them, in whatever layout people keep them."""

import json

import pytest

from recorder import InputError
from scoring.comparison.figures import shared_rule_sets
from scoring.statistics.summary import summarise
from tachograph.api.loading import Selection, load, load_sides
from tests.support.logs import record, write_results

HIT = {"collisions_vehicle": ["hit"]}
SAMPLE = dict.fromkeys(["acceleration", "angular_velocity", "forward_vector", "right_vector"], (0, 0, 0))
STILL = json.dumps(dict.fromkeys(range(20), SAMPLE))


def slow(*percentages):
    return {"min_speed_infractions": [f"Average speed is {x}% of the surrounding traffic's one" for x in percentages]}


def version_2(route_id, score=100.0, **infractions):
    labels = "scenario_name", "weather_id", "save_name", "town_name"
    found = record(route_id, score, **slow() | infractions)
    return {key: value for key, value in found.items() if key not in labels}


def version_1(route_id, score=100.0, **infractions):
    return version_2(route_id, score, **infractions) | {
        "route_id": f"RouteScenario_{route_id}",
        "infractions": infractions,
    }


def scored(*paths, **options):
    evaluation = load(paths, Selection(**options))
    summaries = {rules.name: summarise(evaluation, rules) for rules in evaluation.rule_sets}
    return summaries, " ".join(evaluation.notices)


def driving_scores(*paths, **options):
    return {name: pytest.approx(each.driving_score) for name, each in scored(*paths, **options)[0].items()}


def route_xml(route_id, town="Tachoville", kind="Accident", length=450):
    scenario = f'<scenario name="{kind}_1" type="{kind}"><trigger_point x="0" y="0" z="0" yaw="0"/></scenario>'
    waypoints = f'<waypoints><position x="0" y="0" z="0"/><position x="{length}" y="0" z="0"/></waypoints>'
    return f'<routes><route id="{route_id}" town="{town}">{waypoints}<scenarios>{scenario}</scenarios></route></routes>'


@pytest.mark.parametrize(
    ("given", "rules"),
    [
        (record("1", 60, **HIT, **slow(50.0, 120.0)), ["bench2drive"]),
        (version_2("1", 55.364381, **HIT, **slow(99.11, 75.07)), ["leaderboard-2.0"]),
        (version_2("1", 55.4545, **HIT, **slow(99.11, 75.07)), ["leaderboard-2.1"]),
        (version_2("1", 50, collisions_pedestrian=["hit"]), ["leaderboard-2.0", "leaderboard-2.1"]),
        (version_2("1", 100, **slow(50.0)), ["bench2drive"]),
        (version_1("1", 80, stop_infraction=["ran"]), ["leaderboard-1.0"]),
        (version_1("1", 100, stop_infraction=["ran"]), ["longest6-v1"]),
        (version_2("1", 60, collisions_vehicle=["hit", {"at": [1, 2]}], overtake=[]), ["bench2drive-speed"]),
        (version_2("1", 70, overtake=["did not", None]), ["bench2drive-speed"]),
        (record("1", 55, **HIT), ["stored"]),
    ],
)
def test_a_file_goes_by_the_rules_that_give_its_scores(tmp_path, given, rules):
    summaries, notices = scored(write_results(tmp_path / "a.json", given))
    ((name, summary),) = summaries.items()
    assert (name, summary.own_rules, summary.driving_score) == (rules[0], rules, given["scores"]["score_composed"])
    assert ("alike" in notices, "RouteScenario_1_rep0" in notices) == (len(rules) > 1, name == "stored")
    assert sum(summary.infractions_per_km.values()) == 2 * sum(
        isinstance(m, str) for ms in given["infractions"].values() for m in ms
    )


def test_one_impossible_record_among_many_does_not_spoil_its_file(tmp_path):
    impossible = record("0", 0, **slow(50.0))
    summaries, notices = scored(write_results(tmp_path / "a.json", impossible, *(record(n) for n in range(1, 20))))
    assert summaries["bench2drive"].driving_score == 95 and "RouteScenario_0_rep0" in notices
    assert list(scored(write_results(tmp_path / "a.json", impossible, record(1)))[0]) == ["stored"]


def test_scores_are_converted_where_the_messages_allow_it(tmp_path):
    file = write_results(tmp_path / "a.json", version_2("1", 51, **HIT, **slow(50.0)))
    (harsher := tmp_path / "harsher.toml").write_text('base = "bench2drive"\ncoefficients.collision_vehicle = 0.55')
    found = driving_scores(file, rules=["leaderboard-2.0", "leaderboard-2.1", "bench2drive", harsher])
    assert list(found.values()) == [51, 100 / 1.9, 60, 55]
    assert "converted from leaderboard-2.0" in scored(file, rules=["bench2drive"])[1]
    with pytest.raises(InputError, match=r"under bench2drive, whose messages do not tell a leaderboard-2\.0 score"):
        scored(write_results(tmp_path / "b.json", record("1")), rules=["leaderboard-2.0"])


def test_rules_are_never_pooled_or_compared_but_a_file_that_fits_both_goes_with_either(tmp_path):
    files = {"2.0": version_2("1", 60, **HIT), "2.1": version_2("2", 58.823529, **HIT), "both": version_2("3")}
    old, new, both = (write_results(tmp_path / f"{name}.json", each) for name, each in files.items())
    with pytest.raises(
        InputError, match=r"under leaderboard-2\.0, and .* under leaderboard-2\.1; score them separately"
    ):
        scored(old, new)
    with pytest.raises(InputError, match="different rules cannot be compared"):
        shared_rule_sets(*load_sides([[old], [new]], Selection()))
    assert (
        list(scored(both, new)[0]) == shared_rule_sets(*load_sides([[both], [new]], Selection())) == ["leaderboard-2.1"]
    )


def test_leaderboard_1_repeats_a_route_under_one_name(tmp_path):
    (summary,) = scored(write_results(tmp_path / "a.json", version_1(0), version_1(0, 60, **HIT)))[0].values()
    assert (summary.routes_expected, summary.repetitions, summary.driving_score) == (1, 2, 80)


def test_folders_of_seeds_are_repetitions_when_told_and_a_folder_of_route_files_is_a_route_list(tmp_path):
    seeds = [
        write_results(tmp_path / f"all/seed{n}/7.json", each).parent
        for n, each in enumerate([record(7), record(7, 60, **HIT)])
    ]
    with pytest.raises(InputError, match="give --as-repetitions"):
        scored(*seeds)
    assert driving_scores(*seeds, as_repetitions=True) == {"bench2drive": 80}
    assert driving_scores(tmp_path / "all", as_repetitions=True) == {"bench2drive": 80}
    (tmp_path / "routes").mkdir()
    for name, route_id in ("7", 7), ("8", 8), ("copy of 8", 8):
        (tmp_path / f"routes/{name}.xml").write_text(route_xml(route_id))
    assert driving_scores(seeds[0], routes=tmp_path / "routes") == {"bench2drive": 50}


@pytest.mark.parametrize(
    ("other", "problem"),
    [
        ({"town": "Town12"}, "town .Tachoville against Town12"),
        ({"kind": "ControlLoss"}, "scenario .Accident_1 against ControlLoss_1"),
        ({"length": 2000}, "length .500.0 m against about 2000 m"),
    ],
)
@pytest.mark.parametrize("option", ["routes", "only"])
def test_a_record_is_refused_against_another_route_of_its_id(tmp_path, other, problem, option):
    (tmp_path / "routes.xml").write_text(route_xml(1, **other))
    with pytest.raises(InputError, match=f"not the same as the one of that id.*{problem}"):
        scored(write_results(tmp_path / "a.json", record(1)), **{option: tmp_path / "routes.xml"})


@pytest.mark.parametrize(
    ("place", "text", "comfort", "notice"),
    [
        ("save_1_0/metric_info.json", STILL, 100, ""),
        ("myroutes_save_1_0/metric_info.json", STILL, 100, ""),
        ("save_1_0/debug/metric/metric_info.json", STILL, 100, ""),
        ("other/metric_info.json", STILL, None, "match no record"),
        ("save_1_0/metric_info.json", STILL[:50], None, "comfort does without it"),
        ("save_1_0/meta/0001.json", '{"spe', None, "0001.json: not JSON"),
        ("save_1_0/thoughts.jsonl", '{"text": "go"}', None, ""),
    ],
)
def test_an_agents_own_files_never_stop_the_scoring(tmp_path, place, text, comfort, notice):
    write_results(tmp_path / "results.json", record(1))
    (tmp_path / place).parent.mkdir(parents=True)
    (tmp_path / place).write_text(text)
    summaries, notices = scored(tmp_path)
    summary = summaries["bench2drive"]
    assert (summary.driving_score, summary.comfort, "comfort" in summary.unavailable) == (100, comfort, comfort is None)
    assert notice in notices and bool(notice) == bool(notices)


def test_an_unfinished_checkpoint_and_its_stale_records_are_named(tmp_path):
    (file := tmp_path / "a.json").write_text(
        json.dumps({"_checkpoint": {"progress": [1, 220], "records": [record(1), record(2)]}})
    )
    notices = scored(file)[1]
    assert "a.json at 1 of 220" in notices and "stale (1): RouteScenario_2_rep0" in notices


def test_the_normalised_score_counts_infractions_per_kilometre(tmp_path):
    lanes = ["Agent went outside its route lanes for about 60.0 meters (1.0% of the completed route)"]
    given = version_2(1, collisions_vehicle=["a", "b"], red_light=["c"], outside_route_lanes=lanes, **slow(80.0))
    given["meta"]["route_length"] = 12000
    given["scores"] = {"score_route": 50, "score_penalty": 0.2345112, "score_composed": 11.72556}
    summaries, _ = scored(
        write_results(tmp_path / "a.json", given), rules=["leaderboard-2.0", "leaderboard-2.1", "bench2drive"]
    )
    assert [each.driving_score for each in summaries.values()] == pytest.approx([11.72556, 17.1875, 12.474])
    assert summaries["leaderboard-2.0"].normalised_driving_score == pytest.approx(16.537942)


def test_fail2drives_figures_compare_twins_overall_and_by_class(tmp_path):
    crashed = version_2(1095, 100) | {"status": "Failed - Agent crashed"}
    crashed["scores"] |= {"score_route": 20, "score_composed": 20}
    drives = version_2(0), version_2(1000, 60, **HIT), version_2(95, 85, **slow(50.0)), crashed
    groups = scored(write_results(tmp_path / "a.json", *drives))[0]["leaderboard-2.0"].fail2drive
    overall = groups["overall"]
    assert list(groups) == ["overall", "Visual-lat", "Behavior"]
    assert list(vars(overall.base).values()) == pytest.approx([92.5, 100, 2 * 92.5 * 100 / 192.5])
    assert list(vars(overall.generalization).values()) == pytest.approx([40, 50, 4000 / 90])
    assert (overall.change_percent.success_rate, overall.pairs) == (-50, 2)
    assert overall.interval[0] < -52.5 < overall.interval[1]
    assert groups["Visual-lat"].generalization.harmonic_mean == 0
