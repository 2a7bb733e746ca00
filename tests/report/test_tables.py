"""Searching, sorting and filtering, and coming back to them."""

import re

import pytest
from playwright.sync_api import expect

from tests.report.test_report import listed
from tests.support.logs import hit, make_meta, record, straight_drive, write_results, write_run

RED = "Agent ran a red light 1 at (x=0, y=0, z=0)"
CRASH = "Agent collided against object with type=vehicle.audi.tt and id=7 at (x=0, y=0, z=0)"


@pytest.fixture
def results(tmp_path):
    failed = record(1, 70, red_light=[RED]), record(2, 36, scenario="T_Junction_1", collisions_vehicle=[CRASH] * 2)
    return write_results(tmp_path / "a/merged.json", *failed, record(3, 60, collisions_vehicle=[CRASH]), record(4))


@pytest.mark.parametrize(
    ("text", "found"),
    [("red_light", "1"), ("Accident vehicle", "3"), (" T_Junction ", "2"), ("vehicle tachoville", "23")],
)
def test_the_search_takes_underscores_and_several_words(report, results, text, found):
    (page := report(results, at="routes")).get_by_label("Search").fill(text)
    expect(listed(page)).to_have_text(list(found))


def test_infractions_sort_by_their_number(report, results):
    (page := report(results, at="routes")).get_by_role("button", name="Infractions").click()
    expect(listed(page)).to_have_text(["4", "3", "1", "2"])


def test_filters_sorting_and_the_scroll_position_survive_leaving_and_reloading(report, tmp_path):
    records = [record(n, n / 2, scenario="Accident_1" if n % 2 else "HardBreakRoute_1") for n in range(1, 200)]
    page = report(write_results(tmp_path / "many.json", *records), at="routes")
    page.select_option("[name=type]", "Accident")
    page.get_by_role("button", name="Route", exact=True).dblclick()
    page.evaluate("scrollTo(0, 900)")
    page.wait_for_function("() => history.state?.scrollY === 900")

    def is_as_it_was(scrolled):
        expect(listed(page)).to_have_text([str(n) for n in range(199, 0, -2)])
        expect(page.locator("[name=type]")).to_have_value("Accident")
        page.wait_for_function("y => scrollY === y", arg=scrolled)

    for elsewhere in "about:blank", page.url.partition("#")[0] + "#overview":
        page.goto(elsewhere)
        expect(page.locator("#routes")).to_be_hidden()
        page.go_back()
        is_as_it_was(900)
    page.reload()
    is_as_it_was(900)
    for name in "Overview", "Routes":
        page.get_by_role("link", name=name).click()
        expect(page.locator(f"#{name.lower()}")).to_be_visible()
    is_as_it_was(0)


def test_missing_routes_are_listed_and_the_score_over_the_others_is_shown(report, tmp_path):
    attempts = [{"meta": make_meta("1")}, {"meta": make_meta("2"), "ticks": straight_drive([5] * 9), "reason": None}]
    page = report(write_run(tmp_path / "run", attempts, missing=["3"]))
    expect(page.locator(".headline .card").last).to_contain_text("Over the 1 with a result: driving score 100.00")
    page.get_by_role("link", name="Routes").click()
    expect(page.locator("#routes tbody tr")).to_contain_text(["Success", "Missing: cut off", "Missing"])
    expect(page.locator("#filters output")).to_have_text("3 of 3")


def test_long_names_stay_off_their_bars(report, tmp_path):
    page = report(
        write_run(tmp_path / "run", [{"meta": make_meta("1", "NonSignalizedJunctionLeftTurnEnterFlowTwoWays")}])
    )
    assert page.locator(".bar span", has_text="NonSignalized").evaluate(
        "label => label.scrollWidth <= label.clientWidth"
    )


def test_a_comparison_names_its_sides_and_puts_the_largest_difference_first(report, results, tmp_path):
    other = write_results(
        tmp_path / "b/merged.json",
        record(1, 70, red_light=[RED]),
        record(2, scenario="T_Junction_1"),
        record(3, 50),
        record(4),
    )
    page = report(results, other, at="comparison")
    expect(page.locator("#comparison h1")).to_have_text("A: a against B: b")
    types = page.locator("details[open] table", has_text="Scenario type")
    expect(types.locator("td:first-child")).to_have_text(["T_Junction", "Accident"])
    types.get_by_role("button", name="ΔDS").click()
    expect(page).to_have_url(re.compile("sort="))
    page.reload()
    expect(types.locator("td:first-child")).to_have_text(["Accident", "T_Junction"])
    page.locator("details[open]").get_by_role("link", name="3", exact=True).first.click()
    expect(listed(page)).to_contain_text(["3"])


def test_a_comparison_links_to_the_replay_and_tells_both_scenario_outcomes(report, tmp_path):
    crash = straight_drive(
        changes={9: {"scenario_events": [{"scenario": 0, "event": "triggered"}]}, 123: {"collisions": [hit(123)]}}
    )
    sides = [
        write_run(tmp_path / name, [{"meta": make_meta("5", "Accident"), "ticks": ticks}])
        for name, ticks in (("a", None), ("b", crash))
    ]
    page = report(*sides, at="comparison")
    page.locator("details[open]").get_by_role("link", name="5").first.click()
    expect(page.locator("#replay h1")).to_contain_text("A: Accident (not_triggered); B: Accident (triggered)")
