"""Notes which files the agent imports, reads and writes, and which folders it looks through.

Each event is a line of JSON, written once and at once, so that it survives a kill.
"""

from __future__ import annotations

import builtins
import functools
import io
import json
import os
import sys
import sysconfig
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from pathlib import Path
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR


class _Journal:
    def __init__(self, path: str) -> None:
        self._fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        self._seen: set[tuple[str, str, str]] = set()
        ours = Path(path).parent, Path(__file__).parent
        self._ours = tuple(f"{folder}/" for folder in (*ours, "/proc", "/sys"))
        self._standard_library = f"{sysconfig.get_path('stdlib')}/"

    def note(self, event: str, path: Any, module: str = "") -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):  # a file descriptor
            return
        name = os.path.abspath(os.fsdecode(path))  # noqa: PTH100 - links are not to be followed
        is_standard = name.startswith(self._standard_library) and "-packages/" not in name
        if not (is_standard or name.startswith(self._ours) or (event, name, module) in self._seen):
            self._seen.add((event, name, module))
            if not (event == "listed" and name in map(os.path.abspath, sys.path)):  # as any search for a package does
                os.write(self._fd, f"{json.dumps([event, name, module])}\n".encode())

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir", "os.rename"):
            if sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                return
            if event == "open":
                self.note("wrote" if arguments[2] & _WRITING else "read", arguments[0])
            elif event == "os.rename":
                self.note("wrote", arguments[1])
            else:
                self.note("listed", arguments[0] or ".")


def keep_journal(path: str) -> None:
    """From now on. The folder of the journal's file is the attempt's, and nothing in it is noted."""
    journal = _Journal(path)

    def imported(loader: Any, *_: Any) -> None:
        journal.note("imported", loader.path, loader.name)

    for loader, method in (SourceFileLoader, "get_code"), (ExtensionFileLoader, "create_module"):
        setattr(loader, method, _preceded(getattr(loader, method), imported))
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(journal.audit)
    else:
        _wrap_file_functions(journal)


def _wrap_file_functions(journal: _Journal) -> None:
    """Python 3.7 has no audit events."""

    def opened(file: Any, mode: str = "r", *_: Any, **__: Any) -> None:
        journal.note("wrote" if set(mode) & set("wax+") else "read", file)

    def listed(path: Any = ".") -> None:
        journal.note("listed", path)

    def opened_raw(path: Any, flags: int, *_: Any, **__: Any) -> None:
        journal.note("wrote" if flags & _WRITING else "read", path)

    def renamed(src: Any, dst: Any, **_: Any) -> None:
        journal.note("wrote", dst)

    in_os = {"open": opened_raw, "listdir": listed, "scandir": listed, "rename": renamed, "replace": renamed}
    accessor = Path()._accessor  # type: ignore[attr-defined]
    owners: list[tuple[Any, Any]]
    owners = [(builtins, {"open": opened}), (io, {"open": opened}), (os, in_os), (accessor, in_os)]
    for owner, notes in owners:
        for name, note in notes.items():
            # Like the built-in function, and unlike a plain one, a partial does not turn into a method in a class.
            setattr(owner, name, functools.partial(_preceded(getattr(owner, name), note)))


def _preceded(function: Callable[..., Any], first: Callable[..., None]) -> Callable[..., Any]:
    @functools.wraps(function)
    def both(*arguments: Any, **options: Any) -> Any:
        first(*arguments, **options)
        return function(*arguments, **options)

    return both
