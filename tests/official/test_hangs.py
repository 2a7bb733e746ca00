"""Makes the real client's Traffic Manager lose its wake-up signals during `run --bench2drive`."""

from pathlib import Path

import pytest

from tests.official.test_playing import drive, first_attempt
from tests.support.disturbing import build_library
from tests.support.replaying import first_difference, recorded_drive
from tests.support.runs import ends

TICKS = 60
OPTIONS = "--tick-cap", TICKS, "--retries", 0, "--tick-timeout", 20, "--load-timeout", 60
LOST = ",0,2,40,"
"""Two signals are lost while the scene is built, and one during the drive. Numbers 1 and 3 are those of the cures."""
CURED = "The Traffic Manager was stuck"


@pytest.fixture(autouse=True)
def _agents_package(monkeypatch):
    monkeypatch.setenv("CARLA_ROOT", str(Path(__file__).parent / "carla_root"))


def cures(folder):
    """Counts the cures in the log. A busy host may lose a signal too, beside those that the test loses."""
    return (first_attempt(folder) / "client.log").read_text().count(CURED)


def drive_losing(signal, folder, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(build_library(folder)))
    monkeypatch.setenv("LOSE_SIGNAL", signal)
    monkeypatch.setenv("LOSE_NUMBERS", LOST)
    drive(folder, [[]], *OPTIONS, agent="blind")


def test_after_lost_start_signals_the_drive_is_the_same_as_without(tmp_path, monkeypatch):
    calm = tmp_path / "calm"
    calm.mkdir()
    drive(calm, [[]], *OPTIONS, agent="blind")
    drive_losing("start", tmp_path, monkeypatch)
    assert cures(tmp_path) >= 3
    assert first_difference(recorded_drive(first_attempt(calm)), recorded_drive(first_attempt(tmp_path))) is None


def test_after_lost_end_signals_the_drive_goes_on(tmp_path, monkeypatch):
    drive_losing("end", tmp_path, monkeypatch)
    assert cures(tmp_path) >= 3
    (end,) = ends(tmp_path / "run", 1)
    assert (end.reason, end.ticks) == ("tick_cap", TICKS)
