"""Lays out a film's frames, and encodes them."""

import functools
import io
import textwrap
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

from recorder.conditions import PLAIN
from recorder.video import FRAME_RATE, Camera, read_frames
from scoring import RouteScore
from scoring.conditions import in_words
from scoring.metrics.diagnostics import diagnose
from tachograph.display.explanation import caption
from tachograph.display.incidents import kilometres_an_hour
from tachograph.display.playback import Playback
from tachograph.display.terminal import plain
from tachograph.film.views import EGO_COLOUR, RED, Views
from tachograph.report.privacy import without_folders

_WIDTH_PX = 1280
_HEIGHT_PX = 720
_VIEWS_HEIGHT_PX = 540
"""The camera's picture and the map take up this much of a frame's height, and the panel of text the rest."""
_CAMERA_WIDTH_PX = 760
"""The camera's picture takes up this much of a frame's width, and the map the rest."""
_BACKGROUND_COLOUR = "#1c2430"
_TEXT_COLOUR = "#aab3c0"
_MOST_CAPTIONS = 3
"""The panel shows this many of the latest infractions."""
_HEADING_CHARACTERS = 110
"""The conditions of an experiment stand at the top of each frame, in lines of this length."""
_CONTROL_NAMES = "Throttle", "Brake", "Steering"
"""These label the bars of the controls, from top to bottom."""
_STALE_TICKS = 2
"""A picture is shown for this long. So a camera that films every other tick never flickers, nor does one freeze."""


def frames(drive: Playback, score: RouteScore, camera: Camera | None, ticks: range) -> Iterator[Image.Image]:
    """Yields a frame for each of those ticks: the camera's picture and the map, above a panel of text."""
    views = Views(drive, score.faults)
    diagnostics = diagnose(drive.log.tick_file.parent)
    small, font, large = (ImageFont.load_default(size) for size in (17, 20, 44))
    left = _CAMERA_WIDTH_PX if camera else 0
    route = drive.meta.route
    conditions = drive.meta.setup.conditions
    heading = "" if conditions == PLAIN else textwrap.fill(plain(in_words(conditions)).plain, _HEADING_CHARACTERS)
    pictures = _pictures(drive.log.tick_file.with_name(camera.file), ticks) if camera else [None] * len(ticks)
    top = _VIEWS_HEIGHT_PX + 16

    @functools.lru_cache(maxsize=1)
    def background(captions: tuple[str, ...]) -> Image.Image:
        """Returns a frame with only the texts that seldom change, since drawing text is slow."""
        image = Image.new("RGB", (_WIDTH_PX, _HEIGHT_PX), _BACKGROUND_COLOUR)
        draw = ImageDraw.Draw(image)
        for line, name in enumerate(_CONTROL_NAMES):
            draw.text((240, top + 40 + 30 * line), name, _TEXT_COLOUR, font)
        verdict = f"{score.rule_set}: {score.score_composed:.2f}, {score.status}"
        draw.text((620, top), plain(verdict).plain, _TEXT_COLOUR, font)
        for line, text in enumerate(captions, start=1):
            draw.text((620, top + 10 + 30 * line), text, "#ff8a8a", small)
        return image

    for tick, picture in zip(ticks, pictures, strict=True):
        so_far = [each for each in score.faults if (each.tick or 0) <= tick]
        image = background(tuple(caption(diagnostics, each) for each in so_far[-_MOST_CAPTIONS:])).copy()
        image.paste(views.map(tick, (_WIDTH_PX - left, _VIEWS_HEIGHT_PX)), (left, 0))
        if camera and picture:
            shown = views.picture(tick, camera, picture, (left, _VIEWS_HEIGHT_PX))
            image.paste(shown, ((left - shown.width) // 2, (_VIEWS_HEIGHT_PX - shown.height) // 2))
        draw = ImageDraw.Draw(image)
        draw.text((24, 6), heading, "white", font, stroke_width=2, stroke_fill=_BACKGROUND_COLOUR)
        row = tick - 1
        title = f"Route {route.id}, {route.town}, tick {tick}, {tick * drive.meta.step:.2f} s"
        draw.text((24, top), plain(title).plain[:56], _TEXT_COLOUR, font)
        draw.text((24, top + 48), kilometres_an_hour(drive.log.ticks["speed"][row]), "white", large)
        _draw_controls(draw, drive, row, top + 40)
        logged = {name: value for each in views.logged(tick) for name, value in (each.numbers | each.texts).items()}
        summary = without_folders("   ".join(f"{name}: {value}" for name, value in logged.items()))
        draw.text((24, top + 134), plain(summary).plain[:130], _TEXT_COLOUR, font)
        yield image


def _draw_controls(draw: ImageDraw.ImageDraw, drive: Playback, row: int, top: int) -> None:
    """Draws a bar for each pedal, and one for the steering that begins in the middle."""
    bars = (
        (EGO_COLOUR, 0.0, drive.throttle[row]),
        (RED, 0.0, drive.brake[row]),
        (EGO_COLOUR, 0.5, 0.5 + drive.steer[row] / 2),
    )
    for line, (colour, *ends) in enumerate(bars):
        y = top + 30 * line
        low, high = sorted(340 + 220 * end for end in ends)
        draw.rectangle((340, y + 4, 560, y + 20), "#3a4556")
        draw.rectangle((low, y + 4, high, y + 20), colour)


def encoded(images: Iterable[Image.Image]) -> bytes:
    """Returns the frames as H.264 in MP4, which slides and phones play."""
    data = io.BytesIO()
    with av.open(data, "w", format="mp4") as file:
        stream = file.add_stream("libx264", rate=FRAME_RATE, options={"crf": "20", "preset": "veryfast"})
        assert isinstance(stream, av.VideoStream)
        stream.width = _WIDTH_PX
        stream.height = _HEIGHT_PX
        stream.pix_fmt = "yuv420p"

        def add(image: Image.Image) -> None:
            file.mux(stream.encode(av.VideoFrame.from_image(image)))

        # Each frame is encoded while the next is drawn.
        with ThreadPoolExecutor(1) as encoder:
            adding = encoder.submit(lambda: None)
            for image in images:
                adding.result()
                adding = encoder.submit(add, image)
            adding.result()
        file.mux(stream.encode())
    return data.getvalue()


def _pictures(video: Path, ticks: range) -> Iterator[Image.Image | None]:
    """Yields the video's latest picture for each of those ticks, or None if that is stale."""
    filmed = read_frames(video)
    shown = None
    coming = next(filmed, None)
    for tick in ticks:
        while coming and coming[0] <= tick:
            shown = coming
            coming = next(filmed, None)
        yield Image.fromarray(shown[1]) if shown and tick - shown[0] < _STALE_TICKS else None
