"""Strata, funnels and the hiring reports' forms, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import wait_until_idle
from tests.browser.steps import choose, go_to, open_sample, press, unfold, upload

pytestmark = pytest.mark.slow


def test_berkeley_shows_its_reversal_at_once_and_the_report_follows(page, server):
    open_sample(page, server, "berkeley")
    expect(page.locator(".fv-lead")).to_contain_text("overall, though not like for like")
    page.get_by_role("button", name="Show: Women: 0.68 times").click()
    expect(page.get_by_text("Pooling reverses the result")).to_be_in_viewport()
    expect(page.locator(".st-key-strata tr", has_text="like with like")).to_contain_text("1.058")
    go_to(page, "Reports")
    press(page, "Other reports")
    page.get_by_text("Adverse-impact analysis").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("1.4269", timeout=30_000)


def test_a_funnel_and_then_the_citys_audit_of_a_score(page, server, tmp_path):
    rows = [("Female", "fail", "Rejected", 1)] * 120 + [("Male", "fail", "Rejected", 1)] * 40
    for sex, size in (("Female", 40), ("Male", 80)):
        rows += [(sex, "pass", "Hired", 9), (sex, "pass", "Rejected", 4)] * size
    frame = pd.DataFrame(rows, columns=["sex", "screen", "decision", "points"])
    frame.to_csv(path := tmp_path / "funnel.csv", index=False)
    upload(page, server, path)
    unfold(page, "Stage by stage")
    choose(page, "funnel-stages", "screen")
    choose(page, "funnel-stages", "decision")
    row = page.locator(".st-key-funnel-0 tr", has_text="screen: Female")
    expect(row).to_contain_text("80 of 200")
    expect(row).to_contain_text("Outside the limit")
    expect(page.locator(".st-key-leads li", has_text="at the stage")).to_contain_text("80 of 200")

    go_to(page, "Reports")
    press(page, "Other reports")
    page.get_by_text("New York City bias audit").click()
    wait_until_idle(page)
    page.get_by_text("A score, read against the median").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text(
        "120 (30.0%) scored above the median of 4", timeout=30_000
    )
