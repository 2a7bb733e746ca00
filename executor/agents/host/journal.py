"""Notes which modules the agent imports, which files and folders it opens, and which variables it reads.

Each event is a line of JSON, written once and at once, so that it survives a kill. No variable's value is noted.
"""

from __future__ import annotations

import builtins
import functools
import io
import json
import os
import re
import sys
import sysconfig
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from pathlib import Path
from types import FrameType
from typing import Any

_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_CREAT
"""These flags mark a file as written.

The mode `r+` has none, and counts as reading, since `numpy.memmap` opens weights in it.
"""
_INSTALLED = re.compile(r"/(site|dist)-packages/|\.egg(-tmp)?/")
"""Matches the path of a file that belongs to an installed library."""
_STANDARD_LIBRARY = f"{sysconfig.get_path('stdlib')}/"
_HOST = f"{Path(__file__).parents[2]}/"
"""The folder of the `executor` package, whose modules are ours and not the agent's."""
_VARIABLE_GETTERS = {"get", "getenv", "getenvb", "setdefault", "pop", "__contains__", "expandvars"}
"""Through these functions, the standard library reads a variable that its caller has named."""


class _Journal:
    """Appends each event to the journal's file once. Its public methods run just before the calls that they note."""

    def __init__(self, path: str) -> None:
        self._fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        self._seen: set[tuple[str, str, str]] = set()
        self._directory = Path.cwd()
        self._copying_environment: set[tuple[object, int]] = set()

    def imported(self, loader: Any, *_: Any) -> None:
        self._note_path("imported", loader.path, loader.name)

    def opened(self, path: Any, flags: int, *_: Any, **__: Any) -> None:
        if flags & _WRITING:
            self._note_path("wrote", path)
        else:
            self._note_path("read" if _called_by_own_code() else "library read", path)

    def renamed(self, src: Any, dst: Any, *_: Any, **__: Any) -> None:
        self._note_path("wrote", dst)

    def listed(self, path: Any = None) -> None:
        if _called_by_own_code():
            self._note_path("listed", path or ".")

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Takes one of Python's audit events."""
        if event == "open":
            self.opened(arguments[0], arguments[2])
        elif event == "os.rename":
            self.renamed(*arguments)
        elif event in ("os.listdir", "os.scandir"):
            self.listed(*arguments)

    def asked_for_variable(self, _environment: object, name: Any) -> None:
        """Notes a variable that the agent's own code reads by its name."""
        frame = sys._getframe(2)
        while frame.f_back and _is_standard(frame.f_code.co_filename) and frame.f_code.co_name in _VARIABLE_GETTERS:
            frame = frame.f_back
        if _is_own(frame.f_code.co_filename) and (frame.f_code, frame.f_lasti) not in self._copying_environment:
            self._note("variable", os.fsdecode(name))

    def asked_for_all_variables(self, _environment: object) -> None:
        """Remembers an instruction that copies the environment, so that its reads are not noted.

        `dict(os.environ)` asks for the names and then, in the same instruction, for each value.
        """
        frame = sys._getframe(2)
        self._copying_environment.add((frame.f_code, frame.f_lasti))

    def _note_path(self, event: str, path: Any, module: str = "") -> None:
        """Notes an event on one of the agent's paths. A relative path stays so, unless the agent has changed folder."""
        if not isinstance(path, (str, bytes, os.PathLike)):  # a file descriptor
            return
        name = os.fsdecode(path)
        if not name.startswith("/") and Path.cwd() != self._directory:
            name = str(Path.cwd() / name)
        if _is_own(name):
            self._note(event, name, module)

    def _note(self, event: str, subject: str, module: str = "") -> None:
        if (event, subject, module) not in self._seen:
            self._seen.add((event, subject, module))
            os.write(self._fd, f"{json.dumps([event, subject, module])}\n".encode())


def keep_journal(path: str) -> None:
    """Notes the events of this process in that file from now on."""
    journal = _Journal(path)
    _precede(SourceFileLoader, "get_code", journal.imported)
    _precede(ExtensionFileLoader, "create_module", journal.imported)
    _precede(type(os.environ), "__getitem__", journal.asked_for_variable)
    _precede(type(os.environ), "keys", journal.asked_for_all_variables)
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(journal.audit)
    else:
        _wrap_file_functions(journal)


def _is_standard(file: str) -> bool:
    """Returns whether the file belongs to the standard library.

    A name in angle brackets counts too. It is that of a frozen module, or of code that was compiled from a string.
    """
    return file.startswith(("<", _STANDARD_LIBRARY)) and not _INSTALLED.search(file)


def _is_own(file: str) -> bool:
    """Returns whether the file is the agent's own, and not Python's, Tachograph's or an installed library's."""
    return not (_is_standard(file) or file.startswith(_HOST) or _INSTALLED.search(file))


def _called_by_own_code() -> bool:
    """Returns whether the agent's own code made the call that is being noted.

    The standard library acts for its caller, except when it searches for a module.
    """
    frame: FrameType | None = sys._getframe()
    while frame and (frame.f_code.co_filename == __file__ or _is_standard(frame.f_code.co_filename)):
        if "importlib" in frame.f_code.co_filename:
            return False
        frame = frame.f_back
    return frame is not None and _is_own(frame.f_code.co_filename)


def _wrap_file_functions(journal: _Journal) -> None:
    """Has the functions that open, list and rename tell the journal, since Python 3.7 has no audit events."""

    def opened(file: Any, mode: str = "r", *_: Any, **__: Any) -> None:
        journal.opened(file, os.O_WRONLY if set(mode) & set("wax") else os.O_RDONLY)

    notes: list[tuple[Any, str, Callable[..., None]]] = [(builtins, "open", opened), (io, "open", opened)]
    for owner in os, Path()._accessor:  # type: ignore[attr-defined]
        notes.append((owner, "open", journal.opened))
        notes += [(owner, name, journal.listed) for name in ("listdir", "scandir")]
        notes += [(owner, name, journal.renamed) for name in ("rename", "replace")]
    for owner, name, note in notes:
        _precede(owner, name, note)
        # Like the built-in function, and unlike a plain one, a partial does not turn into a method in a class.
        setattr(owner, name, functools.partial(getattr(owner, name)))


def _precede(owner: object, name: str, first: Callable[..., None]) -> None:
    """Has each call of the owner's function of that name call `first` beforehand, with the same arguments."""
    function = getattr(owner, name)

    @functools.wraps(function)
    def both(*arguments: Any, **options: Any) -> Any:
        first(*arguments, **options)
        return function(*arguments, **options)

    setattr(owner, name, both)
