"""A meeting walks through COMPAS, decides two things, and leaves with a report."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.harness import wait_until_idle
from tests.browser.presenting import SHARED_SCREEN, add_to_agenda, decide, present, read_every_slide
from tests.browser.steps import download, drop, go_to, show_findings

pytestmark = pytest.mark.slow


def false_alarms(people):
    cleared = people[people.two_year_recid == 0]
    flagged = int((cleared.decile_score >= 5).sum())
    return f"{flagged / len(cleared):.0%}", f"{flagged:,} of {len(cleared):,}"


def test_a_meeting_walks_through_compas(page, server, shared_file):
    people = pd.read_csv(path := shared_file("compas-scores-two-years.csv"))
    by_race = {race: false_alarms(group) for race, group in people.groupby("race")}
    page.set_viewport_size(SHARED_SCREEN)
    page.goto(server)
    drop(page, path)
    show_findings(page)
    go_to(page, "Meeting")

    opening, race, age, *_, decisions = slides = read_every_slide(page, smallest_type=16)
    assert len(slides) <= 10, "a minute for each"
    assert f"{len(people):,} people" in opening
    rate, size = by_race["African-American"]
    assert f"{rate} of the African-American group ({size})" in race
    assert f"against {by_race['Caucasian'][0]} for the Caucasian group" in race
    assert all(size in race for _, size in by_race.values())
    assert re.search(r"Native American\s+38%\s+3 of 8\s+\S\s*Too few to judge", race)
    assert "“priors count” accounts for" in race
    young = false_alarms(people[people.age < 25])
    assert "{} of the group aged under 25 ({})".format(*young) in age
    assert "No decision has been recorded" in decisions

    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    decide(page, "Twice the false alarms.", "Change the system", "Head of Pretrial")
    page.reload()
    expect(page.locator("dialog[open] h2")).to_contain_text("African-American")
    expect(page.locator(".decided")).to_contain_text("Twice the false alarms.")

    page.get_by_role("button", name="Open Explain").click()
    page.wait_for_url("**/explain?*group.race=African-American&against.race=Caucasian")
    wait_until_idle(page)
    expect(page.locator(".st-key-explain-answer")).to_contain_text(size)
    interval = re.search(r"between [\d.]+ and [\d.]+ points", race)[0]
    expect(page.locator(".st-key-explain-answer")).to_contain_text(interval)
    add_to_agenda(page, "Ask how priors are counted.")

    go_to(page, "Meeting")
    expect(page.get_by_role("button", name="Go on from slide 2")).to_be_visible()
    slide = present(page)
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    expect(slide).to_contain_text("the parts of the gap")
    decide(page, "", "Investigate")
    page.keyboard.press("End")
    expect(slide).to_contain_text("2 decisions were recorded.")

    page.get_by_role("button", name="Open Reports").click()
    pdf = download(page, page.locator(".st-key-download-report-pdf button"))
    words = " ".join(" ".join(each.extract_text() for each in PdfReader(pdf).pages).split())
    minutes = words[words.rindex("notes and decisions") :]
    for said in (
        "Twice the false alarms.",
        "Head of Pretrial",
        "Ask how priors are counted.",
        size,
    ):
        assert said in minutes
    assert "Not a current result" not in words
