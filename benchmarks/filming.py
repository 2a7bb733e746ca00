"""Measures what a video costs a tick, how large it is, and the size of a report on 220 filmed routes.

python -m benchmarks.filming PHOTO

The camera has 1600x900 pixels, and sweeps over the photo, since the embedded server's flat colours compress too well.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from executor.attempt.filming import CHASE, Filming
from executor.sensors.thumbnails import Thumbnails
from tests.support.commands import succeeds
from tests.support.logs import hit, make_meta, straight_drive, write_attempt

CAMERA = CHASE | {"width": 1600, "height": 900}
TICKS, ROUTES, INFRACTIONS = 1200, 220, 300


def film(photo, folder):
    scene = np.asarray(Image.open(photo).convert("RGBA").resize((3200, 1400)))
    thumbnails, filming, spent = Thumbnails(os.memfd_create("frames"), [CAMERA]), Filming(folder, [CAMERA]), []
    for tick in range(1, TICKS + 1):
        left, top = round(800 + 799 * np.sin(tick / 60)), round(250 + 249 * np.sin(tick / 37))
        frame = scene[top : top + 900, left : left + 1600].copy()
        began = time.perf_counter()
        thumbnails.copy_from({CAMERA["id"]: frame})
        filming.add(tick, list(thumbnails.images.values()))
        spent.append(1000 * (time.perf_counter() - began))
        time.sleep(0.02)
    filming.close()
    (video,) = folder.glob("*.webm")
    return {
        "ms per tick, mean": round(statistics.mean(spent), 2),
        "ms per tick, 99th percentile": round(statistics.quantiles(spent, n=100)[-1], 2),
        "MB per minute": round(video.stat().st_size / 1e6 * 1200 / TICKS, 2),
    }


def report(videos, folder):
    for route in range(ROUTES):
        crashes = (300, 800)[: 1 + (route < INFRACTIONS - ROUTES)]
        ticks = straight_drive([1.68] * TICKS, {tick: {"collisions": [hit(tick)]} for tick in crashes})
        attempt = write_attempt(folder / str(route), ticks, make_meta(str(route)))
        shutil.copytree(videos, attempt, dirs_exist_ok=True, copy_function=os.link)
    succeeds("report", *folder.iterdir(), "--out", out := videos / "report.html")
    return {"report MB": round(out.stat().st_size / 1e6, 1), "excerpts": out.read_text().count('data-kind="video"')}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as videos, tempfile.TemporaryDirectory() as run:
        print(json.dumps(film(sys.argv[1], Path(videos)) | report(Path(videos), Path(run)), indent=2))
