"""How an option is declared, converted to its type, checked, and named in a message. `config` has the options.

This module imports nothing slow, since `--help` needs it.
"""

import contextlib
import os
import sys
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, get_origin

Folder = Annotated[Path, "folder"]
"""The type of an option whose folder must exist. Its value is made absolute."""


class ConfigError(ValueError):
    """An option has a value that it cannot have, or does not go with the others. The message is one line."""


def option(default: Any, text: str = "", metavar: str | None = None, **rules: Any) -> Any:
    """Returns the dataclass field of one option, with its help text and its rules.

    `within` gives the least and the greatest value. `needs` names the attribute without which the option has no effect.
    `group` is its heading in the help.
    """
    return field(default=default, metadata={"help": text, "metavar": metavar, **rules})


def flag(name: str) -> str:
    """Returns a field's name as the command line spells it."""
    return f"--{name.replace('_', '-')}"


def readable(path: Path) -> str:
    """Spells one of a configuration's absolute paths for a message: from the working directory, if it lies there."""
    with contextlib.suppress(OSError, ValueError):
        return str(path.relative_to(Path.cwd()))
    return str(path)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of all configurations. It converts each field to its type, and checks it against its limits."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = validated(each.name, each.type, getattr(self, each.name), each.metadata.get("within"))
            self._set(each.name, value)

    def _set(self, name: str, value: object) -> None:
        """Changes a field of this frozen object while it is being constructed."""
        object.__setattr__(self, name, value)

    def _make_absolute(self, *names: str) -> None:
        """Makes those paths absolute, since the caller may change its working directory while a run goes on."""
        for name in names:
            if path := getattr(self, name):
                self._set(name, path.absolute())


def validated(name: str, kind: Any, value: Any, within: tuple[float, float] | None) -> Any:
    """Returns an option's value converted to its type, or raises a `ConfigError` that names the option."""
    from pydantic import TypeAdapter, ValidationError

    if kind in (str, str | None) and isinstance(value, os.PathLike):
        value = os.fspath(value)
    if get_origin(kind) is tuple and isinstance(value, str | os.PathLike):
        value = (value,)
    if kind == tuple[str, ...] and isinstance(value, list | tuple):
        value = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in value]
    try:
        value = TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise ConfigError(f"{flag(name)} {value!r}: {error.errors()[0]['msg']}") from None
    if within and value is not None and not within[0] <= value <= within[1]:
        limits = f"from {within[0]:g} to {within[1]:g}" if within[1] < sys.maxsize else f"at least {within[0]:g}"
        raise ConfigError(f"{flag(name)} {value}: must be {limits}")
    if kind == Folder | None and value is not None:
        return _folder(name, value)
    return tuple(_folder(name, each) for each in value) if kind == tuple[Folder, ...] else value


def _folder(name: str, path: Path) -> Path:
    """Returns the absolute path of an option's folder, which must exist."""
    if not path.is_dir():
        raise ConfigError(f"{flag(name)} {path}: no such folder")
    return path.absolute()
