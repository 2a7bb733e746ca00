import json

import pytest

from recorder import EndReason, read_attempt
from scoring.rules.rule_sets import BENCH2DRIVE, LEADERBOARD_2_0, LEADERBOARD_2_1, judge_log
from tests.support.commands import scores, succeeds
from tests.support.logs import SETUP, hit, make_meta, straight_drive, write_attempt, write_run

LEADERBOARD = SETUP.model_copy(update={"benchmark": "leaderboard-2.1", "tick_cap": None})


def in_traffic(speed):
    """The ego drives at 5 m/s, and hits a car."""
    changes = {n: {"background_count": 1, "background_speed": speed} for n in range(1, 403)}
    changes[50]["collisions"] = [hit(50)]
    return straight_drive(changes=changes)


def judged(folder, rules, **attempt):
    return judge_log(read_attempt(write_attempt(folder, **attempt)), rules)


@pytest.mark.parametrize(
    ("rules", "traffic_mps", "messages", "penalty"),
    [
        (LEADERBOARD_2_0, 10, 5, 0.6 * 0.85**5),
        (LEADERBOARD_2_1, 10, 5, 1 / (1 + 0.7 + 5 * 0.2)),
        (LEADERBOARD_2_0, 5, 0, 0.6),
        (LEADERBOARD_2_1, 4, 0, 1 / 1.7),
    ],
)
def test_each_slow_quarter_costs_and_the_last_twice(tmp_path, rules, traffic_mps, messages, penalty):
    score = judged(tmp_path, rules, ticks=in_traffic(traffic_mps))
    assert (len(score.infractions["min_speed_infractions"]), score.score_penalty) == (messages, round(penalty, 6))


@pytest.mark.parametrize(("ticks", "reason"), [(1202, EndReason.BLOCKED), (300, EndReason.TICK_CAP)])
def test_a_log_that_stricter_limits_stopped_is_cut_short(tmp_path, ticks, reason):
    log = read_attempt(write_attempt(tmp_path, straight_drive([0.0] * ticks), reason=reason))
    score = judge_log(log, LEADERBOARD_2_0)
    assert (score.cut_short, score.status) == (True, "Failed - Cut short")
    assert judge_log(log, BENCH2DRIVE).cut_short == (reason is EndReason.TICK_CAP)


def test_a_leaderboard_log_has_the_cap_and_the_patience_of_the_rules_that_judge_it(tmp_path):
    slow = {"meta": make_meta(setup=LEADERBOARD), "ticks": straight_drive([0.4] * 5002)}
    assert judged(tmp_path / "a", LEADERBOARD_2_1, **slow).status == "Perfect"
    assert judged(tmp_path / "b", BENCH2DRIVE, **slow).status == "Failed - TickRuntime"
    waiting = slow | {"ticks": straight_drive([0.0] * 3000 + [5.0] * 402)}
    assert judged(tmp_path / "c", LEADERBOARD_2_1, **waiting).status == "Perfect"
    assert judged(tmp_path / "d", BENCH2DRIVE, **waiting).status == "Failed - Agent got blocked"


def test_a_run_is_scored_explained_and_exported_under_its_own_benchmark(tmp_path):
    run = write_run(tmp_path / "run", [{"meta": make_meta(setup=LEADERBOARD), "ticks": in_traffic(4)}])
    ours = scores(run)
    assert list(ours) == ["core", "leaderboard-2.1"]
    assert "/ (1 + 0.7 (collisions_vehicle)) = 58.823529" in succeeds("explain", run)
    succeeds("export", run, "--format", "leaderboard", "--out", tmp_path / "own")
    (file,) = (tmp_path / "own").iterdir()
    assert "save_name" not in json.loads(file.read_text())["_checkpoint"]["records"][0]
    assert scores(file)["leaderboard-2.1"]["summary"]["driving_score"] == 58.823529
    succeeds("export", run, "--format", "fail2drive", "--out", tmp_path / "twins")
    assert scores(tmp_path / "twins/1/res/0001_res.json")["leaderboard-2.0"]["summary"]["driving_score"] == 60
