"""Writes Tachoville, the bundled town: `pip install -e '.[town]' && python tools/make_town.py`.

An avenue with two lanes each way runs along the x axis. Two streets with one lane each way cross it:
at x = 0 under traffic lights, and at x = 240 with stop signs. Every road has parking lanes and sidewalks,
and a cycle lane leads to the second junction from the east. Apart from them all, a road like the avenue runs
eastwards down a hill of 4 %, at y = 200 in CARLA's frame.
"""

import itertools
import math
import xml.etree.ElementTree as ET
from pathlib import Path

from scenariogeneration import xodr

OUT = Path(__file__).parent.parent / "simulator" / "towns" / "Tachoville.xodr"
LANE_M, PARKING_M, SIDEWALK_M, CYCLE_M = 3.5, 2.5, 2.5, 1.5
JUNCTION_RADIUS_M = 18.0
HILL_M, HILL_SLOPE, HILL_END_M = 260.0, 0.04, 20.0

Arm = tuple[xodr.Road, int, str]
"""A road, its driving lanes each way, and which of its ends meets the junction."""


def mark(kind: xodr.RoadMarkType, change: xodr.LaneChange = xodr.LaneChange.none) -> xodr.RoadMark:
    return xodr.RoadMark(kind, 0.15, laneChange=change)


def road(number: int, lanes: int, *geometry: xodr.Line | xodr.Arc, cycle_lane: bool = False) -> xodr.Road:
    plan = xodr.PlanView()
    for piece in geometry:
        plan.add_geometry(piece)
    section = xodr.LaneSection(0, xodr.Lane().add_roadmark(mark(xodr.RoadMarkType.solid)))
    for add in section.add_left_lane, section.add_right_lane:
        for _ in range(lanes - 1):
            add(xodr.Lane(a=LANE_M).add_roadmark(mark(xodr.RoadMarkType.broken, xodr.LaneChange.both)))
        add(xodr.Lane(a=LANE_M).add_roadmark(mark(xodr.RoadMarkType.solid)))
        add(xodr.Lane(xodr.LaneType.parking, a=PARKING_M).add_roadmark(mark(xodr.RoadMarkType.curb)))
        add(xodr.Lane(xodr.LaneType.sidewalk, a=SIDEWALK_M).add_roadmark(mark(xodr.RoadMarkType.none)))
    if cycle_lane:
        section.add_left_lane(xodr.Lane(xodr.LaneType.biking, a=CYCLE_M).add_roadmark(mark(xodr.RoadMarkType.none)))
    return xodr.Road(number, plan, xodr.Lanes().add_lanesection(section))


def inward(arm: Arm) -> int:
    """The sign of the ids of the lanes that lead into the junction."""
    return -1 if arm[2] == "successor" else 1


def crossroads(number: int, arms: list[Arm]) -> xodr.CommonJunctionCreator:
    """Arms are listed anticlockwise from the west. Turns join inner lanes (left) or outer lanes (right)."""
    junction = xodr.CommonJunctionCreator(number, f"junction {number}", startnum=number + 1)
    for index, (way, _, end) in enumerate(arms):
        junction.add_incoming_road_circular_geometry(way, JUNCTION_RADIUS_M, math.pi * (1 + index / 2), end)
    for (i, start), (j, goal) in itertools.permutations(enumerate(arms), 2):
        right, straight, left = [(start[1], goal[1])], [(n, n) for n in range(1, start[1] + 1)], [(1, 1)]
        for from_lane, to_lane in (right, straight, left)[(j - i) % 4 - 1]:
            junction.add_connection(start[0].id, goal[0].id, inward(start) * from_lane, -inward(goal) * to_lane)
    return junction


def signal(arm: Arm, kind: str, name: str, before: float = 0.1, value: float | None = None) -> str:
    """Stands on the sidewalk, for the lanes that lead into the junction."""
    way, lanes, _ = arm
    side = inward(arm)
    identity = str(1000 + 10 * way.id + len(way.signals))
    sign = xodr.Signal(
        s=way.planview.get_total_length() - before if side < 0 else before,
        t=side * (lanes * LANE_M + PARKING_M + 0.5),
        country="OpenDRIVE",
        Type=kind,
        id=identity,
        name=name,
        value=value,
        unit=None if value is None else "km/h",
        orientation=xodr.Orientation.positive if side < 0 else xodr.Orientation.negative,
    )
    way.add_signal(sign.add_validity(*sorted((side, side * lanes))))
    return identity


def hill() -> list[xodr.Road]:
    """The slope lies between two short pieces, since CARLA's topology leaves out a road that leads nowhere."""
    ways, x = [], -320 - HILL_END_M
    for number, length in enumerate((HILL_END_M, HILL_M, HILL_END_M), start=8):
        way = road(number, 2, xodr.Line(length))
        way.planview.set_start_point(x, -200, 0)
        way.planview.adjust_geometries()
        ways.append(way.add_elevation(0, HILL_SLOPE * (HILL_M - 320 - x), -HILL_SLOPE, 0, 0))
        x += length
    for upper, lower in itertools.pairwise(ways):
        upper.add_successor(xodr.ElementType.road, lower.id, xodr.ContactPoint.start)
        lower.add_predecessor(xodr.ElementType.road, upper.id, xodr.ContactPoint.end)
        xodr.create_lane_links(upper, lower)
    return ways


def main() -> None:
    west, middle, east = (
        road(1, 2, xodr.Line(300)),
        road(2, 2, xodr.Line(204)),
        road(3, 2, xodr.Line(200), cycle_lane=True),
    )
    south = road(4, 1, xodr.Line(300))
    north = road(5, 1, xodr.Line(60), xodr.Arc(1 / 60, angle=math.pi / 2), xodr.Line(120))
    lower, upper = road(6, 1, xodr.Line(150)), road(7, 1, xodr.Line(150))
    lit = [(west, 2, "successor"), (south, 1, "successor"), (middle, 2, "predecessor"), (north, 1, "predecessor")]
    signed = [(middle, 2, "successor"), (lower, 1, "successor"), (east, 2, "predecessor"), (upper, 1, "predecessor")]

    town = xodr.OpenDrive("Tachoville", geo_reference="+proj=tmerc +lat_0=0 +lon_0=0 +datum=WGS84 +units=m")
    for way in west, middle, east, south, north, lower, upper:
        town.add_road(way)
    town.add_junction_creator(crossroads(100, lit))
    town.add_junction_creator(crossroads(200, signed))
    west.planview.set_start_point(-300 - JUNCTION_RADIUS_M, 0, 0)
    town.adjust_roads_and_lanes()
    for way in hill():
        town.add_road(way)

    lights = [signal(arm, "1000001", "Signal_3Light_Post01") for arm in lit]
    for arm in signed[1::2]:
        signal(arm, "206", "Sign_Stop")
    signal(lit[0], "274", "Speed_50", before=280, value=50)

    root = town.get_element()
    del root.find("header").attrib["date"]
    for spiral in root.iter("spiral"):
        start, end = float(spiral.get("curvStart")), float(spiral.get("curvEnd"))
        if abs(end - start) < 1e-8:  # CARLA divides by the change of curvature
            spiral.tag, spiral.attrib = ("arc", {"curvature": str(start)}) if abs(start) > 1e-8 else ("line", {})
    first_junction = root.find("junction")
    for number, pair in enumerate((lights[0::2], lights[1::2]), start=1):
        controller = ET.Element("controller", id=str(number), name=f"phase {number}", sequence=str(number))
        controller.extend(ET.Element("control", signalId=light, type="") for light in pair)
        root.insert(list(root).index(first_junction), controller)
        ET.SubElement(first_junction, "controller", id=str(number), type="0", sequence=str(number))
    ET.indent(root)
    OUT.write_bytes(ET.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


if __name__ == "__main__":
    main()
