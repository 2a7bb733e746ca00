"""An agent gets the provider and the calls that it would get officially, and never pays for what our stand-ins lack."""

import json

import pytest

from executor.agents.host import signatures
from tests.support.agents import before
from tests.support.commands import refusal, scores, succeeds, tachograph
from tests.support.runs import LONG, ends, reasons

BRIEFLY = "--tick-cap", 8
LACK = "Tachograph does not supply what the agent needs"
ACCIDENT = '<scenario name="S" type="Accident"><trigger_point x="-300" y="5.25" z="0" yaw="0"/></scenario>'

# Like scenario_runner's, this provider knows only the actors in its pool.
OWN_PROVIDER = """
class CarlaDataProvider:
    _carla_actor_pool = {}
    set_client = on_carla_tick = staticmethod(lambda *_: None)
    @classmethod
    def set_world(cls, world): cls._world = world
    @classmethod
    def get_world(cls): return cls._world
    @classmethod
    def get_map(cls): return cls._world.get_map()
    @classmethod
    def get_actors(cls): return iter(cls._carla_actor_pool.items())
    @classmethod
    def get_actor_by_id(cls, number): return cls._carla_actor_pool.get(number)
    @classmethod
    def get_hero_actor(cls):
        return next(each for each in cls._carla_actor_pool.values() if each.attributes["role_name"] == "hero")
"""
LEADERBOARD_1_BASE_CLASS = """
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
def construct_as_leaderboard_1(self, path_to_conf_file):
    AutonomousAgent.__init__(self)
    self.calls = []
    self._plan_gps_HACK = self._global_plan = []
    self.setup(path_to_conf_file)
GpsAgent.__init__ = construct_as_leaderboard_1
"""


def notes(tmp_path):
    (file,) = (tmp_path / "run").glob("*/*/agent/notes.json")
    return json.loads(file.read_text())


def write(file, text):
    file.parent.mkdir(parents=True)
    file.write_text(text)


def test_the_provider_answers_what_the_official_one_answers(tmp_path, drive):
    asking = """
    provider, ego = CarlaDataProvider, self.hero_actor
    light = provider.get_next_traffic_light(ego)
    place = provider.get_trafficlight_trigger_location(light)
    self.notes.update(
        light=[place.x, place.y],
        sides={side: len(lights) for side, lights in provider.annotate_trafficlight_in_group(light).items()},
        exists=[provider.actor_id_exists(actor.id) for actor in (ego, light)],
        modes=[provider.is_sync_mode(), provider.is_runtime_init_mode()],
        port=provider.get_traffic_manager_port(),
        draw=provider.get_random_seed().uniform(),
        weathers=[name for _, name in provider.find_weather_presets()],
    )
    """
    succeeds(*drive(*BRIEFLY, routes=[(1, LONG)], added=before("run_step", asking)))
    assert reasons(tmp_path / "run") == ["tick_cap"]
    seen = notes(tmp_path)
    assert seen["light"] == pytest.approx([-21.1, 3.5])  # the first junction is at the origin
    assert seen["sides"] == {"ref": 1, "left": 1, "opposite": 1, "right": 1}
    assert seen["exists"] == [True, False]
    assert seen["modes"] == [True, True]
    assert seen["port"] > 0
    assert 0 <= seen["draw"] < 1
    assert "Clear Noon" in seen["weathers"]


@pytest.mark.parametrize("whose", ["ours", "the user's"])
def test_the_provider_knows_every_vehicle_on_every_tick_and_no_sensor(tmp_path, drive, whose):
    comparing = """
    pool = dict(CarlaDataProvider.get_actors())
    vehicles = CarlaDataProvider.get_world().get_actors().filter("vehicle.*")
    missed = [each.id for each in vehicles if CarlaDataProvider.get_actor_by_id(each.id) is None]
    self.notes.setdefault("missed", []).extend(missed)
    self.notes.setdefault("sizes", []).append(len(pool))
    self.notes["kinds"] = sorted({actor.type_id.split(".")[0] for actor in pool.values()})
    """
    options = []
    if whose == "the user's":
        write(tmp_path / "own/srunner/scenariomanager/carla_data_provider.py", OWN_PROVIDER)
        options = ["--agent-path", tmp_path / "own"]
    command = drive("--tick-cap", 60, *options, routes=[(1, LONG)], added=before("run_step", comparing))
    routes = tmp_path / "routes.xml"
    routes.write_text(routes.read_text().replace("</route>", f"<scenarios>{ACCIDENT}</scenarios></route>"))
    succeeds(*command)
    assert reasons(tmp_path / "run") == ["tick_cap"]
    seen = notes(tmp_path)
    assert seen["missed"] == []
    assert seen["kinds"] == ["static", "vehicle"]
    assert max(seen["sizes"]) > seen["sizes"][0] > 1  # the traffic is spawned after the first tick


def test_a_base_class_that_calls_setup_is_not_set_up_again(tmp_path, drive):
    noting = before("setup", 'self.calls.append("setup")')
    noting += """
def set_global_plan(self, gps_plan, world_plan):
    self.calls.append("plan")
    self.notes["calls"] = self.calls
GpsAgent.set_global_plan = set_global_plan
"""
    succeeds(*drive(*BRIEFLY, added=LEADERBOARD_1_BASE_CLASS + noting))
    assert notes(tmp_path).get("calls") == ["setup", "plan"]


def test_a_constructor_without_the_configuration_does_not_replace_the_call_of_setup():
    class SetsUpWithDefaults:
        def __init__(self, carla_host, carla_port, debug):
            self.setup("defaults")

        def setup(self, path):
            pass

    with signatures.noting_set_ups(SetsUpWithDefaults) as already_set_up:
        signatures.construct(SetsUpWithDefaults, ("host", 2000), "config", "name")
    assert already_set_up == []


def test_an_agent_like_driveadapter_gets_the_plan_as_waypoints_and_its_ego(tmp_path, drive):
    third_plan = """
def set_global_plan(self, gps_plan, world_plan, waypoint_plan):
    AutonomousAgent.set_global_plan(self, gps_plan, world_plan)
    assert CarlaDataProvider.get_ego().id == self.hero_actor.id
    assert [option for _, option in waypoint_plan] == [option for _, option in world_plan]
    self.lane = [[point.transform.location.x, point.transform.location.y] for point, _ in waypoint_plan]
GpsAgent.set_global_plan = set_global_plan
"""
    succeeds(*drive(*BRIEFLY, added=third_plan + before("run_step", 'self.notes["lane"] = self.lane')))
    meta = json.loads(next((tmp_path / "run").glob("*/*/meta.json")).read_text())
    planned = [pytest.approx(point["location"][:2], abs=0.01) for point in meta["plan"]["points"]]
    assert notes(tmp_path)["lane"] == planned


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("CarlaDataProvider.get_memory_of_a_fork()", "CarlaDataProvider.get_memory_of_a_fork; if your scenario_runner"),
        ("try: CarlaDataProvider.create_blueprint('*')\n except Exception: pass", "CarlaDataProvider.create_blueprint"),
        ("import srunner.tools.scenario_helper", "srunner.tools; if your scenario_runner"),
        ("from leaderboard.envs.sensor_interface import CallBack", "leaderboard.envs.sensor_interface.CallBack; if"),
        ("CarlaDataProvider.get_global_route_planner()", "the route planner of CARLA's agents package"),
    ],
    ids=["a fork's method", "swallowed", "module", "name in a module", "planner"],
)
def test_what_the_stand_ins_lack_gives_no_result_and_says_what_to_do(tmp_path, drive, code, wanted):
    command = drive(*BRIEFLY, "--retries", 0, added=before("run_step", f"if tick == 5:\n {code}"))
    assert tachograph(*command).returncode == 3
    (end,) = ends(tmp_path / "run")
    assert end.reason == "executor_failed"
    assert end.cause.startswith(f"{LACK}: {wanted}")
    assert "--agent-path" in end.cause
    assert scores(tmp_path / "run")["bench2drive"]["summary"]["routes_scored"] == 0


def test_three_routes_that_fail_for_such_a_lack_stop_the_run(tmp_path, drive):
    result = tachograph(*drive(*BRIEFLY, routes=4, added=before("run_step", "import srunner.tools")))
    assert (result.returncode, "once the agent has what it needs" in result.stderr) == (1, True)
    assert sorted(reasons(tmp_path / "run", n) for n in (1, 2, 3, 4)) == [[]] + [["executor_failed"]] * 3


def test_an_agent_may_test_for_a_forks_names_and_its_other_failed_imports_are_its_own(tmp_path, drive):
    code = "assert not hasattr(CarlaDataProvider, 'get_memory_of_a_fork')\nif tick == 5: import json.nothing"
    succeeds(*drive(*BRIEFLY, added=before("run_step", code)))
    (end,) = ends(tmp_path / "run")
    assert (end.reason, end.cause) == ("agent_crashed", "ModuleNotFoundError: No module named 'json.nothing'")


def test_a_refusal_names_the_copy_of_leaderboard_that_was_passed_over(tmp_path, drive, monkeypatch):
    write(tmp_path / "checkout/leaderboard/utils/route_manipulation.py", "def of_a_fork(): pass")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "checkout"), prepend=":")
    message = refusal(*drive(added="\nfrom leaderboard.utils.route_manipulation import of_a_fork"))
    assert (
        f"route_manipulation.of_a_fork; to use your own leaderboard package, give --agent-path {tmp_path}/checkout"
        in message
    )


def test_a_ros_agent_is_refused_as_such(drive):
    assert "ROS agents are not supported" in refusal(*drive(added="\nimport leaderboard.autoagents.ros2_agent"))
