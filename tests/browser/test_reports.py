from pathlib import Path

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.harness import wait_until_idle
from tests.browser.steps import control, download, enter, go_to, open_sample, press

pytestmark = pytest.mark.slow

ODD = "<script>alert(1)</script> **Screener**"


def test_a_report_is_filled_in_previewed_and_downloaded(page, server):
    open_sample(page, server, "hiring")
    answer = page.locator(".fv-lead").first.inner_text()
    go_to(page, "Reports")
    paper = page.frame_locator(".st-key-report-preview iframe").locator("body")
    expect(paper).to_contain_text(answer)
    expect(page.locator(".fv-lead")).to_contain_text("Still to be filled in: “System”")

    enter(page, "report-system", ODD)
    go_to(page, "Findings")
    go_to(page, "Reports")
    expect(paper).to_contain_text(ODD)
    file = download(page, page.get_by_role("button", name="PDF"))
    assert "143 of 513" in PdfReader(file).pages[0].extract_text()

    enter(page, "report-author", "The analyst")
    control(page, "sign-0").get_by_label("What do you conclude?", exact=True).fill("It is real.")
    control(page, "sign-0").get_by_role("button", name="Sign").click()
    expect(paper).to_contain_text("/s/ The analyst")
    press(page, "Download this copy")
    copy = download(page, page.get_by_test_id("stPopoverBody").get_by_role("button", name="PDF"))
    assert "It is real." in PdfReader(copy).pages[1].extract_text()
    page.keyboard.press("Escape")

    page.get_by_text("Public version", exact=True).click()
    expect(paper).to_contain_text("Why some figures are hidden")
    press(page, "Other reports")
    control(page, "report-kind").get_by_text("Model card", exact=True).click()
    expect(paper).to_contain_text("Data card")


def test_a_score_with_no_cut_off_leads_to_the_new_york_report(page, server):
    open_sample(page, server, "adult")
    go_to(page, "Data")
    enter(page, "threshold", "")
    go_to(page, "Reports")
    paper = page.frame_locator(".st-key-report-preview iframe").locator("body")
    expect(paper).to_contain_text("Scoring rate")

    control(page, "report-kind").get_by_text("Audit report", exact=True).click()
    wait_until_idle(page)
    expect(page.locator(".fv-problem")).to_contain_text("Give the cut-off")


def test_a_download_holds_what_was_typed_just_before_the_click(page, server):
    open_sample(page, server, "hiring")
    go_to(page, "Reports")
    for typed in ("Screener one", "Screener two"):
        control(page, "report-system").locator("input").fill(typed)
        file = download(page, page.get_by_role("button", name="PDF"))
        assert typed in PdfReader(file).pages[0].extract_text()
    control(page, "report-system").locator("input").fill("Screener three")
    file = download(page, page.get_by_role("button", name="Markdown"))
    assert "Screener three" in Path(file).read_text(encoding="utf-8")
