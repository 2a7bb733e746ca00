import carla
import pytest

from recorder import Control, EndReason
from tests.support.commands import embedded_server
from tests.support.driving import MID_BLOCK, counts, drive, spawn
from tests.support.engine import ENGINE, spelt


def obstacle(blueprint, z=0.0):
    """Stands in the ego's lane until the ego has hit it."""

    def script(context):
        actors = [spawn(context.stage.world, blueprint, 80, 5.25, z)]

        def each_tick(ego, time, control):
            if ego.acceleration[0] < -20 and actors:
                actors.pop().destroy()

        return each_tick

    return script


def contacts(result):
    return [(tick, event) for tick in result.ticks for event in tick.detail.collisions]


def impact_tick(result):
    return min(result.ticks, key=lambda tick: tick.detail.ego.acceleration[0])


@pytest.mark.parametrize(
    ("blueprint", "z", "kind", "score"),
    [
        ("vehicle.dodge.charger_2020", 0, "collisions_vehicle", 60),
        ("walker.pedestrian.0021", 1, "collisions_pedestrian", 50),
        ("static.prop.foodcart", 0, "collisions_layout", 65),
    ],
)
def test_a_hit_is_recorded_once_with_its_frame(port, tmp_path, blueprint, z, kind, score):
    result = drive(port, tmp_path, MID_BLOCK, obstacle(blueprint, z))
    ((tick, event),) = contacts(result)
    assert event.frame == impact_tick(result).detail.frame
    assert (tick.collision_actor, tick.collision_impulse) == (spelt(blueprint), event.impulse)
    for verdict in result.core, result.bench2drive:
        assert (counts(verdict), verdict.score_composed) == ({kind: 1}, score)
        assert verdict.infractions[kind][0].tick == impact_tick(result).tick


def test_a_long_scrape_counts_once(port, tmp_path):
    def script(context):
        spawn(context.stage.world, "vehicle.carlamotors.firetruck", 60, 7.65).set_simulate_physics(False)

        def each_tick(ego, time, control):
            steer = 0.02 if ENGINE.name == "ue4" else 0.15  # either turns the wheels by about 1.4 degrees
            return Control(throttle=0.12, steer=steer) if 55 < ego.location[0] < 63 else None

        return each_tick

    result = drive(port, tmp_path, ((50, 5.25, 0), (100, 5.25, 0)), script)
    assert len(contacts(result)) >= 15
    assert (counts(result.core), result.core.score_composed) == ({"collisions_vehicle": 1}, 60)


def test_the_core_fields_hold_the_gravest_of_a_ticks_collisions(port, tmp_path):
    def script(context):
        spawn(context.stage.world, "static.prop.vendingmachine", 60.436, 4.5)
        spawn(context.stage.world, "walker.pedestrian.0021", 60.188 - 0.002, 5.8, 1)

    result = drive(port, tmp_path, MID_BLOCK, script, tick_cap=120)
    both = [tick for tick in result.ticks if len(tick.detail.collisions) == 2]
    assert {tick.collision_actor for tick in both} == {"walker.pedestrian.0021"}
    assert counts(result.core) == {"collisions_layout": 1, "collisions_pedestrian": 1, "route_timeout": 1}


@pytest.mark.parametrize("delay", [1, 6])
def test_a_late_event_keeps_its_own_frame(tmp_path, delay):
    with embedded_server("--collision-delay", delay) as server:
        result = drive(server.port, tmp_path, MID_BLOCK, obstacle("vehicle.dodge.charger_2020"))
    ((tick, event),) = contacts(result)
    assert event.frame == impact_tick(result).detail.frame
    assert tick.tick - impact_tick(result).tick >= delay - 2
    assert result.core.infractions["collisions_vehicle"][0].tick == impact_tick(result).tick


@pytest.mark.parametrize("delay", [0, 6])
def test_a_collision_on_the_last_tick_is_kept(tmp_path, delay):
    def script(context):
        prop = spawn(context.stage.world, "static.prop.foodcart", 0, 0)

        def each_tick(ego, time, control):
            if round(time * 20) == 29:
                prop.set_location(carla.Location(ego.location[0] + 3.58, 5.25))

        return each_tick

    with embedded_server("--collision-delay", delay) as server:
        result = drive(server.port, tmp_path, MID_BLOCK, script, tick_cap=30)
    assert result.end.reason is EndReason.TICK_CAP
    assert [(tick.tick, event.frame - tick.detail.frame) for tick, event in contacts(result)] == [(30, 0)]


def test_the_step_on_which_the_cap_strikes_counts_only_under_bench2drive_and_no_later_one_is_kept(port, tmp_path):
    car = obstacle("vehicle.dodge.charger_2020")
    impact = impact_tick(drive(port, tmp_path / "whole", MID_BLOCK, car)).tick
    struck, spared = (drive(port, tmp_path / str(early), MID_BLOCK, car, tick_cap=impact - early) for early in (1, 2))
    ((tick, event),) = contacts(struck)
    assert (tick.tick, event.frame, tick.collision_impulse) == (impact - 1, tick.detail.frame + 1, None)
    assert (counts(struck.core), counts(struck.bench2drive)) == ({"route_timeout": 1}, {"collisions_vehicle": 1})
    assert contacts(spared) == []
