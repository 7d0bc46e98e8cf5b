"""One system from a first quarter to the next, with an action. The people are made up."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import steps
from tests.browser.harness import start_dashboard, wait_until_idle

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server with a history of its own."""
    monkeypatch.setenv("FAIRVIS_HISTORY", str(tmp_path / "runs.sqlite"))
    with start_dashboard() as dashboard:
        yield dashboard.url
        print(dashboard.output(), end="")


@pytest.fixture(autouse=True)
def _show_server_output():
    """The shared server is not needed here."""


def export(path, women):
    """Of 1,000 of each sex, so many women are hired, and 600 men."""
    hired = np.concatenate([np.arange(1000) < women, np.arange(1000) < 600])
    frame = pd.DataFrame(
        {
            "Applicant ID": np.arange(2000),
            "Sex": np.repeat(["Female", "Male"], 1000),
            "Decision": np.where(hired, "Hired", "Rejected"),
        }
    )
    frame.sample(frac=1, random_state=0).to_csv(path, index=False)
    return path


def drop_period(page, path, leads_to):
    page.locator('[class*="st-key-next-period-"] input[type=file]').set_input_files(path)
    page.get_by_role("heading", name=leads_to, exact=True).wait_for()
    wait_until_idle(page)


def open_system(page):
    steps.go_to(page, "Systems")
    steps.press(page, "Open: Screener")


def test_a_system_goes_from_one_quarter_to_the_next(page, server, tmp_path):
    page.goto(f"{server}/systems")
    page.get_by_label("Name of the system").fill("Screener")
    page.get_by_label("Who answers for it").fill("Head of Recruiting")
    steps.press(page, "Add it")
    page.get_by_label("Period", exact=True).fill("2026 Q1")
    page.keyboard.press("Tab")
    wait_until_idle(page)
    drop_period(page, export(tmp_path / "first.csv", 590), "Data")
    steps.show_findings(page)

    open_system(page)
    expect(page.get_by_label("Period", exact=True).first).to_have_value("2026 Q2")
    drop_period(page, export(tmp_path / "second.csv", 300), "Findings")
    expect(page.get_by_text("Since 2026 Q1, 1 gap surely widened.")).to_be_visible()

    open_system(page)
    expect(page.locator(".fv-lead")).to_have_text("“Screener” clearly fails.")
    steps.press(page, "Add an action")
    page.get_by_label("What is to be done").fill("Review the <b>rules</b>")
    steps.press(page, "Save the action")
    steps.press(page, "Close: Review the <b>rules</b>")
    steps.unfold(page, "Closed actions (1)")
    steps.press(page, "Reopen: Review")
    steps.press(page, "All systems")
    row = page.get_by_role("row", name="Screener")
    for words in ("Head of Recruiting", "Outside the limit", "Worse"):
        expect(row).to_contain_text(words)
    expect(page.get_by_text("1 action is open.")).to_be_visible()
    steps.press(page, "Open: Screener")
    steps.press(page, "Open: 2026 Q1")
    expect(page.locator(".fv-lead")).to_contain_text("within the limits")
