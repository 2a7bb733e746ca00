"""Lays out a film's frames, and encodes them."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

from recorder.video import FRAME_RATE, Camera, read_frames
from scoring import RouteScore
from scoring.metrics.diagnostics import diagnose
from tachograph.display.explanation import caption, kilometres_an_hour
from tachograph.display.playback import Playback
from tachograph.display.terminal import plain
from tachograph.film.views import EGO, RED, Views
from tachograph.report.privacy import without_folders

_WIDTH, _HEIGHT, _VIEWS_HIGH, _CAMERA_WIDE = 1280, 720, 540, 760
_INK, _QUIET = "#1c2430", "#aab3c0"
_LINES = 4
_STALE_TICKS = 2
"""A camera that takes a frame on every other tick has no gaps; one whose video has ended shows nothing."""


def frames(drive: Playback, score: RouteScore, camera: Camera | None, ticks: range) -> Iterator[Image.Image]:
    views, diagnostics = Views(drive, score.faults), diagnose(drive.log.tick_file.parent, drive.actors)
    small, font, large = (ImageFont.load_default(size) for size in (17, 20, 44))
    left, route = _CAMERA_WIDE if camera else 0, drive.meta.route
    pictures = _pictures(drive.log.tick_file.with_name(camera.file), ticks) if camera else [None] * len(ticks)
    for tick, picture in zip(ticks, pictures, strict=True):
        image = Image.new("RGB", (_WIDTH, _HEIGHT), _INK)
        image.paste(views.map(tick, (_WIDTH - left, _VIEWS_HIGH)), (left, 0))
        if camera and picture:
            shown = views.picture(tick, camera, picture, (left, _VIEWS_HIGH))
            image.paste(shown, ((left - shown.width) // 2, (_VIEWS_HIGH - shown.height) // 2))
        draw, row, top = ImageDraw.Draw(image), tick - 1, _VIEWS_HIGH + 16
        title = f"Route {route.id}, {route.town}, tick {tick}, {tick * drive.meta.step:.2f} s"
        draw.text((24, top), plain(title).plain[:56], _QUIET, font)
        draw.text((24, top + 48), kilometres_an_hour(drive.log.ticks["speed"][row]), "white", large)
        controls = (
            ("Throttle", 0.0, drive.throttle[row]),
            ("Brake", 0.0, drive.brake[row]),
            ("Steering", 0.5, 0.5 + drive.steer[row] / 2),
        )
        for line, (name, *ends) in enumerate(controls):
            y, (low, high) = top + 40 + 30 * line, sorted(340 + 220 * end for end in ends)
            draw.text((240, y), name, _QUIET, font)
            draw.rectangle((340, y + 4, 560, y + 20), "#3a4556")
            draw.rectangle((low, y + 4, high, y + 20), RED if name == "Brake" else EGO)
        logged = {name: value for each in views.logged(tick) for name, value in (each.numbers | each.texts).items()}
        summary = without_folders("   ".join(f"{name}: {value}" for name, value in logged.items()))
        draw.text((24, top + 134), plain(summary).plain[:130], _QUIET, font)
        draw.text(
            (620, top), plain(f"{score.rule_set}: {score.score_composed:.2f}, {score.status}").plain, _QUIET, font
        )
        for line, each in enumerate([each for each in score.faults if (each.tick or 0) <= tick][1 - _LINES :], start=1):
            draw.text((620, top + 10 + 30 * line), caption(diagnostics, each), "#ff8a8a", small)
        yield image


def encoded(images: Iterable[Image.Image]) -> bytes:
    """H.264 in MP4, which slides and phones play."""
    with av.open(data := io.BytesIO(), "w", format="mp4") as file:
        stream = file.add_stream("libx264", rate=FRAME_RATE, options={"crf": "20", "preset": "veryfast"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = _WIDTH, _HEIGHT, "yuv420p"
        for image in images:
            file.mux(stream.encode(av.VideoFrame.from_image(image)))  # type: ignore[no-untyped-call]
        file.mux(stream.encode())
    return data.getvalue()


def _pictures(video: Path, ticks: range) -> Iterator[Image.Image | None]:
    filmed = read_frames(video)
    shown, coming = None, next(filmed, None)
    for tick in ticks:
        while coming and coming[0] <= tick:
            shown, coming = coming, next(filmed, None)
        yield Image.fromarray(shown[1]) if shown and tick - shown[0] < _STALE_TICKS else None
