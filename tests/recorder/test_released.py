"""Runs recorded by released versions, each with what `score --json` prints for it.

The runs never change. What is printed changes only when a rule is corrected, and the changelog then says so.
"""

import json
import shutil
from pathlib import Path

import pytest

from recorder import FORMAT_VERSION
from tests.support.commands import scores, succeeds

RELEASED = Path(__file__).parent / "released"


def within(now, then):
    """What is printed now, without the keys that were added since."""
    if isinstance(then, dict):
        return {key: within(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [within(*pair) for pair in zip(now, then, strict=True)]
    return then if isinstance(then, float) and now == pytest.approx(then, abs=1e-9) else now


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_run_opens_whole_and_scores_alike(tmp_path, version):
    shutil.unpack_archive(RELEASED / f"format-{version}.tar.xz", tmp_path)
    run, then = tmp_path / "run", json.loads((RELEASED / f"format-{version}.json").read_text())
    assert within(scores(run), then) == then
    succeeds("report", run, "--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text().count('id="replay-') == 2
    succeeds("export", run, "--format", "parquet", "--out", tmp_path / "tables")
    assert "the same drive" in succeeds("compare", run, run, "--route", 1)
