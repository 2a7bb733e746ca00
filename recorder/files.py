"""Whole files are read here within limits on their size, and written so that nobody sees half of one."""

import codecs
import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from recorder.errors import InputError, first_problem

M = TypeVar("M", bound=BaseModel)
AnyPath = str | os.PathLike[str]

MAX_JSON_MIB = 256
"""A larger JSON file is refused unread."""
MAX_JSON_VALUES = 5_000_000
"""A parsed value takes far more memory than its text. A result file of 2200 routes has about 150,000."""
LEAST_FREE_MIB = 16
"""A disk with less room than this counts as full."""


def read_limited(path: Path, limit_mib: int) -> bytes:
    """Returns the file's bytes without a UTF-8 byte-order mark. A larger or unreadable file is an `InputError`."""
    try:
        if path.stat().st_size > limit_mib * 2**20:
            raise InputError(f"{path}: larger than the limit of {limit_mib} MiB")
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_json(path: Path) -> bytes:
    """Returns the bytes of a JSON file that is small enough to be parsed."""
    data = read_limited(path, MAX_JSON_MIB)
    if len(data) > MAX_JSON_VALUES and sum(map(data.count, (b",", b"[", b"{"))) > MAX_JSON_VALUES:
        raise InputError(f"{path}: holds more than the limit of {MAX_JSON_VALUES:,} values")
    return data


def read_model(path: Path, model: type[M]) -> M:
    """Reads a JSON file as that model. Whatever is wrong with it becomes an `InputError` that names the file."""
    try:
        return model.model_validate_json(read_json(path))
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None


def require_space(folder: Path) -> None:
    """Raises the `OSError` of a full disk if the folder's disk is nearly full."""
    if shutil.disk_usage(folder).free < LEAST_FREE_MIB * 2**20:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Writes a file so that readers see all of it or none. A `durable` one is flushed to the disk first."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    with replacing(path, partial, durable=durable) as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: Path, partial: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Opens `partial` for writing, and renames it to `path` once it is complete.

    Readers of `path` therefore see the whole file or none of it, whenever the writer is killed.
    """
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
