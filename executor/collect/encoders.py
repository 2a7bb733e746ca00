"""The bytes of a clip's files. The same data always gives the same bytes, so none holds the time."""

import datetime
import gzip
import io
import json
from collections.abc import Mapping
from typing import Any

import cv2
import h5py
import laspy
import numpy as np
from numpy.typing import NDArray

from executor.collect.poses import Floats

Image = NDArray[np.uint8]
"""As CARLA sends it: blue, green, red and alpha."""

_JPEG_QUALITY = 20
_RED = 2
_ASSESSMENT_LENGTH = 1538
"""Think2Drive's 1536 features and its value, which we do not have, and then the action."""


def rgb(image: Image) -> bytes:
    return _encoded(".jpg", image, cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY)


def depth(image: Image) -> bytes:
    """Whole metres, up to 255."""
    code = (image.view(">u4")[..., 0] >> 8).view(np.int32)
    return _encoded(".png", cv2.convertScaleAbs(code, alpha=1000 / (2**24 - 1)))


def semantic(image: Image) -> bytes:
    return _encoded(".png", cv2.extractChannel(image, _RED))


def instance(image: Image) -> bytes:
    return _encoded(".png", image)


def lidar(points: Floats) -> bytes:
    header = laspy.LasHeader(point_format=0, version="1.2")
    header.scales, header.offsets = np.full(3, 0.001), points.min(axis=0) if len(points) else np.zeros(3)
    header.creation_date = datetime.date(1970, 1, 1)
    cloud, file = laspy.LasData(header), io.BytesIO()
    cloud.x, cloud.y, cloud.z = points.T
    cloud.write(file, do_compress=True, laz_backend=laspy.LazBackend.Lazrs)
    return file.getvalue()


def radar(detections: Mapping[str, NDArray[np.float32]]) -> bytes:
    with h5py.File(file := io.BytesIO(), "w") as store:
        for name, rows in detections.items():
            options = {"compression": "gzip", "compression_opts": 9, "chunks": True, "track_times": False}
            store.create_dataset(name.lower(), data=rows.astype(np.float16), **options)
    return file.getvalue()


def annotation(content: Mapping[str, object]) -> bytes:
    return gzip.compress(json.dumps(content).encode(), compresslevel=4, mtime=0)


def assessment(action: int) -> bytes:
    values = np.zeros(_ASSESSMENT_LENGTH, np.float32)
    values[-1] = action
    np.savez_compressed(file := io.BytesIO(), values)
    return file.getvalue()


def _encoded(suffix: str, image: Any, *settings: int) -> bytes:
    return cv2.imencode(suffix, image, settings)[1].tobytes()


CAMERAS = {"rgb": (rgb, "jpg"), "depth": (depth, "png"), "semantic": (semantic, "png"), "instance": (instance, "png")}
"""The encoder and the suffix for each kind of camera."""
