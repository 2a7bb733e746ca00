"""Runs recorded by released versions, each with what `score --json` prints for it.

The runs never change. What is printed changes only when a rule is corrected, and the changelog then says so.
"""

import json
import shutil
from pathlib import Path

import pyarrow.parquet
import pytest

from recorder import FORMAT_VERSION, read_attempt, read_records
from recorder.reader import read_actors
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
    written = [
        json.loads(line) for file in sorted(run.glob("*/*/ticks.jsonl")) for line in file.read_text().splitlines()
    ]
    exported = pyarrow.parquet.read_table(tmp_path / "tables/ticks.parquet")
    assert exported["ego_speed"].to_pylist() == [tick["ego_speed"] for tick in written]


@pytest.mark.parametrize(("route", "length"), [(1, 255), (2, 181)])
def test_a_log_from_before_episodes_were_recorded_has_none_and_loses_nothing(tmp_path, route, length):
    shutil.unpack_archive(RELEASED / "format-1.tar.xz", tmp_path)
    attempt = tmp_path / f"run/RouteScenario_{route}_rep0/attempt_001"
    log = read_attempt(attempt)
    assert (log.meta.episode, log.notices) == (None, ())
    assert (log.end.reason, log.end.ticks, len(log.ticks)) == ("goal", length, length)
    for name, records in ("ticks.jsonl", read_records(log.tick_file)), ("actors.jsonl", read_actors(attempt)):
        written = [json.loads(line) for line in (attempt / name).read_text().splitlines()]
        assert len(written) == length
        assert within([record.model_dump(mode="json") for record in records], written) == written
