import carla
import numpy as np
import pytest

from executor.config import RunConfig
from executor.drive.episode import Episode
from executor.drive.session import Session
from recorder import Control, read_records
from scenarios.route_file import read_route_file
from scenarios.stage.convert import vector
from tachograph.commands.demo import ROUTES
from tests.support.commands import succeeds
from tests.support.driving import MID_BLOCK, drive
from tests.support.runs import run

(ROUTE, *_) = read_route_file(ROUTES).routes
CONFIG = RunConfig(routes=ROUTES, agent="expert", out="unused", embedded=True)


def without_clocks_and_ids(ticks):
    varying = {"frame", "timings_us", "governing_light", "light_changes"}
    return [tick.model_dump(exclude={"timestamp": True, "detail": varying}) for tick in ticks]


def test_an_episode_that_is_given_a_runs_controls_has_that_runs_ticks(tmp_path, port):
    succeeds(*run(ROUTES, tmp_path, "--routes-subset", ROUTE.id, agent="expert", port=port))
    recorded = list(read_records(next(tmp_path.glob("*/*/ticks.jsonl"))))

    with Session("127.0.0.1", port) as session:
        episode = Episode(session, CONFIG, ROUTE)
        observation = episode.reset()
        while observation:
            observation = episode.step(recorded[observation.tick.tick - 1].detail.requested_control)
        episode.close()

    assert episode.end_reason == "goal"
    assert without_clocks_and_ids(episode.take_ticks()) == without_clocks_and_ids(recorded)


def test_an_episode_has_sensors_whoever_drives_it_and_can_be_reset(port):
    pose = dict.fromkeys(("x", "y", "z", "roll", "pitch", "yaw"), 0)
    camera = {"type": "sensor.camera.rgb", "id": "front", "width": 64, "height": 48, "fov": 90, **pose}
    sensors, speeds = [camera, {"type": "sensor.speedometer", "id": "speed"}], []
    with Session("127.0.0.1", port) as session, Episode(session, CONFIG, ROUTE, sensors=sensors) as episode:
        for _ in range(2):
            episode.reset()
            seen = [episode.step(Control(throttle=1)) for _ in range(30)][-1]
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
        with Episode(session, CONFIG, ROUTE) as episode:
            episode.prepare()
            agents_world = carla.Client("127.0.0.1", port).get_world()
            camera = agents_world.get_blueprint_library().find("sensor.camera.rgb")
            agents_world.spawn_actor(camera, carla.Transform(), attach_to=episode.stage.ego.carla_actor)
        assert not session.world.get_actors().filter("sensor.*")
