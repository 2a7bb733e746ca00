"""Loads a road network, with the signals that stand in it whenever it is loaded."""

import functools
import io
import math
import re
from pathlib import Path
from typing import NamedTuple

import carla
from lxml import etree

from simulator.errors import Refusal
from simulator.maps import light_turns, placed_stop_signs, read_map, town_name
from simulator.world.geometry import Pose, wrap_degrees
from simulator.world.level_roads import LevelRoads
from simulator.world.road_mesh import KERB_M, RoadMesh
from simulator.world.signals import Controller, TownSignals, build_signals

_SPAWN_HEIGHT_M = 0.5
"""A spawn point lies this far above its lane."""
_SPAWN_SETBACK_M = 3.0
"""A spawn point lies this far from the start of its lane."""
_SURELY_ROAD_M = 1.5
"""No sidewalk is looked for this close to the centre of a driving lane."""
_SURVEYED_UP_TO_CHARACTERS = 10_000_000
"""A longer map's level roads are not surveyed. That would delay its load, and large maps are quick to search."""
_DEFAULT_LAT_DEG = 42.0
"""A map that names no geographic origin is taken to lie at this latitude."""
_DEFAULT_LON_DEG = 2.0
"""A map that names no geographic origin is taken to lie at this longitude."""


class Ground(NamedTuple):
    """Describes the ground at one place: its height in metres, its slope, and whether it is a sidewalk."""

    height: float
    slope: float
    """The slope is in degrees, and positive uphill."""
    is_sidewalk: bool


class Town:
    """A town holds what never changes in a map: its roads, its signals and its spawn points."""

    def __init__(self, path: Path) -> None:
        self.name = town_name(path) or ""
        self.opendrive = read_map(path)
        # The client library crashes on some malformed text, so a real XML parser sees it first.
        controllers = _read_controllers(self.opendrive, path)
        turns = light_turns(path)
        controllers.sort(key=lambda controller: max(turns.get(signal, 0) for signal in controller.signal_ids))
        try:
            self._map = carla.Map(path.name, self.opendrive)
        except RuntimeError as error:
            raise Refusal(f"{path}: not a usable OpenDRIVE map ({error})") from None
        if self._map.get_waypoint(carla.Location()) is None:
            raise Refusal(f"{path}: has no driving lane")
        self.signals: TownSignals = build_signals(self._map, controllers, placed_stop_signs(path))
        self._level_roads = LevelRoads(self._map) if len(self.opendrive) <= _SURVEYED_UP_TO_CHARACTERS else None
        header = self.opendrive[: self.opendrive.find("<road")]
        origin = {name: float(value) for name, value in re.findall(r"\+(lat|lon)_0=([-+.\deE]+)", header)}
        self.geo_origin = origin.get("lat", _DEFAULT_LAT_DEG), origin.get("lon", _DEFAULT_LON_DEG)

    def ground(self, x: float, y: float, z: float, yaw: float) -> Ground:
        """Returns the ground near a point, with its slope along a heading.

        OpenDRIVE has no terrain, so beyond the sidewalks the nearest driving lane's level extends without end.
        """
        height = self._level_roads.height_at(x, y, z) if self._level_roads else None
        return self.searched_ground(x, y, z, yaw) if height is None else Ground(height, 0.0, False)

    def searched_ground(self, x: float, y: float, z: float, yaw: float) -> Ground:
        """Returns what `ground` does, but always from a search for the nearest lane, which is slow."""
        point = carla.Location(x, y, z)
        lane = self._map.get_waypoint(point).transform
        centre = lane.location
        rotation = lane.rotation
        slope = wrap_degrees(rotation.pitch) * math.cos(math.radians(yaw - rotation.yaw))
        if math.hypot(centre.x - x, centre.y - y) > _SURELY_ROAD_M:
            nearest = self._map.get_waypoint(point, lane_type=carla.LaneType.Driving | carla.LaneType.Sidewalk)
            middle = nearest.transform.location
            is_within = math.hypot(middle.x - x, middle.y - y) < nearest.lane_width / 2
            if is_within and nearest.lane_type == carla.LaneType.Sidewalk:
                return Ground(middle.z + KERB_M, slope, True)
        return Ground(centre.z, slope, False)

    @functools.cached_property
    def road_mesh(self) -> RoadMesh:
        return RoadMesh(self._map)

    @functools.cached_property
    def spawn_points(self) -> list[Pose]:
        """Returns a pose near the start of each driving lane outside the junctions."""
        starts = {start.id: start for start, _ in self._map.get_topology() if not start.is_junction}
        points = [point for start in starts.values() for point in start.next(_SPAWN_SETBACK_M)]
        poses = [point.transform for point in points if not point.is_junction]
        return [
            Pose(p.location.x, p.location.y, p.location.z + _SPAWN_HEIGHT_M, p.rotation.pitch, p.rotation.yaw)
            for p in poses
        ]


@functools.lru_cache(maxsize=2)  # a large town takes seconds to build and most of a gigabyte to keep
def load_town(path: Path) -> Town:
    """Returns the town in a map file. The last two are kept, and are shared by every load of them."""
    return Town(path)


def _read_controllers(opendrive: str, path: Path) -> list[Controller]:
    """Reads from the OpenDRIVE text which lights switch together, since the client library does not tell."""
    signals: dict[str, list[str]] = {}
    junctions: dict[str, str] = {}
    elements = etree.iterparse(
        io.BytesIO(opendrive.encode()), tag=("road", "controller", "junction"), resolve_entities=False
    )
    try:
        for _, element in elements:
            if element.tag == "junction":
                for controller in element.iterfind("controller"):
                    junctions.setdefault(controller.get("id"), element.get("id"))
            elif element.tag == "road":
                element.clear()
            elif controls := element.findall("control"):
                signals[element.get("id")] = [control.get("signalId") for control in controls]
    except etree.XMLSyntaxError as error:
        raise Refusal(f"{path}: not well-formed XML ({error.msg})") from None
    return [Controller(ids, junctions.get(name, f"controller {name}")) for name, ids in signals.items()]
