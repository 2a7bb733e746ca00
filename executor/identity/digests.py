"""Hashes of files' content. Weights are read once, and not again until the file system says that they have changed."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import xxhash

from executor.identity.files import folder_of, is_file
from recorder.cache import CacheEntry

_WORTH_CACHING_BYTES = 2**20
"""A smaller file is read about as fast as its entry in the cache."""
_SETTLED_NS = 2 * 10**9
"""File times are coarse, so a file that has only just changed could change again and keep them."""

_known: dict[str, str] = {}
"""This process remembers its hashes too, in case the cache cannot be written."""


def file_digest(path: Path, while_reading: Callable[[], None] = lambda: None) -> str:
    """Returns an empty text for what is no file that can be read."""
    try:
        return _cached_digest(path, while_reading) if is_file(path) else ""
    except OSError:
        return ""


def joint_digest(items: Iterable[object]) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(sorted(map(ascii, items))).encode())


def listing_digest(pattern: Path) -> str:
    """Hashes the names that match a pattern such as `/weights/*.pth`."""
    folder = folder_of(pattern)
    matches = folder.glob(str(pattern.relative_to(folder)))
    return joint_digest(str(path.relative_to(folder)) for path in matches if not path.name.startswith("."))


def _cached_digest(path: Path, while_reading: Callable[[], None]) -> str:
    state = path.stat()
    if state.st_size < _WORTH_CACHING_BYTES:
        return _read(path, while_reading)
    # Unlike the time of modification, that of change cannot be set back.
    key = ascii([os.path.realpath(path), state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns])
    entry = CacheEntry("digests", key.encode())
    if digest := _known.get(key) or (entry.load() or b"").decode():
        return digest
    is_settled = state.st_ctime_ns < time.time_ns() - _SETTLED_NS
    digest = _read(path, while_reading)
    if is_settled:
        _known[key] = digest
        entry.store(digest.encode())
    return digest


def _read(path: Path, while_reading: Callable[[], None]) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while chunk := file.read(2**24):
            digest.update(chunk)
            while_reading()
    return digest.hexdigest()
