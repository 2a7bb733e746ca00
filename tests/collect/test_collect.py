import errno
import json
import math
import pickletools
import threading
import zipfile

import numpy as np
import pytest

import tachograph as api
from executor.collect.clip_writer import ClipWriter
from recorder import read_records
from tests.collect.support import annotations, clips, collect, command, files
from tests.support.commands import refusal, scores, started, succeeds, tachograph, wait_until
from tests.support.runs import SHORT, route_file, run

THROUGH_LIGHTS = '<position x="-50" y="5.25" z="0"/><position x="30" y="5.25" z="0"/>'
NO_SENSORS = "--sensors", "none"


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collected")
    routes = route_file(folder, (1, SHORT), (2, THROUGH_LIGHTS), ("a_rgb", SHORT.replace("70", "75")))
    return routes, folder / "data", succeeds(*command(routes, folder / "data", "--sensors", "radar"))


def test_each_route_has_a_clip_whose_frames_are_every_second_tick_of_its_log(collected):
    _, out, printed = collected
    assert [clip.name.split("_")[:3] for clip in clips(out)] == [
        ["NoScenario", "TownTachoville", f"Route{name}"] for name in ("1", "2", "a%5F%72gb")
    ]
    clip, ticks = clips(out)[1], list(read_records(out / "run/RouteScenario_2_rep0/attempt_001/ticks.jsonl"))
    frames = annotations(clip)
    assert [frame["bounding_boxes"][0]["location"] for frame in frames] == [
        [*t.detail.ego.location] for t in ticks[::2]
    ]
    applied = [tick.detail.applied_control.throttle for tick in ticks[1::2]]
    assert [frame["throttle"] for frame in frames[1:]] == pytest.approx(applied[: len(frames) - 1])
    assert sorted(path.name for path in clip.iterdir()) == ["anno", "expert_assessment", "radar"]
    actions = [np.load(clip / f"expert_assessment/{n:05d}.npz")["arr_0"] for n in range(-1, len(frames) - 1)]
    assert {len(action) for action in actions} == {1538}
    braked = [tick.detail.requested_control.brake > 0.1 for tick in ticks[::2]]
    assert [action[-1] == 0 for action in actions[1:]] == braked[:-1]
    assert f"{sum(len(annotations(clip)) for clip in clips(out))} frames" in printed


def test_one_light_at_a_time_affects_the_ego_until_it_has_passed(collected):
    frames = annotations(clips(collected[1])[1])
    affecting = [[box["id"] for box in frame["bounding_boxes"] if box.get("affects_ego")] for frame in frames]
    assert len(affecting[0]) == 1 and affecting[-1] == [] and {*map(tuple, affecting)} == {(*affecting[0],), ()}
    first = frames[0]
    assert 4 < math.dist((first["x"], first["y"]), (first["x_command_near"], first["y_command_near"])) < 6
    assert {frame["command_near"] for frame in frames} == {3, 4}


def test_the_map_has_the_egos_lanes_and_lights_and_needs_nothing_of_numpy_2(collected):
    path = collected[1] / "maps/TownTachoville_HD_map.npz"
    roads = dict(np.load(path, allow_pickle=True)["arr"])
    for frame in annotations(clips(collected[1])[1])[::10]:
        ego = frame["bounding_boxes"][0]
        lines = roads[ego["road_id"]][ego["lane_id"]]
        (centre,) = (line for line in lines if line["Type"] == "Center")
        points = np.array([point[0] for point in centre["Points"]])
        assert np.linalg.norm(points - ego["location"], axis=1).min() < 1
        assert np.linalg.norm(np.diff(points, axis=0), axis=1) == pytest.approx(0.05, abs=0.01)
        assert centre["Topology"] and all(lane in roads[road] for road, lane in centre["Topology"])
    kinds = {volume["Type"] for road in roads.values() for volume in road.get("Trigger_Volumes", ())}
    assert kinds == {"TrafficLight", "StopSign"}
    with zipfile.ZipFile(path).open("arr.npy") as entry:
        np.lib.format.read_magic(entry), np.lib.format.read_array_header_1_0(entry)
        opening = [argument for _, (_, argument, _) in zip(range(12), pickletools.genops(entry), strict=False)]
    assert "numpy" in opening and not any("core" in str(each) for each in opening)


def test_the_split_names_each_clip_once_and_the_run_is_no_benchmark_result(collected):
    routes, out, _ = collected
    split = json.loads((out / "splits/bench2drive_base_train_val_split.json").read_text())
    assert len(split["val"]) == 1 and sorted(split["train"] + split["val"]) == [f"v1/{c.name}" for c in clips(out)]
    assert scores(out / "run")["bench2drive"]["summary"]["collects_data"]
    assert "no benchmark result" in succeeds("score", out / "run")
    assert "different collection" in refusal(*command(routes, out, *NO_SENSORS))
    assert "different collection" in refusal(*run(routes, out / "run", agent="expert"))


def test_a_collection_that_is_killed_three_times_ends_with_the_clips_of_a_calm_one(collected, tmp_path):
    routes, calm, _ = collected
    again = command(routes, tmp_path, "--sensors", "radar")
    moments = "run/.*partial", "run/*_2_rep0/*/clip/anno/00020*", "run/*rgb_rep0/*/clip.json"
    for moment in moments:
        with started(*again):
            wait_until(lambda: any(tmp_path.glob(moment)))  # noqa: B023
        assert all(files(clip) == files(calm / "v1" / clip.name) for clip in clips(tmp_path))
    succeeds(*again)
    for part in "v1", "maps", "splits":
        assert files(tmp_path / part) == files(calm / part)
    assert not list(tmp_path.glob("run/*/*/clip"))


def test_a_drive_that_fails_is_scored_but_not_kept_and_other_traffic_is_tried(tmp_path):
    routes, out = route_file(tmp_path, (1, SHORT)), tmp_path / "data"
    failing = *NO_SENSORS, "--tick-cap", 10
    result = tachograph(*command(routes, out, *failing, "--tries", 2))
    assert result.returncode == 0 and "Routes without a clip (1): 1" in result.stderr
    assert collect(routes, out, *failing, "--tries", 3) == list(out.glob("run/*/*/clip")) == []
    scored = scores(out / "run")["bench2drive"]
    assert [route["route_id"] for route in scored["routes"]] == [f"RouteScenario_1_rep{n}" for n in range(3)]
    (clip,) = collect(routes, tmp_path / "all", *failing, "--keep", "all")
    assert len(annotations(clip)) == 5


def test_collecting_from_python_gives_the_commands_clip_and_says_where_it_is(collected, tmp_path):
    routes, by_command, _ = collected
    done = []
    result = api.collect(routes, out=tmp_path, embedded=True, sensors="radar", routes_subset="1", on_route=done.append)
    (clip,) = result.clips
    assert (clip.route, clip.town, [clip.folder]) == ("1", "Tachoville", clips(tmp_path))
    assert clip.frames == len(annotations(clip.folder)) > 0
    assert files(clip.folder) == files(clips(by_command)[0])
    assert [(each.route, each.ending, each.done, each.total) for each in done] == [("1", "goal", 1, 1)]
    assert (result.folder, result.without_result) == (tmp_path / "run", {})
    assert result.scores["bench2drive"].summary.collects_data


def test_a_slow_disk_holds_the_drive_back_and_a_full_one_leaves_no_part_of_a_clip(tmp_path):
    free, made, waits = threading.Event(), [], []

    def slowly():
        free.wait()
        return b"frame"

    def full():
        raise OSError(errno.ENOSPC, "full")

    def while_waiting():
        waits.append(len(made))
        free.set()

    writer = ClipWriter(tmp_path / "clip", while_waiting)
    for number in range(5):
        writer.add_frame({f"anno/{number}": slowly})
        made.append(number)
    assert waits[0] == 2
    writer.add_frame({"anno/5": full})
    with pytest.raises(OSError, match="full"):
        writer.finish()
    writer.close()
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_sensor_is_refused(tmp_path):
    assert "--sensors rgb,sonar: give all" in refusal(*command("r.xml", tmp_path, "--sensors", "rgb,sonar"))
