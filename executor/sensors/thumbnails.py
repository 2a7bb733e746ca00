"""Small copies of an agent's camera frames, handed to the executor through shared memory."""

from __future__ import annotations

import math
import mmap
import os
from typing import Any

import numpy as np

LONGEST_SIDE_PX = 480
"""A thumbnail is no wider and no higher than this."""


def stride_and_size(camera: dict[str, Any]) -> tuple[int, tuple[int, int]]:
    """Returns how many of a camera's pixels make one of its thumbnail's along a side, and that one's size.

    The width and the height are even, as video codecs want them.
    """
    width, height = int(camera["width"]), int(camera["height"])
    stride = math.ceil(max(width, height) / LONGEST_SIDE_PX)
    return stride, (width // stride // 2 * 2, height // stride // 2 * 2)


class Thumbnails:
    """One small image for each camera, in a shared file. Both processes make one from the same file and cameras."""

    def __init__(self, descriptor: int, cameras: list[dict[str, Any]]) -> None:
        self._strides = {}
        self.images = {}
        layout = [(camera["id"], *stride_and_size(camera)) for camera in cameras]
        size = max(sum(4 * width * height for _, _, (width, height) in layout), 1)
        os.ftruncate(descriptor, size)
        memory = mmap.mmap(descriptor, size)
        offset = 0
        for name, stride, (width, height) in layout:
            self._strides[name] = stride
            self.images[name] = np.frombuffer(memory, np.uint8, 4 * width * height, offset).reshape(height, width, 4)
            offset += 4 * width * height

    def copy_from(self, sensors: dict[str, Any]) -> None:
        """Fills each thumbnail from its camera's frame among that sensor data."""
        for name, image in self.images.items():
            stride = self._strides[name]
            (height, width, _) = image.shape
            kept = sensors[name].view(np.uint32)[stride // 2 :: stride, stride // 2 :: stride]
            image.view(np.uint32)[:] = kept[:height, :width]
