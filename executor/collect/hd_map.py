"""Writes a town's HD map, one road at a time, since a whole one takes gigabytes as Python objects."""

import contextlib
import pickle
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import carla
import numpy as np
from scipy.spatial import KDTree

from executor.collect.lane_lines import Line, road_lines
from executor.collect.layout import map_file, town_name
from executor.config import CollectConfig
from executor.processes.lock import Lock
from recorder import InputError
from scenarios.route_file import read_route_file
from scenarios.stage.convert import vector
from scenarios.stage.signals import survey_light
from scenarios.stage.stage import Stage

LARGE_TOWN_M = 3000.0
"""The map of a town that is wider than this holds only the roads near the routes."""
NEAR_ROUTE_M = 150.0
"""A road counts as near a route within this distance."""

_SAMPLE_M = 20.0
"""The lanes are sampled this far apart, to measure the town and to find the roads near the routes."""
_STOP_LINE_REACH_LANES = 0.4
"""A light's outline reaches this many lane widths to each side of a lane's centre."""
_STOP_LINE_DEPTH_M = 0.5
"""A light's outline reaches this far back from its stop line."""
_SQUARE = (-1, -1), (1, -1), (1, 0), (1, 1), (-1, 1)
"""The points of a stop sign's outline, in units of half its side."""


def provide_map(config: CollectConfig, town: str, stage: Stage, heartbeat: Callable[[], None]) -> None:
    """Returns when the data set has the town's map. Of all workers, one writes it."""
    path = map_file(config.out, town)

    def write(lock: Lock) -> None:
        if path.exists():
            return
        path.parent.mkdir(exist_ok=True)
        roads = _roads(config, town, stage)
        with lock.replacing(path) as file:
            _save(file, len(roads), _rows(stage, roads, heartbeat))

    if not path.exists():
        # The file grows inside its lock, since the Zoo takes anything in the folder of maps for a map.
        name = f".{town_name(town)}_map.partial"
        # One call of the client on a large town can keep the writer silent for as long as a load takes.
        Lock(config.run_folder, name, silence_s=config.deadline_s("load")).run(write, heartbeat)


def _roads(config: CollectConfig, town: str, stage: Stage) -> dict[int, list[carla.Waypoint]]:
    """Returns the roads that the map is to hold: by road id, the start of each of its driving lanes' sections."""
    starts = defaultdict(list)
    for start, _ in stage.road_map.get_topology():
        starts[start.road_id].append(start)
    lanes = stage.road_map.generate_waypoints(_SAMPLE_M)
    places = np.array([vector(lane.transform.location)[:2] for lane in lanes])
    if np.ptp(places, axis=0).max() <= LARGE_TOWN_M:
        return dict(sorted(starts.items()))
    on_routes = []
    for route in read_route_file(config.routes).routes:
        if town_name(route.town) == town_name(town):
            with contextlib.suppress(InputError):  # a route that is not driven need not be one that can be
                on_routes += [point.location[:2] for point in stage.planner.plan(route).points]
    distances, _ = KDTree(on_routes).query(places, distance_upper_bound=NEAR_ROUTE_M)
    near = {lane.road_id for lane, distance in zip(lanes, distances, strict=True) if distance < NEAR_ROUTE_M}
    return {road: starts[road] for road in sorted(near & starts.keys())}


def _rows(stage: Stage, roads: dict[int, list[carla.Waypoint]], heartbeat: Callable[[], None]) -> Iterator[object]:
    """Yields each road's id with its lines and trigger volumes."""
    known = {(road, start.lane_id) for road, starts in roads.items() for start in starts}
    volumes = defaultdict(list)
    for actor in sorted(stage.world.get_actors().filter("traffic.*"), key=lambda actor: actor.id):
        if actor.type_id in ("traffic.stop", "traffic.traffic_light"):
            centre = vector(actor.get_transform().transform(actor.trigger_volume.location))
            volumes[stage.road_map.get_waypoint(carla.Location(*centre)).road_id].append(actor)
    for road, starts in roads.items():
        heartbeat()
        content: dict[Any, list[Line]] = road_lines(starts, known)
        outlines = [_trigger_volume(actor, stage.road_map) for actor in volumes[road]]
        found = [outline for outline in outlines if outline["Points"]]
        if found:
            content["Trigger_Volumes"] = found
        yield road, content


def _trigger_volume(actor: carla.TrafficSign, road_map: carla.Map) -> Line:
    """Returns the outline of a stop sign's trigger volume, or of a light's stop lines."""
    pose = actor.get_transform()
    volume = actor.trigger_volume
    if actor.type_id == "traffic.stop":
        half = max(volume.extent.x, volume.extent.y)
        points = [pose.transform(volume.location + carla.Location(x * half, y * half)) for x, y in _SQUARE]
    else:
        lines = survey_light(actor, road_map).stop_lines
        front, back = (
            [
                line.transform.transform(carla.Location(-behind, side * _STOP_LINE_REACH_LANES * line.lane_width))
                for line in lines
                for side in (-1, 1)
            ]
            for behind in (0.0, _STOP_LINE_DEPTH_M)
        )
        points = front + back[::-1]
    return {
        "Points": [list(vector(point)) for point in points],
        "Type": "StopSign" if actor.type_id == "traffic.stop" else "TrafficLight",
        "ParentActor_Location": list(vector(pose.location)),
    }


class _Call:
    """An object that is pickled as a call of a function, to whose result the `items` are then appended."""

    def __init__(self, function: object, *arguments: object, items: Iterator[object] | None = None) -> None:
        self._reduced = function, arguments, None, items

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


def _save(file: Any, count: int, rows: Iterator[object]) -> None:
    """Writes the rows as an `.npz` file, without holding them all in memory.

    Its pickle only calls `numpy.array`. One that numpy 2 itself writes does not load in the Zoo's numpy 1.20.
    """
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("arr.npy", "w", force_zip64=True) as entry,
    ):
        np.lib.format.write_array_header_1_0(entry, {"descr": "|O", "fortran_order": False, "shape": (count, 2)})
        pickler = pickle.Pickler(entry, protocol=4)
        pickler.fast = True  # or it would keep every object that it has written
        pickler.dump(_Call(np.array, _Call(list, items=rows), "O"))
