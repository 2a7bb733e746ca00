"""What `collect` checks and says besides what `run` does."""

import importlib.util
import itertools
import math
from collections import defaultdict
from collections.abc import Callable

from executor.checks import ROUTE_MIB, free_mib
from executor.collect import layout
from executor.runner.collection_folder import CollectionFolder
from recorder import InputError
from recorder.errors import some
from scenarios.route_file import Route
from scenarios.weather import weather_kind
from tachograph.terminal import show, table, tell

_NEEDED = "cv2", "h5py", "laspy", "lazrs"
_FRAMES_PER_METRE = 2.0
_FRAME_MB = {"rgb": 0.35, "depth": 0.3, "semantic": 0.2, "instance": 0.45, "lidar": 0.2, "radar": 0.02}
"""On Unreal. Their sum is that of the published data set, and the shares are guessed."""
_ANNOTATION_MB, _MAP_MB = 0.02, 50.0
_GROUPS: dict[str, Callable[[Route], str]] = {
    "Scenario type": layout.scenario_type,
    "Town": lambda route: route.town,
    "Weather": lambda route: weather_kind(route.weathers[0].weather),
}


def prepare(folder: CollectionFolder) -> None:
    if missing := [name for name in _NEEDED if importlib.util.find_spec(name) is None]:
        raise InputError(f"collect needs {missing[0]}; install Tachograph with its collect extra")
    if not (routes := [job.route for job in folder.open_jobs()]):
        return
    config = folder.config
    frames = _FRAMES_PER_METRE * sum(math.dist(*leg) for route in routes for leg in itertools.pairwise(route.keypoints))
    needed_mb = frames * (_ANNOTATION_MB + sum(_FRAME_MB[kind] for kind in config.sensor_kinds))
    needed_mb += _MAP_MB * len({route.town for route in routes}) + ROUTE_MIB / 4 * len(routes)
    free_mb = free_mib(config.out) * 2**20 / 1e6
    estimate = (
        f"The routes that are left ({len(routes)}, with about {frames:,.0f} frames) "
        f"will take about {needed_mb / 1000:,.1f} GB"
    )
    tell(f"{estimate} of disk space with Unreal's images, and {free_mb / 1000:,.1f} GB are free.")
    if needed_mb > free_mb:
        tell("Warning: that may not fit. A full disk stops the collection, and the same command then resumes it.")


def summarise(folder: CollectionFolder) -> None:
    found = folder.clips()
    clips = [(route, frames) for route, frames in found if frames is not None]
    for heading, group_of in _GROUPS.items() if clips else ():
        groups = defaultdict(list)
        for route, frames in clips:
            groups[group_of(route)].append(frames)
        rows = [(name, len(frames), sum(frames)) for name, frames in sorted(groups.items())]
        show(table([heading, "Clips", "Frames"], rows, numeric=(1, 2)), "")
    show(f"Clips in {folder.config.out / layout.CLIPS}: {len(clips)}, with {sum(frames for _, frames in clips)} frames")
    if without := [route.id for route, frames in found if frames is None]:
        tell(
            f"Routes without a clip ({len(without)}): {some(without)}. A higher --tries drives those that failed again."
        )
