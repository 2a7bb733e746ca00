import json

import carla
import pytest

from executor.errors import Interrupted
from recorder import Control, EndReason
from tests.support.clients import client_of
from tests.support.driving import MID_BLOCK, THROUGH_LIGHTS, drive, spawn
from tests.support.engine import spelt

CAR = "vehicle.dodge.charger_2020"


def from_time(start, control):
    return lambda context: lambda ego, time, planned: control if time > start else None


def test_a_clean_drive_ends_at_the_goal(port, tmp_path):
    result = drive(port, tmp_path, MID_BLOCK)
    assert (result.end.reason, result.core.status, result.bench2drive.score_composed) == ("goal", "Perfect", 100)
    assert result.bench2drive.ticks_scored == result.end.ticks == len(result.ticks)
    first, last = result.ticks[0], result.ticks[-1]
    assert (first.tick, first.sim_time, first.road_id, first.lane_id) == (1, pytest.approx(0.05), 2, -2)
    assert last.route_completion == 100
    assert last.detail.frame - first.detail.frame == last.tick - 1
    assert (len(first.detail.probes), first.detail.parking.location[1], first.detail.tail_lane) == (8, 8.25, (2, -2))
    assert last.detail.timings_us.server > 0


def test_a_stalled_car(port, tmp_path):
    result = drive(port, tmp_path, MID_BLOCK, from_time(5, Control(brake=1)))
    stopped = next(tick.sim_time for tick in result.ticks[100:] if tick.ego_speed == 0)
    assert result.end.reason is EndReason.BLOCKED
    assert result.end.sim_time == pytest.approx(stopped + 60, abs=0.11)
    assert result.core.status == result.bench2drive.status == "Failed - Agent got blocked"
    assert result.ticks[result.core.ticks_scored - 1].sim_time == pytest.approx(stopped + 30)
    assert result.core.score_penalty == 0.7


def test_a_car_that_leaves_the_route(port, tmp_path):
    straight_on = from_time(0, Control(throttle=0.6))
    result = drive(port, tmp_path, ((-60, 5.25, 0), (-1.75, 70, 0)), straight_on)
    assert result.end.reason is EndReason.DEVIATED
    assert result.core.status == result.bench2drive.status == "Failed - Agent deviated from the route"
    assert 30 <= result.bench2drive.infractions["route_dev"][0].values["distance_m"] < 31
    assert result.core.score_route < 60


def test_the_route_is_cut_off_after_4000_ticks(port, tmp_path):
    def crawl(context):
        return lambda ego, time, control: Control(throttle=0.3 if ego.velocity[0] < 0.2 else 0.1)

    result = drive(port, tmp_path, MID_BLOCK, crawl)
    assert (result.end.ticks, round(result.end.sim_time, 3)) == (4000, 200.05)
    assert (result.core.status, result.bench2drive.status) == ("Failed - Agent timed out", "Failed - TickRuntime")


def test_completion_falls_when_the_ego_reverses(port, tmp_path):
    result = drive(port, tmp_path, MID_BLOCK, from_time(6, Control(throttle=1, reverse=True)), tick_cap=230)
    assert result.core.score_route < max(tick.route_completion for tick in result.ticks) - 10
    assert result.core.score_route == pytest.approx((result.ticks[-1].detail.ego.location[0] - 40) / 0.99, abs=0.01)


def test_the_requested_and_the_applied_control_are_both_kept(port, tmp_path):
    (tick,) = drive(port, tmp_path, MID_BLOCK, from_time(0, Control(throttle=3, steer=-2)), tick_cap=1).ticks
    assert tick.detail.requested_control == Control(throttle=3, steer=-2)
    assert tick.detail.applied_control == Control(throttle=1, steer=-1)


def test_nearby_actors_and_the_background_are_recorded_as_they_come_and_go(port, tmp_path):
    def script(context):
        far = spawn(context.stage.world, CAR, 400, 5.25, role="background")
        far.enable_constant_velocity(carla.Vector3D(6))
        parked = spawn(context.stage.world, CAR, 50, 8.25, role="background")

        def each_tick(ego, time, control):
            if round(time * 20) == 2:
                parked.destroy()
                spawn(context.stage.world, "walker.pedestrian.0022", 45, 11, 1)

        return each_tick

    result = drive(port, tmp_path, MID_BLOCK, script, tick_cap=3)
    background = [(tick.detail.background_count, tick.detail.background_speed) for tick in result.ticks]
    assert background == [(2, 3), (2, 3), (1, 6)]
    lines = map(json.loads, (result.folder / "actors.jsonl").read_text().splitlines())
    types = [[actor["type_id"] for actor in line["actors"]] for line in lines]
    assert types == [[spelt(CAR)], [spelt(CAR)], ["walker.pedestrian.0022"]]


@pytest.mark.parametrize(
    ("script", "status", "ticks"),
    [
        (lambda context: 1 / 0, "Failed - Agent couldn't be set up", 0),
        (lambda context: lambda ego, time, control: time > 1.01 and 1 / 0, "Failed - Agent crashed", 20),
    ],
)
def test_an_agent_that_raises_ends_its_route_and_nothing_is_left_behind(port, tmp_path, script, status, ticks):
    result = drive(port, tmp_path, THROUGH_LIGHTS, script)
    assert (result.core.status, result.bench2drive.status, result.end.ticks) == (status, status, ticks)
    assert "ZeroDivisionError" in result.end.message
    world = client_of(port).get_world()
    assert not world.get_settings().synchronous_mode
    left = [actor.type_id for actor in world.get_actors() if not actor.type_id.startswith("traffic.")]
    assert sorted(left) == ["spectator", "static.prop.mesh"]  # the mesh is part of the level


def test_a_worker_that_is_stopped_after_its_last_tick_writes_no_result(port, tmp_path):
    """Its supervisor may be dead, and another command at work on its route."""
    log = tmp_path / "attempt/ticks.jsonl"

    def heartbeat(*_):
        if log.exists() and len(log.read_text().splitlines()) == 5:
            raise Interrupted

    end = drive(port, tmp_path, MID_BLOCK, heartbeat=heartbeat, tick_cap=5).end
    assert (end.reason, end.ticks) == (EndReason.INTERRUPTED, 5)
