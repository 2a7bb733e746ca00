"""Where things lie in a data set, and what they are called."""

import hashlib
import math
import re
from collections.abc import Sequence
from pathlib import Path

from recorder.base import LogModel
from recorder.episode_spec import Route
from recorder.run import file_name

CLIPS = "v1"
SPLIT_FILE = "splits/bench2drive_base_train_val_split.json"
PENDING_CLIP = "clip"
"""The folder in an attempt in which its clip grows."""
CLIP_FILE = "clip.json"

VALIDATION_SHARE = 0.05
_OFFICIAL_NAMES = {"SequentialLaneChange": "LaneChange"}
_UNLISTED_WEATHERS = range(1000, 10000)


class ClipInfo(LogModel):
    name: str
    frames: int


def clip_name(route: Route) -> str:
    """The Zoo splits it at its underscores, and finds depth images by replacing `rgb_` and `.jpg` in a path."""
    kind = scenario_type(route)
    route_id = file_name(route.id).replace("_", "%5F").replace(".", "%2E").replace("rgb", "%72gb")
    weather = route.weather_id or str(_UNLISTED_WEATHERS[_hashed(route.weathers[0]) % len(_UNLISTED_WEATHERS)])
    return f"{_word(_OFFICIAL_NAMES.get(kind, kind))}_{town_name(route.town)}_Route{route_id}_Weather{_word(weather)}"


def scenario_type(route: Route) -> str:
    return route.scenarios[0].type if route.scenarios else "NoScenario"


def town_name(town: str) -> str:
    """The Zoo passes over a clip whose name lacks `Town`."""
    return "Town" + _word(re.sub(r"(?i)^town|_opt$", "", town))


def map_file(data_set: Path, town: str) -> Path:
    return data_set / "maps" / f"{town_name(town)}_HD_map.npz"


def validation_routes(routes: Sequence[Route]) -> list[Route]:
    """The same ones of a route file, whichever of its routes have been collected."""
    count = math.ceil(VALIDATION_SHARE * len(routes)) if len(routes) > 1 else 0
    return sorted(routes, key=lambda route: _hashed(route.id))[:count]


def _word(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text).replace("rgb", "RGB")[:50]


def _hashed(value: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(value).encode()).digest()[:8], "big")
