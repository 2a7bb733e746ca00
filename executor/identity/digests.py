"""Hashes of files' content. Weights are read once, and not again until the file system says that they have changed."""

from collections.abc import Callable, Iterable
from pathlib import Path

import xxhash

from executor.identity.files import folder_of, is_file
from recorder.cache import content_digest


def file_digest(path: Path, while_reading: Callable[[], None] = lambda: None) -> str:
    """Returns the hash of a file's content, or an empty text if it is no file that can be read."""
    try:
        return content_digest([path], while_reading) if is_file(path) else ""
    except OSError:
        return ""


def joint_digest(items: Iterable[object]) -> str:
    """Returns one hash of all the items, whatever their order."""
    return xxhash.xxh3_64_hexdigest(ascii(sorted(map(ascii, items))).encode())


def listing_digest(pattern: Path) -> str:
    """Hashes the names that match a pattern such as `/weights/*.pth`."""
    folder = folder_of(pattern)
    matches = folder.glob(str(pattern.relative_to(folder)))
    return joint_digest(str(path.relative_to(folder)) for path in matches if not path.name.startswith("."))
