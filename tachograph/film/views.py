"""The two views of a tick: the map, and the camera's picture with the agent's plan on it."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from recorder.agent_data import PLAN_HOLDS_TICKS, AgentData
from recorder.table import Floats
from recorder.video import Camera
from scoring import Infraction
from tachograph.display.playback import Playback, Ring

EGO, INTENT, RED = "#1565d8", "#ffd60a", "#ff4141"
_GROUND, _ASPHALT, _ROUTE = "#e9efe4", "#545b67", "#568f7e"
_SURFACES = {
    "Sidewalk": "#dcdcd8",
    "Shoulder": "#6d7480",
    "Parking": "#69707c",
    "Driving": _ASPHALT,
    "Bidirectional": _ASPHALT,
}
_SIGNALS = {"Red": RED, "Yellow": "#ffc933", "Green": "#2fe07a"}
_METRES_HIGH, _NEAREST_M, _OWN_STOP_LINES_M = 55, 0.3, 20
_OVERSAMPLING = 2


class Views:
    def __init__(self, drive: Playback, infractions: Sequence[Infraction]) -> None:
        self._drive, self._infractions = drive, infractions
        self._places, self._yaws = drive.log.ticks["location"][:, :2], drive.log.ticks["rotation"][:, 1]
        self._logged = {entry.tick: entry for entry in drive.agent_data}
        self._route = np.array([point.location[:2] for point in drive.meta.plan.points])
        self._lanes = [
            (lane, np.array([*lane.left, *reversed(lane.right)]))
            for kind in _SURFACES
            for lane in drive.lanes.lanes
            if lane.type == kind
        ]

    def logged(self, tick: int) -> list[AgentData]:
        """What the agent has logged that still holds, oldest first."""
        return [self._logged[at] for at in range(tick - PLAN_HOLDS_TICKS, tick + 1) if at in self._logged]

    def map(self, tick: int, size: tuple[int, int]) -> Image.Image:
        image = Image.new("RGB", (size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), _GROUND)
        draw, drive, ego, scale = (
            ImageDraw.Draw(image),
            self._drive,
            self._places[tick - 1],
            image.height / _METRES_HIGH,
        )

        def pixels(places: ArrayLike) -> list[float]:
            return [*((np.asarray(places)[:, :2] - ego) * scale + np.divide(image.size, 2)).flat]

        for lane, outline in self._lanes:
            if (outline.min(axis=0) < ego + image.width / scale).all() and (
                outline.max(axis=0) > ego - image.width / scale
            ).all():
                edge = "#b9bec7" if lane.type == "Driving" and not lane.is_junction else None
                draw.polygon(pixels(outline), _SURFACES[lane.type])
                for side in (lane.left, lane.right) if edge else ():
                    draw.line(pixels(side), edge, 2)
        draw.line(pixels(self._route), _ROUTE, round(1.3 * scale), "curve")
        for outline, colour in self._boxes(tick):
            draw.polygon(pixels(outline), colour, "white")
        for line in self._intent(tick):
            draw.line(pixels(line), INTENT, round(0.3 * scale), "curve")
        for infraction in (each for each in self._infractions if each.tick and each.tick <= tick):
            x, y = self._places[(infraction.tick or 1) - 1]
            rings = drive.rings(infraction) or [Ring(x, y, 3.6)]
            for x, y, radius in rings:
                draw.ellipse(
                    pixels([(x - radius, y - radius), (x + radius, y + radius)]), None, RED, round(0.3 * scale)
                )
        return image.reduce(_OVERSAMPLING)

    def picture(self, tick: int, camera: Camera, frame: Image.Image, size: tuple[int, int]) -> Image.Image:
        """The frame, as large as fits into that size."""
        scale = min(size[0] / frame.width, size[1] / frame.height)
        image = frame.resize((max(round(frame.width * scale), 1), max(round(frame.height * scale), 1)))
        draw, origin = ImageDraw.Draw(image), (*self._places[tick - 1], 0.0)
        for line in self._intent(tick):
            own = _placed(line - origin, 0, 0, -self._yaws[tick - 1])
            seen = np.column_stack([own, np.ones(len(own))]) @ camera.projection().T
            for a, b in itertools.pairwise(seen):
                if max(a[2], b[2]) >= _NEAREST_M:
                    ends = [
                        p if p[2] >= _NEAREST_M else p + (q - p) * (_NEAREST_M - p[2]) / (q[2] - p[2])
                        for p, q in ((a, b), (b, a))
                    ]
                    draw.line(
                        [float(np.clip(end[n] / end[2] * scale, -1e5, 1e5)) for end in ends for n in (0, 1)], INTENT, 4
                    )
        return image

    def _boxes(self, tick: int) -> list[tuple[Floats, str]]:
        drive, boxes = self._drive, []
        states = {light: state.value for row, light, state in drive.log.ticks.events.light_changes if row < tick}
        for light in drive.meta.lights:
            colour = _SIGNALS.get(states.get(light.id, ""), "#aaaaaa")
            own = (
                line
                for line in light.stop_lines
                if np.hypot(*np.subtract(line.location, light.centre)[:2]) < _OWN_STOP_LINES_M
            )
            boxes += [(_outline(*line.location[:2], line.yaw, 0.5, line.width), colour) for line in own]
            boxes.append((_outline(*light.location[:2], 0, 1, 1), colour))
        boxes += [
            (_outline(*sign.centre[:2], 0, 2 * sign.extent[0], 2 * sign.extent[1]), "#a35056")
            for sign in drive.meta.stop_signs
        ]
        for actor in drive.actors.get(tick, ()):
            colour = (
                "#e0338c"
                if actor.type_id.startswith("walker")
                else "#8b95a5"
                if actor.role == "background"
                else "#8e44c9"
            )
            length, width = (max(2 * half, 0.7) for half in actor.extent[:2])
            boxes.append((_outline(*actor.location[:2], actor.yaw, length, width), colour))
        (x, y), (half_length, half_width, _) = self._places[tick - 1], drive.meta.ego.extent
        return [*boxes, (_outline(x, y, self._yaws[tick - 1], 2 * half_length, 2 * half_width), EGO)]

    def _intent(self, tick: int) -> list[Floats]:
        """The agent's trajectory, and the outlines of its boxes, as lines in the world."""
        newest: dict[str, tuple[int, list[Floats]]] = {}
        for entry in self.logged(tick):
            if entry.trajectory is not None:
                newest["trajectory"] = entry.tick, [np.array(entry.trajectory)] if entry.trajectory else []
            if entry.boxes is not None:
                newest["boxes"] = entry.tick, [_outline(*box) for box in entry.boxes]
        return [
            _placed(line, self._places[at - 1, 0], self._places[at - 1, 1], self._yaws[at - 1])
            for at, lines in newest.values()
            for line in lines
        ]


def _outline(x: float, y: float, yaw: float, length: float, width: float) -> Floats:
    corners = np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0), (1, 1, 0)]) * (length / 2, width / 2, 0)
    return _placed(corners, x, y, yaw)


def _placed(points: Floats, x: float, y: float, yaw: float) -> Floats:
    """From a frame that is at that place, with that yaw in degrees, into the world."""
    cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
    return np.asarray(points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + (x, y, 0))
