"""Keeps what was worked out from some files, and notices a change to them as git does, without reading them."""

import contextlib
import functools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import xxhash
from pydantic import TypeAdapter

import recorder
from recorder.cache import CacheEntry

T = TypeVar("T")

SETTLED_S = 2.0
"""A file that was changed more lately could change again without its times showing it."""


def remembered(kind: str, files: Sequence[Path], choices: str, form: TypeAdapter[T], work_out: Callable[[], T]) -> T:
    """`work_out` must depend on nothing but those files, the choices, and the code that reads and scores logs."""
    if (stamps := _stamps(files)) is None:
        return work_out()
    entry = CacheEntry(kind, _code(), stamps, choices.encode(errors="backslashreplace"))
    if kept := entry.load():
        return form.validate_json(kept)
    value = work_out()
    entry.store(form.dump_json(value))
    return value


def _stamps(files: Sequence[Path]) -> bytes | None:
    """None if one is missing or has not settled. Unlike the time of modification, that of change cannot be set."""
    with contextlib.suppress(OSError):
        found = [file.stat() for file in files]
        if all(each.st_ctime < time.time() - SETTLED_S for each in found):
            return repr([(s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in found]).encode()
    return None


@functools.cache
def _code() -> bytes:
    packages = Path(recorder.__file__).parent, Path(__file__).parent
    return xxhash.xxh3_128_digest(
        b"".join(file.read_bytes() for each in packages for file in sorted(each.rglob("*.py")))
    )
