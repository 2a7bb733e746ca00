"""Other people's files, which never go into the project. Tests skip without them."""

import csv
import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("TACHOGRAPH_REFERENCE_DATA", Path(__file__).parents[3] / "shared" / "data"))


def need(name):
    if not (DATA / name).exists():
        pytest.skip(f"no {name} in the reference data; set TACHOGRAPH_REFERENCE_DATA")
    return DATA / name


def each(pattern):
    """One test parameter per file, or one that skips."""
    absent = pytest.param(None, marks=pytest.mark.skip(f"no {pattern} in the reference data"))
    return [pytest.param(path, id=path.name) for path in sorted(DATA.glob(pattern))] or [absent]


def table(name):
    return list(csv.DictReader(need(name).read_text().splitlines(), delimiter="\t"))
