"""A server or a client that fails costs one episode, and nothing outlives the learner."""

import math
import signal
import subprocess
import sys

import pytest

from recorder.reader import read_end
from tachograph.commands.demo import ROUTES
from tests.gym.support import descendants, episode, make
from tests.support.clients import client_of
from tests.support.commands import Marked, scores, wait_until
from tests.support.runs import SHORT, route_file

pytestmark = pytest.mark.slow
SERVER = "launch.embedded_server"
CLIENT = "executor.worker"


@pytest.mark.parametrize("victim", [SERVER, CLIENT])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_a_failure_truncates_the_episode_with_a_flag_and_the_next_is_whole(tmp_path, victim, how):
    before = descendants()
    with make(
        route_file(tmp_path, (1, SHORT)), out=tmp_path / "out", tick_timeout=3 if how == signal.SIGSTOP else 60
    ) as env:
        env.reset(seed=0)
        last, *_ = env.step([0.0, 1.0])
        (process,) = set(descendants(victim)) - set(before)
        process.send_signal(how)
        with pytest.warns(UserWarning, match="was lost"):
            observation, reward, terminated, truncated, info = env.step([0.0, 1.0])
        assert (reward, terminated, truncated, info["lost"]) == (0, False, True, True)
        assert math.isnan(info["driving_score"])
        assert observation.tolist() == last.tolist()
        assert descendants() == before
        assert episode(env).last["driving_score"] == 100
    assert descendants() == before
    assert read_end(tmp_path / "out/RouteScenario_1_rep0/attempt_001").reason.value == "simulation_crashed"
    assert scores(tmp_path / "out")["bench2drive"]["summary"]["driving_score"] == 100


def test_a_server_that_dies_between_two_episodes_costs_none(tmp_path):
    before = descendants()
    with make(route_file(tmp_path, (1, SHORT))) as env:
        episode(env)
        (server,) = set(descendants(SERVER)) - set(before)
        server.kill()
        with pytest.warns(UserWarning, match="another server is started"):
            assert episode(env).last["driving_score"] == 100


def test_a_running_server_is_used_and_handed_back(tmp_path, port):
    with make(route_file(tmp_path, (1, SHORT)), embedded=False, server=f"127.0.0.1:{port}") as env:
        assert episode(env).last["driving_score"] == 100
        env.reset()
    world = client_of(port).get_world()
    assert not world.get_settings().synchronous_mode
    world.wait_for_tick()
    assert not world.get_actors().filter("vehicle.*")


def test_a_learner_that_is_killed_leaves_no_process_and_has_never_imported_carla():
    script = """
import sys, gymnasium
envs = gymnasium.make_vec("tachograph.gym:Tachograph-v0", 2, "async", routes=sys.argv[1], embedded=True)
envs.reset()
with gymnasium.make("Tachograph-v0", routes=sys.argv[1], embedded=True) as env:
    env.reset()
    print("carla" in sys.modules, flush=True)
    input()
"""
    command = sys.executable, "-c", script, ROUTES
    with Marked(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as learner:
        try:
            assert learner.stdout.readline() == "False\n"
            assert len(learner.family(SERVER)) == 3
            learner.kill()
            wait_until(lambda: not learner.family())
        finally:
            learner.kill_all()
