"""Keeps our packages apart from a user's modules of the same names, such as a `scoring.py`.

In a process of our own, ours win. A caller's process is the caller's, so there a clash is refused. This module imports
none of our other packages, since it must run before any of them is looked for.
"""

import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[1]
_PACKAGES = "executor", "recorder", "scenarios", "scoring", "simulator"


class _OursFirst:
    """This import finder looks for our top-level packages in our own installation, before the import path."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(_ROOT)]) if name in _PACKAGES else None


def prefer_our_packages() -> None:
    """Makes our packages win. The rest of the import path stays, since users put their client and plug-ins on it."""
    sys.meta_path.insert(0, _OursFirst())


def refuse_clashes() -> None:
    """Raises `ImportError` if using our packages would hide a module of the caller's, or be hidden by one."""
    if any(isinstance(finder, _OursFirst) for finder in sys.meta_path):
        return
    for name in _PACKAGES:
        theirs = next(_clashes_with(name), None)
        if theirs is not None:
            raise ImportError(
                f"your {theirs} has the same name as one of Tachograph's modules, in its package {name}, and one "
                f"process cannot have both; rename yours, move it into a package of your own, or call the tachograph "
                "command in a subprocess",
                name=name,
            )


def _clashes_with(name: str) -> Iterator[Path]:
    """Yields the caller's files that are imported under a name of ours, or would be.

    The files in a folder without `__init__.py` join our package of that name, so only those that it has too clash.
    """
    imported = getattr(sys.modules.get(name), "__file__", None)
    if imported and not Path(imported).resolve().is_relative_to(_ROOT / name):
        yield Path(imported)
    for folder in map(Path, sys.path):
        if (folder / "tachograph" / Path(__file__).name).is_file():  # this installation, or a clone of it
            continue
        ours = [file.relative_to(_ROOT) for file in (_ROOT / name).glob("*.py")]
        candidates = (folder.absolute() / file for file in (Path(f"{name}.py"), *ours))
        yield from filter(Path.is_file, candidates)
