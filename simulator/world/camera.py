"""Renders flat-shaded images in CARLA's encodings. Faces are painted from far to near, with no attempt at realism."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from simulator.world import catalogue
from simulator.world.actors import Sensor
from simulator.world.episode import LoadedWorld
from simulator.world.geometry import Pose
from simulator.world.rays import Floats, Solid, axes, ground_plane
from simulator.world.road_mesh import ROAD_LINE, SIGHT_M, Faces
from simulator.world.solids import seen_by

Number = TypeVar("Number", np.uint32, np.float32)
Pixels = NDArray[np.uint32]
"""A pixel has blue, green, red and alpha, from its lowest byte to its highest."""

_NEAR_M = 0.2
"""Whatever is nearer along the optical axis is cut off."""
_FAR_M = 1000.0
"""The sky has this depth, which is the largest that a depth image can encode."""
_FINE_PIXELS = 2**20
"""An image with more pixels is rendered in square blocks of them."""
_SKY_LOOK = (150, 195, 240, 11, 0)
"""The sky has this red, green, blue, semantic tag and actor id."""
_TERRAIN_LOOK = (105, 135, 85, 10, 0)
"""The ground beside the roads has this red, green, blue, semantic tag and actor id."""
_LINE_LEAD_M = 12.0
"""Markings are painted as if they were this much nearer, so that the road under them comes first."""
_BOX_LEAD_M = 30.0
"""Boxes are painted as if they were this much nearer, so that the road under them comes first."""
_SQUARE_CORNERS = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
_BOX_FACES = np.array([np.insert(_SQUARE_CORNERS, axis, side, axis=1) for axis in range(3) for side in (-1, 1)])
"""A box with half-extents of 1 has these corners on each face: back, front, left, right, bottom and top."""
_SHADES = np.array([0.7, 0.9, 0.8, 0.8, 0.5, 1.0])
"""A box's colour is multiplied by these factors, in the order of `_BOX_FACES`."""
_OPAQUE = 0xFF000000
"""These bits are a pixel's full alpha."""


class Cameras:
    """Renders the cameras of one frame. Those of the same pose and size share their view.

    An instance image shows an actor's id times `id_factor`, in 16 bits.
    """

    def __init__(self, episode: LoadedWorld, id_factor: int) -> None:
        self._episode = episode
        self._id_factor = id_factor
        self._views: dict[object, _View] = {}

    def render(self, sensor: Sensor, into: Pixels) -> None:
        """Writes a camera's image into the array, as colours, depths, tags or instances according to its blueprint."""
        height, width = into.shape
        key = sensor.pose, sensor.parent, into.shape, sensor.numbers["fov"]
        block = math.ceil(math.sqrt(width * height / _FINE_PIXELS))
        if key not in self._views:
            self._views[key] = _View(sensor, self._episode, width, height, block)
        view = self._views[key]
        red, green, blue, tag, actor_id = view.looks.T
        instance = actor_id * self._id_factor
        match sensor.blueprint.id:
            case catalogue.DEPTH_CAMERA:
                code = (view.depths() * np.float32((2**24 - 1) / _FAR_M)).astype(np.uint32)
                pixels = _widened((code.clip(max=2**24 - 1) << 8 | 0xFF).byteswap(), block)
            case catalogue.SEMANTIC_CAMERA:
                pixels = view.painted(tag, 0, 0)
            case catalogue.INSTANCE_CAMERA:
                pixels = view.painted(tag, instance & 0xFF, instance >> 8 & 0xFF)
            case _:
                pixels = view.painted(red, green, blue)
        rows = pixels.reshape(len(pixels), -1)[:, :width]
        for row in range(block):
            into[row::block] = rows[: len(into[row::block])]


class _View:
    """A view knows which face each block of pixels shows. Face 0 is the sky."""

    def __init__(self, sensor: Sensor, episode: LoadedWorld, width: int, height: int, block: int) -> None:
        pose = sensor.pose
        town = episode.town
        self._block = block
        half_width = math.tan(math.radians(min(max(sensor.numbers["fov"], 1.0), 179.0)) / 2)
        focal = width / 2 / half_width / block
        centre = np.array([width, height]) / 2 / block
        ground = town.road_mesh.around(pose.x, pose.y)
        boxes, box_distances = _box_faces(seen_by(sensor, episode, SIGHT_M), pose)
        faces = Faces.joined([_terrain(pose, *ground_plane(town, pose)), ground, boxes])
        corners = ((faces.corners.reshape(-1, 3) - pose[:3]) @ axes(pose).T).reshape(-1, 4, 3)

        distances = np.linalg.norm(corners[:, 0] + corners[:, 2], axis=1) / 2
        distances[faces.looks[:, 3] == ROAD_LINE] -= _LINE_LEAD_M
        distances[0] = np.inf
        distances[1 + len(ground.looks) :] = box_distances - _BOX_LEAD_M
        ahead, right, up = corners.transpose(2, 1, 0)
        wide, high = ahead * half_width, ahead * half_width * height / width
        beyond = np.array([ahead < _NEAR_M, right > wide, right < -wide, up > high, up < -high])
        shown = np.flatnonzero(~beyond.all(axis=1).any(axis=0))
        shown = shown[np.argsort(-distances[shown], kind="stable")]

        self._corners = corners[shown]
        self.looks = np.vstack([_SKY_LOOK, faces.looks[shown]])
        outlines = _clipped(self._corners)
        polygons = centre + outlines[..., 1:] / outlines[..., :1] * (focal, -focal)
        image = Image.new("I", (math.ceil(width / block), math.ceil(height / block)))
        draw = ImageDraw.Draw(image)
        for number, polygon in enumerate(np.floor(polygons).reshape(-1, 16).tolist(), start=1):
            draw.polygon(polygon, fill=number)
        self._faces = np.asarray(image).astype(np.intp)
        self._right = ((np.arange(image.width) + 0.5 - centre[0]) / focal).astype(np.float32)
        self._up = ((centre[1] - np.arange(image.height) - 0.5) / focal).astype(np.float32)[:, None]

    def painted(self, red: NDArray[np.int64], green: NDArray[np.int64] | int, blue: NDArray[np.int64] | int) -> Pixels:
        """Returns the image in these colours, which are given by face. It has one row for each row of blocks."""
        return self._of_faces(_widened((_OPAQUE | red << 16 | green << 8 | blue).astype(np.uint32), self._block))

    def depths(self) -> NDArray[np.float32]:
        """Returns each block's depth along the optical axis, in metres.

        Over a flat face, the inverse of the depth is linear in the pixel's position.
        """
        corners = self._corners
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        offsets = (normals * corners.mean(axis=1)).sum(axis=1, keepdims=True)
        planes = normals / np.where(np.abs(offsets) < 1e-9, 1e-9, offsets)
        # A polygon's border pixels reach a little beyond it, where a face that is seen edge-on has any depth at all.
        limits = 1 / np.clip([corners[..., 0].max(axis=1), corners[..., 0].min(axis=1)], _NEAR_M, _FAR_M)
        table = np.vstack([np.full(5, 1 / _FAR_M), np.column_stack([planes, *limits])]).astype(np.float32)
        ahead, right, up, least, most = map(self._of_faces, table.T)
        inverse: NDArray[np.float32] = ahead + right * self._right + up * self._up
        np.reciprocal(np.minimum(np.maximum(inverse, least, out=inverse), most, out=inverse), out=inverse)
        return inverse

    def _of_faces(self, values: NDArray[Number]) -> NDArray[Number]:
        """Returns for each block the value of the face that it shows."""
        return values.take(self._faces, axis=0, mode="wrap")


def _widened(pixels: Pixels, block: int) -> Pixels:
    """Repeats each pixel `block` times, along a new last axis."""
    return np.stack([pixels] * block, axis=-1)


def _terrain(pose: Pose, level: float, *rise: float) -> Faces:
    """Returns the ground's plane around the camera as one large face."""
    around = _SQUARE_CORNERS * _FAR_M
    return Faces(np.column_stack([around + pose[:2], level + around @ rise])[None], np.array([_TERRAIN_LOOK]))


def _box_faces(solids: list[Solid], eye: Pose) -> tuple[Faces, Floats]:
    """Returns the boxes' faces that are turned to the eye, and for each the distance of its box."""
    frames = np.reshape([axes(solid.pose) for solid in solids], (-1, 3, 3))
    centres = np.reshape([solid.pose[:3] for solid in solids], (-1, 3))
    extents = np.reshape([solid.extent for solid in solids], (-1, 3))
    local_eyes = np.einsum("nij,nj->ni", frames, eye[:3] - centres)
    box, face = np.nonzero(np.stack([local_eyes < -extents, local_eyes > extents], axis=2).reshape(-1, 6))
    corners = (_BOX_FACES[face] * extents[box, None]) @ frames[box] + centres[box, None]
    looks = np.reshape([(*solid.colour, solid.tag, solid.actor_id) for solid in solids], (-1, 5)).astype(np.int64)[box]
    looks[:, :3] = looks[:, :3] * _SHADES[face, None]
    return Faces(corners, looks), np.linalg.norm(np.maximum(np.abs(local_eyes) - extents, 0), axis=1)[box]


def _clipped(corners: Floats) -> Floats:
    """Returns each face without its part behind the near plane, as eight points: where each edge begins and ends."""
    starts, ends = corners, np.roll(corners, -1, axis=1)
    starts_in, ends_in = starts[..., :1] >= _NEAR_M, ends[..., :1] >= _NEAR_M
    span = np.where(starts_in == ends_in, 1.0, ends[..., :1] - starts[..., :1])
    crossings = starts + (ends - starts) * (_NEAR_M - starts[..., :1]) / span
    exits = (crossings * (starts_in & ~ends_in)).sum(axis=1, keepdims=True)
    exits[..., 0] = _NEAR_M
    crossings = np.where(starts_in | ends_in, crossings, exits)
    points = np.stack([np.where(starts_in, starts, crossings), np.where(ends_in, ends, crossings)], axis=2)
    return points.reshape(-1, 8, 3)
