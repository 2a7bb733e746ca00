"""An attempt's videos, and `videos.json`, which says where their cameras are. A frame's time stamp tells its tick."""

import contextlib
import io
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from recorder.base import LogModel, Text, Vector
from recorder.errors import InputError
from recorder.files import read_model
from recorder.rotation import rotation_matrix

VIDEOS_FILE = "videos.json"
FRAME_RATE = 20
_BITS_PER_S = 100_000
_KEY_FRAME_EVERY = 40
_ENCODER = {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0", "g": str(_KEY_FRAME_EVERY)}
_MUXER = {"live": "1", "cluster_time_limit": "500", "flush_packets": "1"}
"""Each half second reaches the file at once, and the file needs no ending, so that it plays after a kill."""

Image = NDArray[np.uint8]


class Camera(LogModel):
    id: Text
    file: str
    location: Vector
    """In the ego's frame."""
    rotation: Vector
    """Pitch, yaw and roll, in degrees."""
    size: tuple[int, int]
    """Of the video, in pixels, like the next two."""
    focal: float
    centre: tuple[float, float]

    def projection(self) -> NDArray[np.float64]:
        """The 3 x 4 matrix from a place in the ego's frame to its pixel, times its depth, and that depth."""
        ahead, right, up = rotation_matrix(self.rotation).T
        down = -up
        rows = np.array(
            [self.focal * right + self.centre[0] * ahead, self.focal * down + self.centre[1] * ahead, ahead]
        )
        return np.column_stack([rows, -rows @ self.location])


class Videos(LogModel):
    cameras: tuple[Camera, ...] = ()


def read_cameras(attempt: Path) -> list[Camera]:
    """Those that have a video. The first is the one to show."""
    cameras = read_model(attempt / VIDEOS_FILE, Videos).cameras if (attempt / VIDEOS_FILE).exists() else ()
    return [each for each in cameras if each.file == Path(each.file).name and (attempt / each.file).is_file()]


class VideoWriter:
    """VP9 in WebM, which every browser plays."""

    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        self._file = av.open(str(path.absolute()), "w", format="webm", options=_MUXER)
        self._stream = self._file.add_stream("libvpx-vp9", rate=FRAME_RATE, options=_ENCODER)
        (self._stream.width, self._stream.height), self._stream.pix_fmt = size, "yuv420p"
        self._stream.bit_rate, self._stream.thread_count = _BITS_PER_S, 1

    def add(self, tick: int, bgra: Image) -> None:
        frame = av.VideoFrame.from_ndarray(bgra, format="bgra")
        frame.pts, frame.time_base = tick - 1, Fraction(1, FRAME_RATE)
        self._file.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._file:
            self._file.mux(self._stream.encode())


def read_frames(path: Path) -> Iterator[tuple[int, Image]]:
    """Each tick, with its picture in red, green and blue."""
    with _reading(path) as file:
        for frame in file.decode(video=0):
            yield _tick_of(frame), np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)


def has_frames(path: Path) -> bool:
    """Raises `InputError` for a file that is damaged anywhere."""
    with _reading(path) as file:
        return sum(packet.size for packet in file.demux(video=0)) > 0


def excerpts(path: Path, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int, bytes]]:
    """For each span of ticks that was filmed: a first and a last tick, and a WebM file that is not encoded anew.

    Each begins at the key frame before its span.
    """
    with _reading(path) as file:
        packets = [(_tick_of(packet), packet) for packet in file.demux(video=0) if packet.size]
        for first, last in spans:
            start = max((tick for tick, packet in packets if packet.is_keyframe and tick <= first), default=0)
            kept = [(tick, packet) for tick, packet in packets if start <= tick <= last]
            if not kept or kept[-1][0] < first:
                continue
            with av.open(data := io.BytesIO(), "w", format="webm") as target:
                stream = target.add_stream_from_template(file.streams.video[0], opaque=True)
                for tick, packet in kept:
                    copy = av.Packet(bytes(packet))
                    copy.stream, copy.time_base, copy.is_keyframe = stream, Fraction(1, FRAME_RATE), packet.is_keyframe
                    copy.pts, copy.dts, copy.duration = tick - kept[0][0], tick - kept[0][0], 1
                    target.mux(copy)
            yield kept[0][0], kept[-1][0], data.getvalue()


def _tick_of(item: Any) -> int:
    return round(float(item.pts * item.time_base * FRAME_RATE)) + 1


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[InputContainer]:
    try:
        with av.open(str(path.absolute()), format="webm") as file:
            yield file
    except (av.FFmpegError, IndexError) as error:
        raise InputError(f"{path}: not a readable video ({error})") from None
