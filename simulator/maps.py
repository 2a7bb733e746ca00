"""Finds and reads OpenDRIVE files."""

import csv
import gzip
import zlib
from pathlib import Path

from simulator.errors import Refusal

BUNDLED_TOWN = "Tachoville"
MAX_MAP_MIB = 1024

_SUFFIXES = (".xodr", ".xodr.gz")
_LAYERED = "_Opt"
_BUNDLED = Path(__file__).parent / "towns"


class MapLibrary:
    """The bundled town, and every map at any depth under a folder such as a CARLA installation.

    A name is only ever looked up among the files found here. It never becomes part of a path.
    """

    def __init__(self, folder: Path | None = None) -> None:
        files = _map_files(_BUNDLED)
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
    """The town that a file holds, or None unless it is named like an OpenDRIVE file."""
    return next((path.name[: -len(suffix)] for suffix in _SUFFIXES if path.name.lower().endswith(suffix)), None)


def placed_stop_signs(path: Path) -> list[tuple[float, float]]:
    """x and y of the trigger of each stop sign that CARLA's makers put into this town's level, to 0.1 m."""
    return [(float(row["x"]), float(row["y"])) for row in _facts("stop_signs.csv", path)]


def light_turns(path: Path) -> dict[str, int]:
    """By signal id, a light's turn in its junction's cycle. It follows from the level, and is known for three towns."""
    junctions = (row["signals_in_turn"].split() for row in _facts("light_order.csv", path))
    return {signal: turn for signals in junctions for turn, signal in enumerate(signals)}


def _facts(table: str, path: Path) -> list[dict[str, str]]:
    town = (town_name(path) or "").removesuffix(_LAYERED)
    return [row for row in csv.DictReader((_BUNDLED / table).read_text().splitlines()) if row["town"] == town]


def _map_files(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*.[xX][oO][dD][rR]*"), key=lambda path: (len(path.parts), path)):
        if (name := town_name(path)) and not name.startswith("."):
            files.setdefault(name, path)
    return files


def _twin(name: str) -> str:
    return name.removesuffix(_LAYERED) if name.endswith(_LAYERED) else name + _LAYERED
