import statistics

import pytest

from recorder import EndReason, InputError, read_attempt
from scoring import PENALTY_PERC_DICT, PENALTY_VALUE_DICT, compute_global_scores, compute_route_score
from scoring.rules.rule_sets import CORE, judge_log
from tests.support.logs import core_ticks, hit, straight_drive, write_attempt

CLEAN = {}
CAR = {"collision_impulse": 300.0, "collision_actor": "vehicle.audi.tt"}
WALKER = {"collision_impulse": 50.0, "collision_actor": "walker.pedestrian.0001"}
RED = {"traffic_light_state": "Red", "is_junction": True}
STILL_AT_40 = {"ego_speed": 0.0, "route_completion": 40.0}
WAITING = STILL_AT_40 | {"traffic_light_state": "Red"}
FOREIGN = {"road_id": 99, "route_completion": 50.0}

WORKED_EXAMPLES = {
    "clean": (core_ticks((100, CLEAN)), 100, "Perfect"),
    "reverses": (core_ticks((10, {"route_completion": 80}), (10, {"route_completion": 60})), 60, "Failed"),
    "two vehicles": (core_ticks((5, CLEAN), (1, CAR), (5, CLEAN), (1, CAR), (5, CLEAN)), 36, "Completed"),
    "one vehicle for ten ticks": (core_ticks((5, CLEAN), (10, CAR), (5, CLEAN)), 60, "Completed"),
    "pedestrian, then red": (core_ticks((1, WALKER), (5, CLEAN), (10, RED), (5, CLEAN)), 35, "Completed"),
    "200 ticks of red": (core_ticks((200, RED), (5, CLEAN)), 70, "Completed"),
    "creeping on red": (core_ticks((50, RED | {"ego_speed": 0.9}), (5, CLEAN)), 100, "Perfect"),
    "stands 31 s": (core_ticks((5, CLEAN), (620, STILL_AT_40), (5, CLEAN)), 28, "Failed - Agent got blocked"),
    "waits 45 s at red": (core_ticks((5, CLEAN), (900, WAITING), (5, CLEAN)), 100, "Perfect"),
    "foreign road": (core_ticks((5, CLEAN), (5, FOREIGN), (5, CLEAN)), 50, "Failed - Agent deviated from the route"),
}


@pytest.mark.parametrize(("ticks", "composed", "status"), WORKED_EXAMPLES.values(), ids=WORKED_EXAMPLES)
def test_worked_example(ticks, composed, status):
    for given in ticks, [tick.model_dump() for tick in ticks]:
        score = compute_route_score(given, route_road_ids={1, 7})
        assert (score.score_composed, score.status) == (composed, status)


def test_worked_example_timed_out():
    score = compute_route_score(core_ticks((100, CLEAN), ending_at=50), timed_out=True)
    assert (score.score_composed, score.status) == (35, "Failed - Agent timed out")
    assert [infraction.tick for infraction in score.infractions["route_timeout"]] == [100]


def test_the_coefficients_are_the_customers():
    assert PENALTY_VALUE_DICT == {
        "collision_pedestrian": 0.5,
        "collision_vehicle": 0.6,
        "collision_static": 0.65,
        "red_light": 0.7,
        "stop_infraction": 0.8,
        "scenario_timeout": 0.7,
        "yield_emergency": 0.7,
    }
    assert PENALTY_PERC_DICT == {"outside_route_lanes": (0.0, "increases"), "min_speed": (0.7, "unused")}


def test_no_ticks_score_nothing():
    score = compute_route_score([], route_road_ids={1})
    assert (score.score_composed, score.score_penalty, score.status) == (0, 1, "Failed")


@pytest.mark.parametrize(
    ("actor", "kind", "penalty"),
    [
        ("Walker.Pedestrian.0001", "collisions_pedestrian", 0.5),
        ("vehicle.pedestrian_carrier", "collisions_pedestrian", 0.5),
        ("VEHICLE.bh.crossbike", "collisions_vehicle", 0.6),
        ("static.sidewalk", "collisions_layout", 0.65),
        (None, "collisions_layout", 0.65),
    ],
)
def test_a_collision_is_priced_by_its_actor_even_with_no_impulse(actor, kind, penalty):
    score = compute_route_score(core_ticks((3, CLEAN), (1, {"collision_impulse": 0.0, "collision_actor": actor})))
    assert score.score_penalty == penalty
    assert [infraction.tick for infraction in score.infractions[kind]] == [4]


def test_different_actors_on_consecutive_ticks_are_separate_contacts():
    assert compute_route_score(core_ticks((3, CAR), (3, WALKER))).score_penalty == 0.3


@pytest.mark.parametrize(
    ("contacts", "expected"),
    [({10: 7, 110: 7, 210: 7}, [10]), ({10: 7, 111: 7}, [10, 111]), ({10: 7, 11: 8, 12: 7}, [10, 11])],
)
def test_with_ids_a_contact_continues_for_five_seconds_after_the_last(tmp_path, contacts, expected):
    changes = {tick: {"collisions": [hit(tick, actor_id=actor)]} for tick, actor in contacts.items()}
    score = judge_log(read_attempt(write_attempt(tmp_path / "a", straight_drive(changes=changes))), CORE)
    assert [infraction.tick for infraction in score.infractions["collisions_vehicle"]] == expected


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [
        ([(3, RED), (9, RED | {"ego_speed": 0.5})], []),
        ([(4, RED), (9, RED | {"ego_speed": 0.5})], [1]),
        ([(5, CLEAN), (1, RED)], [6]),
        ([(9, RED | {"ego_speed": 1.0})], []),
        ([(9, {"traffic_light_state": "Red"})], []),
        ([(9, RED | {"traffic_light_state": "Yellow"})], []),
        ([(5, RED), (5, RED | {"ego_speed": 0}), (5, RED)], [1]),
        ([(5, RED), (1, CLEAN), (5, RED)], [1, 7]),
    ],
)
def test_red_lights(stretches, expected):
    score = compute_route_score(core_ticks(*stretches))
    assert [infraction.tick for infraction in score.infractions["red_light"]] == expected


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [
        ([(600, STILL_AT_40)], []),
        ([(601, STILL_AT_40)], [601]),
        ([(400, STILL_AT_40), (1, CLEAN), (400, STILL_AT_40)], []),
        ([(400, STILL_AT_40), (900, WAITING), (400, STILL_AT_40)], [1501]),
        ([(700, STILL_AT_40 | {"ego_speed": 0.05})], []),
        ([(700, STILL_AT_40 | {"route_completion": 99.0})], []),
    ],
)
def test_blocked(stretches, expected):
    score = compute_route_score(core_ticks(*stretches))
    assert [infraction.tick for infraction in score.infractions["vehicle_blocked"]] == expected


def test_blocked_goes_by_simulated_time_and_times_out_once():
    ticks = [{"tick": n, "sim_time": 10.0 * n, **STILL_AT_40} for n in range(9)]
    score = compute_route_score(ticks, timed_out=True)
    assert (score.infractions["vehicle_blocked"][0].tick, score.score_composed) == (3, 28)


@pytest.mark.parametrize(
    ("stretches", "roads", "expected"),
    [
        ([(4, FOREIGN), (1, CLEAN), (4, FOREIGN)], {1}, []),
        ([(2, FOREIGN), (3, {"road_id": None})], {1}, [5]),
        ([(20, FOREIGN | {"is_junction": True})], {1}, []),
        ([(20, FOREIGN)], None, []),
    ],
)
def test_deviation(stretches, roads, expected):
    score = compute_route_score(core_ticks(*stretches), route_road_ids=roads)
    assert [infraction.tick for infraction in score.infractions["route_dev"]] == expected


def test_ticks_after_the_end_are_ignored():
    score = compute_route_score(core_ticks((5, FOREIGN), (1, WALKER), (700, STILL_AT_40)), route_road_ids={1})
    assert (score.score_composed, score.status) == (50, "Failed - Agent deviated from the route")


@pytest.mark.parametrize(
    ("reason", "composed", "status"),
    [
        (EndReason.TICK_CAP, 35, "Failed - Agent timed out"),
        (EndReason.BLOCKED, 35, "Failed - Agent timed out"),
        (EndReason.DEVIATED, 50, "Failed - Agent deviated from the route"),
        (EndReason.AGENT_CRASHED, 50, "Failed - Agent crashed"),
        (EndReason.SIMULATION_CRASHED, 50, "Failed - Simulation crashed"),
        (EndReason.INTERRUPTED, 50, "Failed"),
        (None, 50, "Failed"),
    ],
)
def test_the_recorded_end_gives_the_status(tmp_path, reason, composed, status):
    score = judge_log(read_attempt(write_attempt(tmp_path / "a", straight_drive([5.0] * 200), reason=reason)), CORE)
    assert (score.score_composed, score.status) == (composed, status)


def test_global_scores():
    names = "clean", "two vehicles", "stands 31 s", "reverses"
    total = compute_global_scores([compute_route_score(WORKED_EXAMPLES[name][0]) for name in names])
    assert (total.driving_score, total.success_rate, total.route_completion) == (56, 50, 75)
    assert total.driving_score_std == statistics.stdev([100, 36, 28, 60])
    assert compute_global_scores([compute_route_score(core_ticks((1, CLEAN)))]).driving_score_std == 0
    assert compute_global_scores([]).driving_score == 0


def test_a_bad_tick_is_named():
    ticks = [tick.model_dump() for tick in core_ticks((3, CLEAN))]
    with pytest.raises(InputError, match="line 2: collision_impulse"):
        compute_route_score([ticks[0], ticks[1] | {"collision_impulse": float("nan")}])
    with pytest.raises(InputError, match="line 2: tick 1 follows tick 3"):
        compute_route_score([ticks[2], ticks[0]])
