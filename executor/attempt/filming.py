"""Keeps videos of a drive, encoded on a thread of their own. Whatever fails here, the drive goes on."""

import math
import queue
import threading
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from executor.sensors.sensor_rules import CAMERA
from executor.sensors.thumbnails import stride_and_size
from recorder.files import write_atomically
from recorder.run import file_name
from recorder.video import VIDEOS_FILE, Camera, Image, Videos, VideoWriter

CHASE = {
    "type": CAMERA,
    "id": "chase",
    "x": -7.5,
    "y": 0,
    "z": 3.6,
    "roll": 0,
    "pitch": -14,
    "yaw": 0,
    "width": 480,
    "height": 270,
    "fov": 80,
}
"""The camera of `--video chase`, which looks down on the ego from behind."""

_WAITING_TICKS = 40
"""The images of this many ticks may wait for the encoder before the drive has to."""
_LONGEST_WAIT_S = 5.0
"""The drive waits this long for the encoder, and then goes on without a video."""


class Filming:
    """Writes one video for each camera into the attempt's folder."""

    def __init__(self, attempt: Path, cameras: Sequence[dict[str, Any]]) -> None:
        self._attempt = attempt
        self._cameras = [_described(number, camera) for number, camera in enumerate(cameras)]
        self._frames: queue.Queue[tuple[int, Mapping[int, Image]] | None] = queue.Queue(_WAITING_TICKS)
        self._has_failed = False
        self._thread = threading.Thread(target=self._encode, daemon=True)
        self._thread.start()

    def add(self, tick: int, images: Sequence[Image | None]) -> None:
        """Takes an image for each camera, or None where it has none on this tick."""
        self._put((tick, {number: image.copy() for number, image in enumerate(images) if image is not None}))

    def close(self) -> None:
        self._put(None)
        self._thread.join(_LONGEST_WAIT_S)

    def _put(self, item: tuple[int, Mapping[int, Image]] | None) -> None:
        try:
            if not self._has_failed:
                self._frames.put(item, timeout=_LONGEST_WAIT_S)
        except queue.Full:
            self._has_failed = True
            print("The video ends here, since its encoder does not keep up.")

    def _encode(self) -> None:
        """Writes the list of cameras, and then encodes the queued images until `close`. It runs on its own thread."""
        try:
            described = Videos(cameras=tuple(self._cameras)).model_dump_json(indent=2)
            write_atomically(self._attempt / VIDEOS_FILE, described.encode(), durable=False)
            writers = [VideoWriter(self._attempt / camera.file, camera.size) for camera in self._cameras]
            for tick, images in iter(self._frames.get, None):
                for number, image in images.items():
                    writers[number].add(tick, image)
            for writer in writers:
                writer.close()
        except Exception:
            self._has_failed = True
            print(f"The video ends here, and the drive goes on.\n{traceback.format_exc()}")
            while not self._frames.empty():
                self._frames.get()


def _described(number: int, camera: dict[str, Any]) -> Camera:
    """Returns the camera's entry in the list of videos, with its lens scaled to the video's size."""
    (stride, size) = stride_and_size(camera)
    width = int(camera["width"])
    height = int(camera["height"])
    return Camera(
        id=str(camera["id"]),
        file=f"video-{number}-{file_name(str(camera['id']))}.webm",
        location=(camera["x"], camera["y"], camera["z"]),
        rotation=(camera["pitch"], camera["yaw"], camera["roll"]),
        size=size,
        focal=width / 2 / math.tan(math.radians(min(camera["fov"], 179.0)) / 2) / stride,
        centre=(width / 2 / stride, height / 2 / stride),
    )
