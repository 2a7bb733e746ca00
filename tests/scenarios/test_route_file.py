from pathlib import Path

import pytest

from recorder import InputError
from scenarios.route_file import read_route_file

ROUTE = """
<route id="{}" town="Tachoville">
  <waypoints><position x="0" y="1.5" z="0"/><position x="50" y="1.5" z="0"/></waypoints>
  <scenarios>
    <scenario name="Straße_1" type="Accident">
      <trigger_point x="5" y="1.5" z="0" yaw="270"/><distance value="40"/><distance value="44"/>
    </scenario>
  </scenarios>
  <weathers>
    <weather route_percentage="100" cloudiness="9"/><weather route_percentage="0" cloudiness="5.0"/>
  </weathers>
</route>"""
TEXT = f"<routes>{''.join(ROUTE.format(name) for name in (30, 10, 20, 'a-b'))}</routes>"


def read(tmp_path, content):
    path = tmp_path / "my routes.xml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_route_file(path)


def test_a_route_is_read_whole(tmp_path):
    presets = '<case weather_id="{}"><weather route_percentage="0" cloudiness="{}"/></case>'
    (tmp_path / "weather.xml").write_text(f"<weathers>{presets.format(3, 9)}{presets.format(4, 5)}</weathers>")
    route = read(tmp_path, TEXT).routes[0]
    assert (route.id, route.town, route.keypoints) == ("30", "Tachoville", ((0, 1.5, 0), (50, 1.5, 0)))
    (scenario,) = route.scenarios
    assert (scenario.type, scenario.trigger_yaw, scenario.parameters) == (
        "Accident",
        270,
        {"distance": {"value": "44"}},
    )
    assert [keyframe.weather["cloudiness"] for keyframe in route.weathers] == [5, 9]
    assert (route.weathers[0].weather["sun_altitude_angle"], route.weather_id) == (70, "4")


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>' + TEXT).encode("latin-1"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("<waypoints>", "<!-- note --><waypoints><!-- note -->"),
        TEXT.replace('"Tachoville"', '" Tachoville " road_id="4"').replace('x="50"', 'X=" 5e1 "'),
        TEXT.replace("waypoints", "Waypoints").replace("<routes>", '<routes xmlns="urn:x">'),
    ],
    ids=range(7),
)
def test_the_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, TEXT)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (TEXT[:-20], "not well-formed XML"),
        ("", "not well-formed XML"),
        ("<weathers/>", "not a route file"),
        ('<routes><route id="0" town="T"><waypoint x="0" y="0" z="0"/></route></routes>', "Leaderboard 1.0"),
        ('<route id="0" town="T"><waypoint x="0" y="0" z="0"/></route>', "line 1: this is a Leaderboard 1.0 route"),
        (ROUTE.format(1), "line 2: this <route> has no <routes> around it"),
        (TEXT.replace('y="1.5"', 'y="1,5"'), "line 3: y='1,5' in <position> is not a number"),
        (TEXT.replace('x="50"', 'x="nan"'), "line 3: x='nan'"),
        (TEXT.replace('id="10"', 'id="30"'), "line 13: a second route has the id 30"),
        (TEXT.replace('town="Tachoville"', ""), "line 2: <route> has no town"),
        (TEXT.replace('<position x="0" y="1.5" z="0"/>', ""), "at least two"),
        (TEXT.replace("trigger_point", "trigger"), "no <trigger_point>"),
        ('<!DOCTYPE r [<!ENTITY a "b">]>' + TEXT, "entities"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, problem):
    with pytest.raises(InputError, match=f"my routes.xml.*{problem}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("selection", "ids"), [("30-20", ["30", "10", "20"]), (" 20, 30", ["30", "20"]), ("a-b", ["a-b"])]
)
def test_a_subset_follows_the_order_of_the_file(tmp_path, selection, ids):
    assert [route.id for route in read(tmp_path, TEXT).subset(selection)] == ids


@pytest.mark.parametrize(("selection", "problem"), [("99", "'99'"), ("10-30", "empty"), ("30-20,10", "10 twice")])
def test_a_bad_subset_is_refused(tmp_path, selection, problem):
    with pytest.raises(InputError, match=problem):
        read(tmp_path, TEXT).subset(selection)


def test_the_town10_suite_is_found_by_its_name_unless_a_file_has_that(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {route.town for route in read_route_file(Path("town10")).routes} == {"Town10HD"}
    Path("town10").mkdir()
    with pytest.raises(InputError, match="holds no route file"):
        read_route_file(Path("town10"))
