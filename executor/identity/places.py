"""How `inputs.json` says where a file lies, so that the same file is found again from another folder or job."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote, unquote

_VARIABLE = re.compile(r"\$\{(\w+)}")


def absolute(directory: Path, path: str | Path) -> Path:
    """Links are not followed: `latest.pth` is one input, wherever it points."""
    return Path(os.path.normpath(directory / os.path.expanduser(path)))  # noqa: PTH111 - which never raises


def place_of(path: Path, directory: Path, variables: Collection[str] = ()) -> str:
    """The longest value among those environment variables that is part of the path stands as `${NAME}`."""
    plain = path.relative_to(directory) if path.is_relative_to(directory) else path
    for name in sorted(variables, key=lambda name: (-len(os.environ[name]), name)):
        value = os.environ[name]
        if path.is_relative_to(named := absolute(directory, value)) and not directory.is_relative_to(named):
            return f"${{{name}}}{_quoted(str(path).removeprefix(str(named)))}"
        if found := re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", str(plain)) if value.strip("./") else None:
            return f"{_quoted(str(plain)[: found.start()])}${{{name}}}{_quoted(str(plain)[found.end() :])}"
    return _quoted(str(plain))


def path_at(place: str, directory: Path) -> Path:
    parts = _VARIABLE.split(place)
    parts[::2] = [unquote(part, errors="surrogateescape") for part in parts[::2]]
    parts[1::2] = [os.environ.get(name, f"${name}") for name in parts[1::2]]
    return absolute(directory, "".join(parts))


def _quoted(text: str) -> str:
    return quote(text, safe="/* +=,@", errors="surrogateescape")
