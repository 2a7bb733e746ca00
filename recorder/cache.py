"""A disposable store for what is slow to compute, addressed by the content it was computed from."""

import contextlib
import functools
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs
import xxhash

from recorder.files import write_atomically

KEEP_UNUSED_DAYS = 14
SETTLED_S = 2.0
"""File times are coarse, so a file that changed more lately than this could change again and keep them."""
_CHECKSUM_BYTES = 16
_CHUNK_BYTES = 2**24


class CacheEntry:
    """One cached value. A cache that is missing, damaged or read-only only costs time."""

    def __init__(self, kind: str, *inputs: bytes) -> None:
        key = xxhash.xxh3_128(b"".join(xxhash.xxh3_128_digest(part) for part in inputs))
        root = os.environ.get("TACHOGRAPH_CACHE") or platformdirs.user_cache_path("tachograph")
        self._path = Path(root, kind, f"{key.hexdigest()}.tachograph")

    def load(self) -> bytes | None:
        try:
            stored = self._path.read_bytes()
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(self._path)
        checksum, value = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return value if checksum == xxhash.xxh3_128_digest(value) else None

    def store(self, value: bytes) -> None:
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            _drop_unused(self._path.parent)
            write_atomically(self._path, xxhash.xxh3_128_digest(value) + value, durable=False)


def content_digest(paths: Sequence[Path], while_reading: Callable[[], None] = lambda: None) -> str:
    """Returns a hash of the files' content. They are read again only when the file system says that they changed."""
    states = [path.stat() for path in paths]
    # Unlike the time of modification, that of change cannot be set back.
    stamps = [(each.st_dev, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in states]
    entry = CacheEntry("digests", repr(stamps).encode())
    if kept := entry.load():
        return kept.decode()
    is_settled = all(each.st_ctime < time.time() - SETTLED_S for each in states)
    digest = xxhash.xxh3_128()
    for path, state in zip(paths, states, strict=True):
        digest.update(state.st_size.to_bytes(8, "little"))
        with path.open("rb") as file:
            while chunk := file.read(min(state.st_size + 1, _CHUNK_BYTES)):
                digest.update(chunk)
                while_reading()
    if is_settled:
        entry.store(digest.hexdigest().encode())
    return digest.hexdigest()


@functools.cache  # once per process
def _drop_unused(folder: Path) -> None:
    for path in folder.glob("*.tachograph"):
        if path.stat().st_mtime < time.time() - KEEP_UNUSED_DAYS * 86400:
            path.unlink(missing_ok=True)
