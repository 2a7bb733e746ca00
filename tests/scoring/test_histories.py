"""Whatever has happened to a run, every output gives the same figures and the same marks."""

import contextlib
import csv
import html
import io
import json
import re
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tachograph
from recorder import EndReason, InputError
from recorder.attempt import END_FILE, SET_ASIDE_FILE, TICKS_FILE
from recorder.history import read_history
from recorder.run import RUN_FILE, Run, next_attempt, route_folder
from scoring.statistics.order import order_of
from tachograph.cli import cli
from tests.support.logs import SETUP, hit, make_meta, straight_drive, write_attempt

IDS = "1", "2", "3", "4"
OUTCOMES = {
    "goal": (straight_drive([5.0] * 42), EndReason.GOAL, 100),
    "collision": (straight_drive([5.0] * 42, {9: {"collisions": [hit(9)]}}), EndReason.GOAL, 60),
    "intervention": (straight_drive([5.0] * 42), EndReason.GOAL, 100),
    "crash": (straight_drive([5.0] * 21), EndReason.AGENT_CRASHED, 50),
    "cut short": (straight_drive([5.0] * 9), EndReason.TICK_CAP, 20),
    "lost": (straight_drive([5.0] * 5), EndReason.SIMULATION_CRASHED, None),
    "not set up": ([], EndReason.AGENT_SETUP_FAILED, None),
    "scenario failed": (straight_drive([5.0] * 5), EndReason.SCENARIO_FAILED, None),
    "killed": (straight_drive([5.0] * 5), None, None),
    "truncated": (straight_drive([5.0] * 42), EndReason.GOAL, None),
}
COMMANDS = st.fixed_dictionaries(
    {
        "ids": st.lists(st.sampled_from(IDS), min_size=1, unique=True),
        "repetitions": st.integers(1, 3),
        "redrive": st.booleans(),
        # The command is stopped when these are used up.
        "outcomes": st.lists(st.sampled_from(list(OUTCOMES)), min_size=1, max_size=12),
    }
)


def live_through(folder, commands, setup):
    """Returns the scores of each route's results, whichever attempt they are of."""
    run, earned = None, defaultdict(list)
    folder.mkdir()
    for command in commands:
        routes = tuple(make_meta(route).route for route in command["ids"])
        asked = Run(setup=setup, repetitions=command["repetitions"], routes=routes)
        run = run.grown_by(asked) if run else asked
        (folder / RUN_FILE).write_text(run.model_dump_json())
        places = {drive: route_folder(folder, *drive) for drive in order_of(run) if drive in order_of(asked)}
        for final in (read_history(place).final for place in places.values()):
            if command["redrive"] and final and final.end.reason is EndReason.AGENT_CRASHED:
                (final.folder / SET_ASIDE_FILE).touch()
        waiting = [drive for drive, place in places.items() if not read_history(place).final]
        for (route, repetition), outcome in zip(waiting, command["outcomes"], strict=False):
            ticks, reason, score = OUTCOMES[outcome]
            meta = make_meta(route, length=10, repetition=repetition, setup=setup)
            attempt = write_attempt(next_attempt(places[route, repetition]), ticks, meta, reason)
            if outcome == "truncated":
                (attempt / TICKS_FILE).write_text("")
            if outcome == "intervention":
                end = json.loads((attempt / END_FILE).read_text())
                (attempt / END_FILE).write_text(json.dumps(end | {"interventions": ["removed other actors"]}))
            if score is not None:
                earned[route].append(score)
    return earned


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        cli.main(list(map(str, arguments)), standalone_mode=False)
    return output.getvalue()


def figures_and_marks_by_output(path, scratch):
    summary = json.loads(printed("score", path, "--json"))["bench2drive"]["summary"]
    yield "score", summary["driving_score"], summary["marks"]

    scores = tachograph.score(path)
    yield "Python", scores["bench2drive"].summary.driving_score, scores["bench2drive"].summary.marks
    by_route = defaultdict(list)
    for row in scores.rows():
        by_route[row["route_id"]].append(row["score_composed"])
    yield "rows", statistics.fmean(map(statistics.fmean, by_route.values())), scores.rows()[0]["marks"].split("; ")

    (row,) = csv.DictReader(printed("table", path, "--format", "csv").splitlines())
    yield "table", float(row["driving_score"]), row["notes"].split("; ")

    if summary["routes_scored"]:
        paired = json.loads(printed("compare", path, path, "--json"))["bench2drive"]
        share = paired["routes_paired"] / summary["routes_expected"]
        yield "compare", paired["driving_score"][0] * share, paired["marks"][1]
    else:
        with pytest.raises(InputError, match="no route can be paired"):
            tachograph.compare(path, path)

    printed("report", path, "--out", scratch / "report.html")
    card = (scratch / "report.html").read_text().partition("<h2>bench2drive <small>")[2]
    marks = html.unescape(re.search("Marks: (.*?)</small>", card)[1]).split(" · ")
    yield "report", float(re.search("<b>(.*?)</b>Driving score", card)[1]), marks


@pytest.mark.slow
@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.lists(COMMANDS, min_size=1, max_size=4), st.sampled_from([4000, 9]))
def test_every_output_agrees_on_a_runs_figures_and_marks(commands, tick_cap):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run, exported = scratch / "run", scratch / "exported"
        earned = live_through(run, commands, SETUP.model_copy(update={"tick_cap": tick_cap}))
        printed("export", run, "--format", "leaderboard", "--out", exported)
        scores = tachograph.score(run)
        summary = scores["bench2drive"].summary
        for path in run, exported:
            for output, score, marks in figures_and_marks_by_output(path, scratch):
                assert (output, score, marks) == (
                    output,
                    pytest.approx(summary.driving_score, abs=0.005),
                    summary.marks,
                )

        assert summary.driving_score <= sum(map(max, earned.values())) / summary.routes_expected + 1e-9
        files = [json.loads(file.read_text()) for file in exported.rglob("results.json")]
        assert all(file["tachograph_marks"] == summary.marks for file in files)
        if summary.routes_cut_short or summary.routes_missing or summary.repetitions_missing:
            assert not any(file["eligible"] for file in files)

        status = json.loads(printed("status", run, "--json"))
        to_come = {route for route, _ in scores.evaluation.still_to_come()} & set(summary.routes_missing)
        to_come -= {route for route, _ in scores.evaluation.lost()}
        tried = (summary.routes_expected - len(to_come)) / summary.routes_expected
        assert (status["driving_score"] or 0) * tried == pytest.approx(summary.driving_score)
        assert status["marks"] == summary.marks
