import carla
import numpy as np
import pytest

from executor.episode.episode import Episode, EpisodeListener, EpisodeOver
from executor.episode.session import Session
from recorder import Control, InputError
from recorder.episode_spec import EpisodeSpec
from scenarios.route_file import read_route_file
from scenarios.stage.convert import vector
from tachograph.commands.demo import ROUTES
from tests.support.agents import PYTHON, SAMPLES
from tests.support.clients import another_client
from tests.support.commands import succeeds
from tests.support.driving import MID_BLOCK, NO_TRAFFIC, THROUGH_LIGHTS, drive, make_route, spawn
from tests.support.replaying import drive_again, recorded_drive
from tests.support.runs import route_file, run
from tests.test_docs import blocks

(ROUTE, *_) = read_route_file(ROUTES).routes
GPS_AGENT = SAMPLES / "gps_agent.py"
SPEC = EpisodeSpec(route=ROUTE, tick_cap=4000)


def test_an_attempt_is_driven_again_from_its_folder_alone(tmp_path, port):
    succeeds(*run(ROUTES, tmp_path, "--routes-subset", ROUTE.id, "--seed", 3, agent="expert", port=port))
    attempt = next(tmp_path.glob("*/attempt_001"))
    assert drive_again(port, attempt) == recorded_drive(attempt)
    names = {"attempt": attempt, "port": port}
    exec(blocks("architecture.md", "python")[0], names)
    assert names["step"].ending == "goal"


@pytest.mark.slow
def test_so_is_a_leaderboard_agents(tmp_path, port):
    succeeds(*run(ROUTES, tmp_path, "--type", "SignalizedJunctionLeftTurn", *PYTHON, agent=GPS_AGENT, port=port))
    attempt = next(tmp_path.glob("*/attempt_001"))
    ticks, actors = recorded_drive(attempt)
    assert sum(bool(tick["light_changes"]) for tick in ticks) > 1 and len(actors[-1]) > 1
    assert drive_again(port, attempt) == (ticks, actors)


def test_one_seed_is_one_world_for_a_built_in_agent_and_for_a_leaderboard_agent(tmp_path, port):
    routes = route_file(tmp_path, (1, '<position x="-150" y="5.25" z="0"/><position x="60" y="5.25" z="0"/>'))
    drives = []
    for name, agent, options in ("built-in", "blind", ()), ("leaderboard", GPS_AGENT, PYTHON):
        succeeds(*run(routes, tmp_path / name, "--tick-cap", 300, *options, agent=agent, port=port))
        ticks, actors = recorded_drive(next(tmp_path.glob(f"{name}/*/attempt_001")))
        # The first tick shows only the lights' colours. Their later changes show their phase too.
        drives.append(([tick["light_changes"] for tick in ticks], actors[:2]))
    assert drives[0] == drives[1]
    assert any(drives[0][0][1:]) and drives[0][1][1]


class SlowToJoin(EpisodeListener):
    def __init__(self, frames):
        self.missed, self.ticks = iter([False] * frames), []

    def has_seen(self, frame):
        return next(self.missed, True)

    def tick_finished(self, tick):
        self.ticks.append(tick)


def test_the_lights_do_not_depend_on_how_long_a_second_client_takes_to_join(port):
    spec, changes = EpisodeSpec(route=make_route(THROUGH_LIGHTS), tick_cap=300, conditions=NO_TRAFFIC), []
    for listener in SlowToJoin(0), SlowToJoin(7):
        with Session("127.0.0.1", port) as session, Episode(session, spec, listener=listener) as episode:
            episode.reset()
            while not episode.step(Control()).ending:
                pass
        changes.append([(tick.tick, state) for tick in listener.ticks for _, state in tick.detail.light_changes])
    assert changes[0] == changes[1] and changes[0][-1][0] > 1


def test_a_step_gives_its_events_and_the_ending_and_none_follows_the_last(port):
    spec, listener = SPEC.model_copy(update={"tick_cap": 60, "conditions": NO_TRAFFIC}), SlowToJoin(0)
    with Session("127.0.0.1", port) as session, Episode(session, spec, listener=listener) as episode:
        with pytest.raises(EpisodeOver):
            episode.step(Control())
        episode.reset()
        spawn(session.world, "vehicle.dodge.charger_2020", *episode.stage.ego.spot.moved(6)[:2], 0.3)
        steps = [episode.step(Control(throttle=1)) for _ in range(60)]
        with pytest.raises(EpisodeOver):
            episode.step(Control())
    assert [step.ending for step in steps] == [None] * 59 + ["tick_cap"]
    assert [step.observation.tick.tick for step in steps] == [*range(2, 61), 60]
    assert [tick.tick for tick in listener.ticks] == [*range(1, 61)]
    assert [event.event for event in steps[0].scenario_events][:1] == ["built"]
    reported = [event for step in steps for event in step.collisions]
    assert (
        reported and reported == [event for tick in listener.ticks for event in tick.detail.collisions][: len(reported)]
    )


def test_an_episode_refuses_other_scenarios_than_its_spec_names(port):
    with (
        Session("127.0.0.1", port) as session,
        pytest.raises(InputError, match="needs the scenarios of bench2drive 01"),
    ):
        Episode(session, SPEC.model_copy(update={"scenario_source": "bench2drive 01"}))


def test_an_episode_has_sensors_whoever_drives_it_and_can_be_reset(port):
    pose = dict.fromkeys(("x", "y", "z", "roll", "pitch", "yaw"), 0)
    camera = {"type": "sensor.camera.rgb", "id": "front", "width": 64, "height": 48, "fov": 90, **pose}
    sensors, speeds = [camera, {"type": "sensor.speedometer", "id": "speed"}], []
    with Session("127.0.0.1", port) as session, Episode(session, SPEC, sensors=sensors) as episode:
        for _ in range(2):
            episode.reset()
            seen = [episode.step(Control(throttle=1)) for _ in range(30)][-1].observation
            assert (seen.tick.tick, seen.sensors["front"].shape) == (31, (48, 64, 4))
            speeds += seen.sensors["speed"]["speed"], seen.tick.ego_speed
    assert speeds[0] > 1
    assert np.allclose(speeds, speeds[0], atol=1e-3)


def test_the_spectator_looks_down_on_the_ego(port, tmp_path):
    seen = []

    def script(context):
        spectator = context.stage.world.get_spectator()
        return lambda ego, time, control: seen.append((ego.location, spectator.get_transform()))

    drive(port, tmp_path, MID_BLOCK, script, tick_cap=60)
    ((x, y, z), _), (_, view) = seen[-2:]
    assert x > 42
    assert (*vector(view.location), view.rotation.pitch) == pytest.approx((x, y, z + 70, -90))


def test_sensors_that_an_agent_leaves_behind_do_not_outlive_the_ego(port):
    with Session("127.0.0.1", port) as session:
        with Episode(session, SPEC) as episode:
            episode.reset()
            agents_world = another_client(port).get_world()
            camera = agents_world.get_blueprint_library().find("sensor.camera.rgb")
            agents_world.spawn_actor(camera, carla.Transform(), attach_to=episode.stage.ego.carla_actor)
        assert not session.world.get_actors().filter("sensor.*")
