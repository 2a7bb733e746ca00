"""Finds and reads OpenDRIVE files."""

import csv
import gzip
import zlib
from pathlib import Path

from simulator.errors import Refusal

BUNDLED_TOWN = "Tachoville"
"""This town comes with the embedded server, which starts in it."""
MAX_MAP_MIB = 1024
"""A map whose text is larger, once unpacked, is refused."""

_SUFFIXES = (".xodr", ".xodr.gz")
_LAYERED_SUFFIX = "_Opt"
"""The name of CARLA's layered form of a town ends with this."""
_BUNDLED_FOLDER = Path(__file__).parent / "towns"


class MapLibrary:
    """The library has the bundled town, and every map at any depth under a folder such as a CARLA installation.

    A name is only ever looked up among the files found here. It never becomes part of a path.
    """

    def __init__(self, folder: Path | None = None) -> None:
        files = _map_files(_BUNDLED_FOLDER)
        if folder is not None:
            found = _map_files(folder)
            if not found:
                raise Refusal(f"{folder}: holds no .xodr or .xodr.gz file")
            files |= found
        # CARLA's layered form of a town has the same roads, so either file serves for both names.
        twins = {_twin(name): path for name, path in files.items() if name != BUNDLED_TOWN}
        self._files = twins | files

    def names(self) -> list[str]:
        return sorted(self._files)

    def find(self, name: str) -> Path:
        """Finds a town by its bare name or, as CARLA does, by an asset path."""
        try:
            return self._files[name.rpartition("/")[2]]
        except KeyError:
            raise Refusal(f"map not found: {name}") from None


def read_map(path: Path) -> str:
    """Returns the text of a plain or gzipped OpenDRIVE file."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_MAP_MIB * 2**20 + 1)
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise Refusal(f"{path}: {error}") from None
    if len(text) > MAX_MAP_MIB * 2**20:
        raise Refusal(f"{path}: larger than the limit of {MAX_MAP_MIB} MiB")
    return text


def town_name(path: Path) -> str | None:
    """Returns the town that a file holds, or None unless it is named like an OpenDRIVE file."""
    return next((path.name[: -len(suffix)] for suffix in _SUFFIXES if path.name.lower().endswith(suffix)), None)


def placed_stop_signs(path: Path) -> list[tuple[float, float]]:
    """Returns x and y, to 0.1 m, of the trigger of each stop sign that CARLA's makers put into this town's level."""
    return [(float(row["x"]), float(row["y"])) for row in _facts("stop_signs.csv", path)]


def light_turns(path: Path) -> dict[str, int]:
    """Returns each light's turn in its junction's cycle, by signal id.

    The order follows from the level and not from the map, and is known for three towns.
    """
    junctions = (row["signals_in_turn"].split() for row in _facts("light_order.csv", path))
    return {signal: turn for signals in junctions for turn, signal in enumerate(signals)}


def _facts(table: str, path: Path) -> list[dict[str, str]]:
    """Returns the rows of a bundled CSV table that are about the town of that map file."""
    town = (town_name(path) or "").removesuffix(_LAYERED_SUFFIX)
    return [row for row in csv.DictReader((_BUNDLED_FOLDER / table).read_text().splitlines()) if row["town"] == town]


def _map_files(folder: Path) -> dict[str, Path]:
    """Returns the map files under a folder by town. Of two for one town, the less deeply nested wins."""
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*.[xX][oO][dD][rR]*"), key=lambda path: (len(path.parts), path)):
        name = town_name(path)
        if name and not name.startswith("."):
            files.setdefault(name, path)
    return files


def _twin(name: str) -> str:
    """Returns the name of a town's layered form, or that of its plain form if the name is the layered one."""
    return name.removesuffix(_LAYERED_SUFFIX) if name.endswith(_LAYERED_SUFFIX) else name + _LAYERED_SUFFIX
