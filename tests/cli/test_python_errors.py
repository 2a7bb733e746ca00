"""The Python interface raises the errors that the manual promises."""

import json
import resource
import subprocess

import pytest

import tachograph
from tests.support.commands import TACHOGRAPH
from tests.support.logs import hit, make_meta, straight_drive, write_run
from tests.support.runs import SHORT, route_file


@pytest.mark.parametrize(
    "call",
    [
        lambda routes: tachograph.run(routes, agent="blind", out="out", embedded=True, wrokers=2),
        lambda routes: tachograph.run(routes, agent="blind", embedded=True),
        lambda routes: tachograph.run(None, agent="blind", out="out", embedded=True),
        lambda routes: tachograph.run(routes, agent="blind", out="out", embedded=True, on_route=3),
        lambda routes: tachograph.collect(routes, out="out", embedded=True, repetitions=2),
        lambda routes: tachograph.score(),
        lambda routes: tachograph.score(5),
        lambda routes: tachograph.score("run", rule="core"),
        lambda routes: tachograph.score("run", rules=None),
        lambda routes: tachograph.compare("a", "b", detect=[0]),
    ],
)
def test_a_wrong_option_is_a_config_error(tmp_path, monkeypatch, call):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tachograph.ConfigError):
        call(route_file(tmp_path, (1, SHORT)))


def test_a_folder_without_maps_is_an_input_error(tmp_path):
    routes = route_file(tmp_path, (1, SHORT))
    with pytest.raises(tachograph.InputError):
        tachograph.run(routes, agent="blind", out=tmp_path / "out", embedded=True, maps=tmp_path)
    with pytest.raises(tachograph.InputError):
        tachograph.score(tmp_path, routes=routes, maps=tmp_path)


def test_scores_can_still_be_read_from_another_directory(tmp_path, monkeypatch):
    write_run(tmp_path / "run", [{"meta": make_meta(), "ticks": straight_drive(changes={9: {"collisions": [hit(9)]}})}])
    monkeypatch.chdir(tmp_path)
    scores = tachograph.score("run")
    monkeypatch.chdir("/")
    assert (scores.rows()[0]["run"], len(scores["core"].routes[0].collisions)) == (str(tmp_path / "run"), 1)


@pytest.mark.parametrize(("count", "problem"), [(20_000_000, "limit of 5,000,000 values"), (2_000_000, "records.0")])
def test_a_file_of_empty_records_is_refused_within_3_gb(tmp_path, count, problem):
    (tmp_path / "a.json").write_text(json.dumps({"_checkpoint": {"records": [{}] * count}}, separators=(",", ":")))
    done = subprocess.run(
        [*TACHOGRAPH, "score", tmp_path],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2),
    )
    assert done.returncode == 1 and problem in done.stderr
