"""Where things lie in a data set, and what they are called."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from recorder.base import LogModel
from recorder.episode_spec import Route
from recorder.run import file_name

CLIPS = "v1"
"""The folder in a data set that holds its clips."""
SPLIT_FILE = "splits/bench2drive_base_train_val_split.json"
"""The file in a data set that says which clips are for training, and which for validation."""
PENDING_CLIP = "clip"
"""The folder in an attempt in which its clip grows."""
CLIP_FILE = "clip.json"
"""The file in an attempt that holds its `ClipInfo`. It is removed if the clip turns out to lack files."""
BEFORE = "before"
"""The folder in a takeover's clip that holds the student's last frames, laid out as a clip of their own."""
ASSESSMENTS = "expert_assessment"
"""The folder in a clip that holds the actions."""

VALIDATION_SHARE = 0.05
"""This share of a file's routes is held out for validation."""
_LABEL_FOLDERS = {"anno", ASSESSMENTS}
"""Every clip has these folders, whatever its sensors are."""
_OFFICIAL_NAMES = {"SequentialLaneChange": "LaneChange"}
"""The scenario types that go by another name in the published data set."""
_UNLISTED_WEATHERS = range(1000, 10000)
"""A weather that has no id of its own gets one of these numbers, by its hash."""


class TakeoverInfo(LogModel):
    """The clip of one takeover."""

    name: str
    reason: str
    tick: int
    """The teacher took over on this tick, which is the clip's first frame."""
    frames: int
    """The teacher drove this many frames."""
    frames_before: int
    """The clip also holds this many frames that the student drove."""


class ClipInfo(LogModel):
    """The name and the length of the clip that an attempt has written."""

    name: str
    frames: int
    takeovers: tuple[TakeoverInfo, ...] | None = None
    """A drive with a student is cut into these clips. Without a student, this is None."""


def clip_name(route: Route) -> str:
    """Returns the name of a route's clip, with everything escaped that would mislead Bench2DriveZoo.

    The Zoo splits the name at its underscores, and finds depth images by replacing `rgb_` and `.jpg` in a path.
    """
    kind = scenario_type(route)
    route_id = file_name(route.id).replace("_", "%5F").replace(".", "%2E").replace("rgb", "%72gb")
    weather = route.weather_id or str(_UNLISTED_WEATHERS[_hashed(route.weathers[0]) % len(_UNLISTED_WEATHERS)])
    return f"{_word(_OFFICIAL_NAMES.get(kind, kind))}_{town_name(route.town)}_Route{route_id}_Weather{_word(weather)}"


def takeover_name(route_clip: str, repetition: int, number: int) -> str:
    """Returns the name of a takeover's clip, which begins with that of its route's."""
    return f"{route_clip}_Rep{repetition}_Takeover{number}"


def route_clip_name(clip: str) -> str:
    """Returns the part of a clip's name that all the clips of its route share."""
    return re.sub(r"_Rep\d+_Takeover\d+$", "", clip)


def is_whole(clip: Path, frames: int, sensor_kinds: Iterable[str]) -> bool:
    """Returns whether a clip has folders for its labels and for each kind of sensor, each with a file per frame."""
    leaves = ((Path(folder), len(files)) for folder, inner, files in os.walk(clip) if not inner)
    counts = {folder.name: count for folder, count in leaves if not folder.is_relative_to(clip / BEFORE)}
    kinds = {name.partition("_")[0] for name in counts}
    has_every_part = counts.keys() >= _LABEL_FOLDERS and kinds.issuperset(sensor_kinds)
    return has_every_part and all(count == frames for count in counts.values())


def scenario_type(route: Route) -> str:
    """Returns the type of the route's first scenario, after which its clip is named."""
    return route.scenarios[0].type if route.scenarios else "NoScenario"


def town_name(town: str) -> str:
    """Returns the town's name in the data set. It begins with `Town`, or the Zoo would pass over its clips."""
    return "Town" + _word(re.sub(r"(?i)^town|_opt$", "", town))


def map_file(data_set: Path, town: str) -> Path:
    return data_set / "maps" / f"{town_name(town)}_HD_map.npz"


def validation_routes(routes: Sequence[Route]) -> list[Route]:
    """Returns the routes that are held out. They depend on the file alone, not on what was collected."""
    count = math.ceil(VALIDATION_SHARE * len(routes)) if len(routes) > 1 else 0
    return sorted(routes, key=lambda route: _hashed(route.id))[:count]


def _word(text: str) -> str:
    """Returns the text's letters and digits, in a form that is safe within a clip's name."""
    return re.sub(r"[^A-Za-z0-9]", "", text).replace("rgb", "RGB")[:50]


def _hashed(value: object) -> int:
    """Returns a number that is the same for that value in every process."""
    return int.from_bytes(hashlib.sha256(repr(value).encode()).digest()[:8], "big")
