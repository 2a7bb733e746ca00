"""Hashes of files' content. Weights are read once, and not again until the file system says that they have changed."""

import fnmatch
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import xxhash

from recorder.cache import CacheEntry

_WORTH_CACHING_BYTES = 2**20
_SETTLED_NS = 2 * 10**9
"""File times are coarse, so a file that has only just changed could change again and keep them."""

_known: dict[str, str] = {}
"""For a host whose cache cannot be written."""


def file_digest(paths: Sequence[Path], while_reading: Callable[[], None] = lambda: None) -> str:
    """Of the files one after another."""
    states = [path.stat() for path in paths]
    if sum(state.st_size for state in states) < _WORTH_CACHING_BYTES:
        return _read(paths, while_reading)
    # Unlike the time of modification, that of change cannot be set back.
    marks = [(state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for state in states]
    key = ascii([*map(os.path.realpath, paths), marks])
    entry = CacheEntry("digests", key.encode())
    if digest := _known.get(key) or (entry.load() or b"").decode():
        return digest
    is_settled = all(state.st_ctime_ns < time.time_ns() - _SETTLED_NS for state in states)
    digest = _read(paths, while_reading)
    if is_settled:
        _known[key] = digest
        entry.store(digest.encode())
    return digest


def listing_digest(pattern: Path) -> str:
    """Of the names that match the pattern's last part. A bare `*` matches folders only."""
    found = [path for path in pattern.parent.iterdir() if fnmatch.fnmatchcase(path.name, pattern.name)]
    names = [path.name for path in found if path.name[0] not in "._" and path.is_dir() == (pattern.name == "*")]
    return xxhash.xxh3_64_hexdigest(ascii(sorted(names)).encode())


def _read(paths: Sequence[Path], while_reading: Callable[[], None]) -> str:
    digest = xxhash.xxh3_64()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(2**24):
                digest.update(chunk)
                while_reading()
    return digest.hexdigest()
