"""Five systems over two quarters reach a signed pack, and signed copies last. Synthetic data."""

from datetime import date
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.harness import start_dashboard, wait_until_idle
from tests.browser.presenting import SHARED_SCREEN, read_every_slide
from tests.browser.steps import (
    control,
    download,
    drop,
    enter,
    go_to,
    link_to,
    press,
    show_findings,
    upload,
)

pytestmark = pytest.mark.slow

YEAR = date.today().year
# How many of 1,000 women were hired in each quarter, against 600 of 1,000 men.
WOMEN_HIRED = {
    "CV screener": (590, 300),
    "Graduate scheme": (300, 595),
    "Internal moves": (480, 485),
    "Seasonal hiring": (600, 605),
    "Apprenticeships": (610, 598),
}


@pytest.fixture(autouse=True)
def _own_history(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIS_HISTORY", str(tmp_path / "runs.sqlite"))


def export(path: Path, women: int) -> Path:
    counts = {"Female,Hired": women, "Female,Rejected": 1000 - women}
    counts |= {"Male,Hired": 600, "Male,Rejected": 400}
    rows = (f"{row}\n" * count for row, count in counts.items())
    path.write_text("Gender,Decision\n" + "".join(rows), encoding="utf-8")
    return path


def pages_in(page, button):
    return [
        " ".join(each.extract_text().split()) for each in PdfReader(download(page, button)).pages
    ]


def sign(page, key, conclusion, name, named=""):
    control(page, f"{key}-conclusion").locator("textarea").fill(conclusion)
    control(page, named or f"{key}-name").locator("input").click()
    enter(page, named or f"{key}-name", name)
    control(page, f"{key}-sign").get_by_role("button").click()
    expect(page.get_by_text(f"signed by {name}.").first).to_be_visible()
    wait_until_idle(page)


def signed_copy(page):
    press(page, "Download this copy")
    pages = pages_in(page, page.locator('[class*="st-key-download-signed-"] button').first)
    page.keyboard.press("Escape")
    return pages


def turn_to_systems(page):
    link_to(page, "Systems").click()
    page.wait_for_url("**/systems*")
    wait_until_idle(page, 200)


def audit_period(page, file, *, is_first=False):
    drop(page, file, "next-period")
    if is_first:
        show_findings(page)
    page.wait_for_url("**/findings*")
    wait_until_idle(page)
    turn_to_systems(page)


def add_action(page, title, due):
    press(page, "Add an action")
    page.get_by_label("What is to be done").fill(title)
    page.get_by_label("Who does it").fill("Head of Talent")
    control(page, "action-new-due").get_by_role("spinbutton").first.click()
    page.keyboard.type(due)
    page.get_by_label("What is to be done").click()
    press(page, "Save the action")


def test_five_systems_over_two_quarters_reach_a_signed_pack(page, tmp_path):
    page.set_viewport_size(SHARED_SCREEN)
    with start_dashboard() as dashboard:
        page.goto(f"{dashboard.url}/systems")
        for number, (name, hired) in enumerate(WOMEN_HIRED.items()):
            if number:
                press(page, "Add a system")
            page.get_by_label("Name of the system").fill(name)
            page.get_by_label("Who answers for it").fill("Head of Talent")
            press(page, "Add it")
            page.get_by_label("Period", exact=True).fill(f"{YEAR} Q3")
            page.keyboard.press("Enter")
            wait_until_idle(page)
            audit_period(page, export(tmp_path / f"first-{number}.csv", hired[0]), is_first=True)
            press(page, f"Open: {name}")
            audit_period(page, export(tmp_path / f"second-{number}.csv", hired[1]))
        press(page, "Open: CV screener")
        add_action(page, "Review the cut-off", f"{YEAR - 1}0115")
        press(page, "All systems")

        press(page, "Committee's pack")
        sign(page, "pack-sign-0", "The screener is paused.", "The chair")
        first, *own, last = signed = pages_in(
            page, control(page, "download-pack-pdf").locator("button")
        )
        assert "Of 5 systems, 1 clearly fails, 1 is an open question and 3 are within" in first
        assert (first.count("Worse"), first.count("Better")) == (1, 1)
        assert "Review the cut-off" in first
        assert len(own) == 5
        assert own[0].startswith("CV screener")
        assert all(f"{YEAR} Q3" in each and f"{YEAR} Q4" in each for each in own)
        assert "The screener is paused." in last
        assert "/s/ The chair" in last

        page.get_by_text("Present it as slides").click()
        wait_until_idle(page)
        assert len(read_every_slide(page, 12)) == 1 + 1 + 5
        page.keyboard.press("Escape")

        press(page, "All systems")
        press(page, "Add a system")
        page.get_by_label("Name of the system").fill("Promotions")
        press(page, "Add it")
        press(page, "All systems")
        press(page, "Committee's pack")
        expect(page.get_by_text("The pack has changed since it was signed.")).to_be_visible()
        assert signed_copy(page) == signed
        assert "Traceback" not in dashboard.output()


def test_a_signed_report_outlasts_a_change_and_a_restart_without_its_rows(page, tmp_path):
    page.set_viewport_size(SHARED_SCREEN)
    with start_dashboard() as dashboard:
        upload(page, dashboard.url, export(tmp_path / "screening.csv", 300))
        go_to(page, "Reports")
        sign(page, "sign-0", "The gap is real.", "The analyst", named="report-author")
        signed = pages_in(page, control(page, "download-report-pdf").locator("button"))
        enter(page, "report-organisation", "Another employer")
        expect(page.get_by_text("The report has changed since it was signed.")).to_be_visible()
        assert signed_copy(page) == signed
        address = page.url.removeprefix(dashboard.url)
        page.goto("about:blank")
    with start_dashboard() as dashboard:
        page.goto(dashboard.url + address)
        assert signed_copy(page) == signed
        assert "/s/ The analyst" in signed[1]
