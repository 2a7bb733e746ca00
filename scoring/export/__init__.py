"""These modules write an evaluation in other tools' formats."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from recorder import InputError


@contextlib.contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Gives a folder to fill, which becomes `out` only once it is complete. Nothing is overwritten."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: already exists and is not an empty folder; choose another --out")
    out = Path(os.path.realpath(out))
    partial = out.with_name(f".{out.name}.{os.urandom(4).hex()}.partial")
    partial.mkdir(parents=True)
    try:
        yield partial
        partial.replace(out)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
