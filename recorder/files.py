"""Reading and writing whole files."""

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
MAX_JSON_VALUES = 5_000_000
"""A parsed value takes far more memory than its text. A result file of 2200 routes has about 150,000."""
LEAST_FREE_MIB = 16


def read_limited(path: Path, limit_mib: int) -> bytes:
    """The file's bytes, without a UTF-8 byte-order mark."""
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
    try:
        return model.model_validate_json(read_json(path))
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None


def require_space(folder: Path) -> None:
    if shutil.disk_usage(folder).free < LEAST_FREE_MIB * 2**20:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    with replacing(path, path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial"), durable=durable) as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: Path, partial: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Readers see the whole file or none of it, whenever the writer is killed. It grows under the name `partial`."""
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
