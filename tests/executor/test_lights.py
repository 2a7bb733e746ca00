import itertools

from carla import TrafficLightState as State

from recorder import Control
from tests.support.driving import PAST_STOP_SIGN, THROUGH_LIGHTS, counts, drive, light_near

STOP = Control(brake=1)


def lights(own_state, brake=lambda x, time: False):
    """Holds the ego's light at `own_state(x, time)`, and all the others at red."""

    def script(context):
        context.stage.world.freeze_all_traffic_lights(True)
        for light in context.stage.world.get_actors().filter("traffic.traffic_light"):
            light.set_state(State.Red)
        own = light_near(context.stage.world, -21, 3)
        own.set_state(own_state(-60, 0))

        def each_tick(ego, time, control):
            own.set_state(own_state(ego.location[0], time))
            return STOP if brake(ego.location[0], time) else None

        return each_tick

    return script


def governing_states(result):
    return [state for state, _ in itertools.groupby(tick.traffic_light_state for tick in result.ticks)]


def test_running_a_red_light_is_convicted(port, tmp_path):
    result = drive(port, tmp_path, THROUGH_LIGHTS, lights(lambda x, time: State.Red))
    for verdict in result.core, result.bench2drive:
        assert (counts(verdict), verdict.score_composed) == ({"red_light": 1}, 70)


def test_the_light_governs_from_50_m_before_its_line_to_the_junctions_end(port, tmp_path):
    result = drive(port, tmp_path, ((-90, 5.25, 0), (60, 5.25, 0)), lights(lambda x, time: State.Red))
    governed = [tick.detail.ego.location[0] for tick in result.ticks if tick.traffic_light_state == "Red"]
    assert governing_states(result) == ["Unknown", "Red", "Unknown"]
    assert -68.6 < governed[0] < -67.5
    assert 17.5 < governed[-1] < 18.1


def test_a_car_that_enters_on_green_and_sees_it_change_is_not_convicted(port, tmp_path):
    result = drive(port, tmp_path, THROUGH_LIGHTS, lights(lambda x, time: State.Green if x < -13 else State.Red))
    own = result.ticks[0].detail.governing_light
    assert any((own, "Red") in tick.detail.light_changes and tick.is_junction for tick in result.ticks)
    assert governing_states(result) == ["Green", "Unknown"]
    assert (result.core.status, counts(result.bench2drive)) == ("Perfect", {})


def test_a_cross_streets_red_is_ignored(port, tmp_path):
    turning_past_it = ((-60, 5.25, 0), (-1.75, 70, 0))
    result = drive(port, tmp_path, turning_past_it, lights(lambda x, time: State.Green))
    assert [state for _, state in result.ticks[0].detail.light_changes].count("Red") == 3
    assert governing_states(result) == ["Green", "Unknown"]
    assert (result.core.status, counts(result.bench2drive)) == ("Perfect", {})


def test_a_car_that_overshoots_waits_and_leaves_on_green_is_not_convicted(port, tmp_path):
    def script(context):
        green_for_a_moment = lights(lambda x, time: State.Green if 40 < time < 41 else State.Red)(context)

        def each_tick(ego, time, control):
            green_for_a_moment(ego, time, control)
            x, speed = ego.location[0], ego.velocity[0]
            if time < 40 and x > -27:
                return STOP if x > -17.5 or speed > 0.7 else Control(throttle=0.2)
            return None

        return each_tick

    result = drive(port, tmp_path, THROUGH_LIGHTS, script)
    assert any(tick.is_junction and tick.ego_speed == 0 and tick.traffic_light_state == "Red" for tick in result.ticks)
    assert governing_states(result) == ["Red", "Green", "Unknown"]
    assert result.core.status == "Perfect"


def test_waiting_45_s_at_red_is_not_being_blocked(port, tmp_path):
    script = lights(lambda x, time: State.Red if time < 50 else State.Green, lambda x, time: x > -30 and time < 50)
    assert drive(port, tmp_path, THROUGH_LIGHTS, script).core.status == "Perfect"


def test_a_stop_sign_is_run_unless_the_car_stops(port, tmp_path):
    def stop_at_it(context):
        return lambda ego, time, control: STOP if ego.location[1] < 26.5 and time < 10 else None

    ran = drive(port, tmp_path / "ran", PAST_STOP_SIGN)
    stopped = drive(port, tmp_path / "stopped", PAST_STOP_SIGN, stop_at_it)
    assert counts(ran.core) == counts(ran.bench2drive) == {"stop_infraction": 1}
    assert counts(stopped.core) == counts(stopped.bench2drive) == {}
