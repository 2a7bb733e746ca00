"""What a server was set to, or makes up, must not find its way into a run."""

from dataclasses import replace

import carla

from executor.collect import rig
from executor.collect.annotation import Annotator
from executor.episode.episode import Episode
from executor.episode.session import Session
from recorder import Control
from recorder.episode_spec import EpisodeSpec
from tests.support.clients import another_client
from tests.support.commands import embedded_server
from tests.support.driving import MID_BLOCK, NO_TRAFFIC, make_route

LEFT_BEHIND = {"no_rendering_mode": True, "substepping": False, "max_substeps": 3, "max_culling_distance": 20.0}


def chosen(settings):
    return {name: getattr(settings, name) for name in LEFT_BEHIND}


def test_an_earlier_clients_settings_do_not_apply_to_the_run_and_come_back_afterwards():
    with embedded_server() as server:
        client = another_client(server.port)
        client.get_world().apply_settings(carla.WorldSettings(**LEFT_BEHIND))
        with Session("127.0.0.1", server.port) as session:
            session.load("Tachoville")
            assert chosen(session.world.get_settings()) == chosen(carla.WorldSettings())
        assert chosen(session.client.get_world().get_settings()) == LEFT_BEHIND


def test_a_clip_has_no_weather_where_the_server_does_not_tell_its_own(port):
    spec = EpisodeSpec(route=make_route(MID_BLOCK), tick_cap=None, conditions=NO_TRAFFIC)
    with Session("127.0.0.1", port) as session, Episode(session, spec, sensors=rig.sensors_for(())) as episode:
        sensors = episode.reset().sensors
        stage = episode.stage
        weathers = []
        for is_fixed in True, False:
            stage.engine = replace(stage.engine, fixed_weather=is_fixed)
            weathers.append(Annotator(stage).annotate(sensors, None, Control())["weather"])
    assert weathers[0] == {}
    assert len(weathers[1]) == 10
