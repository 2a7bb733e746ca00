"""A disposable store for what is slow to compute, addressed by the content it was computed from."""

import contextlib
import functools
import os
import time
from pathlib import Path

import platformdirs
import xxhash

from recorder.files import write_atomically

KEEP_UNUSED_DAYS = 14
_CHECKSUM_BYTES = 16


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


@functools.cache  # once per process
def _drop_unused(folder: Path) -> None:
    for path in folder.glob("*.tachograph"):
        if path.stat().st_mtime < time.time() - KEEP_UNUSED_DAYS * 86400:
            path.unlink(missing_ok=True)
