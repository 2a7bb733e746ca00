import pytest

from executor.sensors.sensor_rules import InvalidSensors, checked

POSE = dict.fromkeys(("x", "y", "z", "roll", "pitch", "yaw"), 0)
CAMERA = {"type": "sensor.camera.rgb", "width": 800, "height": 600, "fov": 90, **POSE}
MAP = {"type": "sensor.opendrive_map", "id": "map", "reading_frequency": 1}


def cameras(count, **changes):
    return [CAMERA | {"id": n} | changes for n in range(count)]


def test_a_rig_at_the_limit_is_allowed():
    assert len(checked([*cameras(8), MAP], "MAP", "MAP")) == 9


@pytest.mark.parametrize(
    ("sensors", "track", "problem"),
    [
        (cameras(9), "SENSORS", "allows 8 of sensor.camera.rgb, not 9"),
        (cameras(5), "SENSORS_QUALIFIER", "allows 4"),
        ([MAP], "SENSORS", "allows 0 of sensor.opendrive_map"),
        (cameras(2, id="same"), "SENSORS", "2 sensors have the id same"),
        (cameras(1, type="sensor.camera.depth"), "SENSORS", "allows 0 of sensor.camera.depth, not 1; to collect data"),
        (cameras(1, type="sensor.camera.dvs"), "DATA", "a type among"),
        (cameras(101), "DATA", "allows 100"),
        (cameras(1, z=101), "SENSORS", "more than 100 m"),
        (cameras(1, x=60, y=60, z=60), "SENSORS", "more than 100 m"),
        (cameras(1, fov=None), "SENSORS", "no usable fov"),
        (None, "SENSORS", "not a list"),
    ],
)
def test_what_the_leaderboard_refuses(sensors, track, problem):
    with pytest.raises(InvalidSensors, match=problem):
        checked(sensors, track, track)


def test_on_the_track_for_data_an_agent_of_any_track_gets_ground_truth_and_chooses_its_lidars_rate():
    lidar = {"type": "sensor.lidar.ray_cast", "id": "lidar", "rotation_frequency": 20, **POSE}
    sensors = [*cameras(20, type="sensor.camera.instance_segmentation"), MAP, lidar]
    assert checked(sensors, "MAP", "DATA")[-1]["rotation_frequency"] == 20
    assert "rotation_frequency" not in checked([lidar], "MAP", "MAP")[0]


def test_the_leaderboard_keeps_sensors_within_three_metres(monkeypatch):
    monkeypatch.setenv("TACHOGRAPH_BENCHMARK", "leaderboard-2.0")
    with pytest.raises(InvalidSensors, match="more than 3 m"):
        checked(cameras(1, z=3.1), "MAP", "MAP")


def test_an_agent_for_another_track_is_told_which_to_give():
    with pytest.raises(InvalidSensors, match="give --track MAP"):
        checked([], "MAP", "SENSORS")
