"""Scores, rankings and transcripts, in Chromium."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import wait_until_idle
from tests.browser.steps import choose, control, drop, go_to, press, show_findings, unfold, upload
from tests.data.tasks.test_transcription import speech

pytestmark = pytest.mark.slow


def test_xing_is_seen_to_be_a_ranking_and_gives_its_figures(page, server, shared_file):
    page.goto(server)
    drop(page, shared_file("xing-rankings.csv"))
    show_findings(page)
    unfold(page, "The top places")
    unfold(page, "All the figures")
    row = page.locator(".st-key-top-places tr", has_text="173 of 570")
    expect(row).to_contain_text("767 of 2,237")
    expect(page.locator(".st-key-tables")).to_contain_text("173 of 767")
    for title in ("Explore", "Explain", "Hidden groups", "Reports"):
        go_to(page, title)


def test_the_cut_off_judges_again_as_it_moves(page, server, shared_file, tmp_path):
    frame = pd.read_csv(shared_file("compas-scores-two-years.csv"))
    frame[["race", "decile_score", "two_year_recid"]].to_csv(
        path := tmp_path / "c.csv", index=False
    )
    upload(page, server, path)
    expect(page.locator(".st-key-groups")).to_contain_text("805 of 1,795")
    unfold(page, "The score itself")
    expect(page.locator(".st-key-score-0-metrics")).to_contain_text("0.69")
    press(page, "Cut-off, reference and limits")
    control(page, "cut-off").get_by_role("slider").press("ArrowRight")
    expect(page.locator(".st-key-groups")).to_contain_text("616 of 1,795", timeout=30_000)
    wait_until_idle(page)
    page.keyboard.press("Escape")

    go_to(page, "Data")
    choose(page, "task", "A score with no cut-off, such as a risk")
    show_findings(page)
    expect(page.locator(".fv-lead")).to_contain_text("mean score")
    expect(page.get_by_role("button", name="Cut-off")).to_have_count(0)
    choose(page, "findings-metric", "AUC")
    go_to(page, "Explore")
    expect(page.locator(".fv-lead")).to_contain_text("the AUC is 0.64 for the Hispanic group")


def test_the_data_page_asks_for_a_transcripts_roles(page, server, tmp_path):
    frame = speech(np.random.default_rng(3), speakers=300, worse=2).rename(
        columns={"accent": "race"}
    )
    frame.to_csv(path := tmp_path / "speech.csv", index=False)
    page.goto(server)
    drop(page, path)
    choose(page, "task", "A transcript of speech or handwriting")
    choose(page, "decision", "written")
    choose(page, "role-label", "said")
    choose(page, "role-speaker", "who")
    show_findings(page)
    expect(page.locator(".fv-lead")).to_contain_text("word error rate")
    north = frame[frame.race == "north"]
    errors, words = north.written.str.count("um").sum(), north.said.str.count("so").sum()
    expect(page.locator(".st-key-groups")).to_contain_text(f"{errors:,} errors in {words:,} words")
