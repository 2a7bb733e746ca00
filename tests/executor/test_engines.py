import json
from dataclasses import replace

import carla
import pytest

from recorder import Control, InputError, read_attempt
from recorder.episode_spec import Keyframe
from scenarios.engines import Unsupported, caveat, engine_of, release
from scenarios.weather import DEFAULT_WEATHER
from simulator.maps import BUNDLED_TOWN, MapLibrary
from tests.support.agents import PYTHON, SAMPLES
from tests.support.clients import client_of
from tests.support.commands import embedded_server, refusal, scores, succeeds, tachograph
from tests.support.driving import MID_BLOCK, drive
from tests.support.engine import ENGINE, ue5_only
from tests.support.runs import SHORT, reasons, route_file, run

UE4, UE5 = engine_of("0.9.15"), engine_of("0.10.0")


def test_a_version_takes_the_latest_row_that_is_not_after_it():
    versions = "0.9.13", "0.9.15-dirty", "0.9.16", "0.10.0", "0.11.2"
    assert [engine_of(version).release for version in versions] == ["0.9.15", "0.9.15", "0.9.16", "0.10.0", "0.10.0"]


def test_a_commit_is_of_a_release_only_if_that_is_known_or_stated():
    assert {release(version) for version in ("294096e", "294096e-dirty", "294096eb1")} == {(0, 9, 16)}
    assert engine_of("294096e", "0.9.15").mirrored_gnss
    assert (release("1234567", "0.10.0"), release("0.9.15", "0.10.0")) == ((0, 10, 0), (0, 9, 15))
    for unknown in "1234567", "abc1234-dirty", "":
        with pytest.raises(InputError, match="--carla-release"):
            release(unknown)


def test_a_server_built_from_source_drives_an_agent_once_its_release_is_stated(tmp_path):
    routes, out = route_file(tmp_path, (1, SHORT)), tmp_path / "run"
    with embedded_server("--reported-version", "abc1234-dirty") as server:
        command = run(routes, out, *PYTHON, agent=SAMPLES / "gps_agent.py", port=server.port)
        assert "'abc1234-dirty' as its version, which names no release" in refusal(*command)
        assert "but the installed client is" in refusal(*command, "--carla-release", "0.9.14")
        assert "expected a release" in refusal(*command, "--carla-release", "abc1234")
        succeeds(*command, "--carla-release", ENGINE.release)
    assert reasons(out) == ["goal"]
    logged = read_attempt(out / "RouteScenario_1_rep0/attempt_001").meta.setup.server
    assert (logged.server_version, logged.stated_release) == ("abc1234-dirty", ENGINE.release)


def test_a_stated_release_does_not_overrule_the_servers_own(port):
    report = tachograph("doctor", "--server", f"127.0.0.1:{port}", "--carla-release", "0.9.14")
    assert (report.returncode, f"is CARLA {ENGINE.release}" in report.stdout) == (1, True)


def test_carla_1_0_is_accepted_with_its_town_names_as_untried():
    assert {release(version) for version in ("1.0", "1.0.0", "1.0-2d3faab", "1.0-2d3faab-dirty")} == {(1, 0, 0)}
    engine, offered = engine_of("1.0-2d3faab"), ("Town03_Opt", "Town10HD_Opt", "Town12")
    assert [engine.spelling(town, offered) for town in ("Town03", "Town10HD", "Town12")] == list(offered)
    assert type(engine.missing_town("Town13", "install it")) is InputError
    assert ("untried" in caveat("1.0"), caveat("0.10.0")) == (True, None)


@ue5_only
def test_a_server_without_weather_reports_the_default_parameters(port):
    assert client_of(port).get_world().get_weather() == carla.WeatherParameters()


def test_only_the_same_thing_under_another_name_is_taken():
    offered = "vehicle.lincoln.mkz", "static.prop.container", "Town10HD_Opt"
    names = "vehicle.lincoln.mkz_2020", "town10hd", "vehicle.lincoln.mkz_2017", "static.prop.container"
    assert [UE5.spelling(name, offered) for name in names] == ["vehicle.lincoln.mkz", "Town10HD_Opt", None, None]
    assert (type(UE4.missing("town")), type(UE5.missing("town"))) == (InputError, Unsupported)


@pytest.mark.parametrize("weather", [{"sun_altitude_angle": -10}, {"precipitation": 60}, {"fog_density": 30}])
def test_fixed_daylight_will_not_do_for_night_rain_or_fog(weather):
    keyframes = [Keyframe(0, DEFAULT_WEATHER), Keyframe(100, DEFAULT_WEATHER | weather)]
    UE5.check_weather(keyframes[:1])
    replace(UE5, fixed_weather=False).check_weather(keyframes)
    with pytest.raises(Unsupported, match="fixed daylight"):
        UE5.check_weather(keyframes)


def test_a_car_that_has_rested_moves_off_and_a_waking_is_logged(port, tmp_path):
    result = drive(
        port, tmp_path, MID_BLOCK, lambda _: lambda ego, time, control: Control(brake=1) if time < 3 else None
    )
    assert result.core.status == "Perfect"
    # A new car is in neutral at first, and comes to rest again until its gear engages.
    woken = [tick.tick for tick in result.ticks if tick.detail.woken]
    assert (woken[:1], [tick for tick in woken if tick > 80]) == ([60] * ENGINE.cars_sleep, [])


@ue5_only
def test_what_ue5_cannot_run_is_unsupported_and_never_a_zero(tmp_path):
    def route(name, town="Town10HD", inside=""):
        return f'<route id="{name}" town="{town}"><waypoints>{SHORT}</waypoints>{inside}</route>'

    cyclists = '<scenario name="S" type="HazardAtSideLane"><trigger_point x="45" y="5" z="0" yaw="0"/></scenario>'
    night = '<weathers><weather route_percentage="0" sun_altitude_angle="-90"/></weathers>'
    routes = [
        route(1),
        route(2, "Town01"),
        route(3, inside=f"<scenarios>{cyclists}</scenarios>"),
        route(4, inside=night),
    ]
    (path := tmp_path / "routes.xml").write_text(f"<routes>{''.join(routes)}</routes>")
    for town in "Town10HD", "Town01":
        (tmp_path / f"{town}.xodr").write_bytes(MapLibrary().find(BUNDLED_TOWN).read_bytes())
    command = run(path, out := tmp_path / "run", "--maps", tmp_path)
    assert "has no town Town01" in refusal(*command, "--routes-subset", 2)
    assert tachograph(*command).stderr.count("Unsupported") == 3
    assert "1 of 1 routes are done" in tachograph(*command).stderr

    succeeds("export", out, "--format", "leaderboard", "--out", tmp_path / "export")
    for source in [out], [tmp_path / "export", "--routes", path]:
        summary = scores(*source)["bench2drive"]["summary"]
        assert (summary["driving_score"], summary["routes_expected"], summary["routes_missing"]) == (100, 1, [])
        assert summary["routes_unsupported"] == {
            "2": "CARLA 0.10.0 has no town Town01",
            "3": "CARLA 0.10.0 has no blueprint vehicle.bh.crossbike, which HazardAtSideLane needs",
            "4": "CARLA 0.10.0 has fixed daylight, and the route is dark, wet or foggy",
        }
    assert len(json.loads(succeeds("compare", out, out, "--json"))["core"]["left_out"]) == 6
    meta = read_attempt(out / "RouteScenario_1_rep0/attempt_001").meta
    assert (meta.ego.blueprint, meta.requested_weather) == ("vehicle.lincoln.mkz", DEFAULT_WEATHER)
    assert meta.weather == {}


def results(report):
    return {line.split()[0]: line.split()[1] for line in report.splitlines()[5:]}


def test_the_conformance_suite_passes_on_the_embedded_server(tmp_path):
    (tmp_path / "Town12.xodr").write_bytes(MapLibrary().find(BUNDLED_TOWN).read_bytes())
    found = results(succeeds("conformance", "--embedded", "--maps", tmp_path))
    assert found.pop("large_map") == ("holds" if ENGINE.name == "ue4" else "untried")
    assert (len(found), set(found.values())) == (23, {"holds"})


def test_the_conformance_suite_finds_a_server_that_breaks_our_assumptions():
    with embedded_server("--collision-delay", 5, "--gains", 1, 0.1, 1) as server:
        report = tachograph("conformance", "--server", f"127.0.0.1:{server.port}")
    failed = [name for name, result in results(report.stdout).items() if result == "FAILS"]
    assert results(report.stdout)["large_map"] == "untried"
    assert (report.returncode, failed) == (1, ["controllers", "vehicle_collisions"])
