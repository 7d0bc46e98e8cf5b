import re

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


def pick(page, key, start):
    """A list closes if the page moves under it, so the charts above must be drawn first."""
    box = steps.control(page, key).locator("input").first
    box.wait_for()
    wait_until_idle(page)
    box.click()
    page.get_by_role("option").filter(has_text=start).first.click()


def test_a_drift_is_seen_and_runs_are_saved_and_compared(page, server, tmp_path):
    lead = page.locator(".fv-lead")
    page.goto(f"{server}/monitoring")
    expect(page.get_by_text("No run is saved")).to_be_visible()
    steps.press(page, "Open the lending sample")
    expect(lead).to_contain_text("“age 60 and over”")
    expect(lead).to_contain_text("further behind than in the baseline")
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    expect(page.locator(".js-plotly-plot").first).to_be_in_viewport()
    expect(page.get_by_text("The mix of “channel” has shifted")).to_be_visible()

    steps.enter(page, "monitor-window", "60")
    steps.go_to(page, "Findings")
    steps.go_to(page, "Monitoring")
    expect(lead).to_contain_text("2025-11-02 to 2025-12-31")
    expect(page.get_by_text("Saved as run 2,")).to_be_visible()
    expect(page.get_by_text("1 run is saved")).to_be_visible()

    frame = pd.read_csv("sample_data/synthetic-lending.csv").query("date >= '2025-12-01'")
    frame = frame[frame["date"] <= "2025-12-12"].assign(
        date=lambda f: pd.to_datetime(f["date"]).dt.strftime("%d/%m/%Y")
    )
    frame.loc[frame.index.repeat(frame.pop("applicants"))].to_csv(
        path := tmp_path / "december.csv", index=False
    )
    page.context.clear_cookies(name="fairvis_browser")
    steps.upload(page, server, path)
    steps.go_to(page, "Monitoring")
    steps.choose(page, "monitor-date_order", "Month first: 03/04 is March 4")
    expect(lead).not_to_contain_text("2025-12-01 to 2025-12-12")
    steps.choose(page, "monitor-date_order", "Day first: 03/04 is 3 April")
    expect(lead).to_contain_text("2025-12-01 to 2025-12-12")
    expect(lead).to_contain_text("the feed has stopped")
    steps.press(page, "It is an old file: judge it as of 2025-12-12")
    expect(lead).to_contain_text("Judged as of 2025-12-12")

    page.context.clear_cookies(name=re.compile("fairvis_(browser|audit)"))
    page.goto(f"{server}/monitoring")
    pick(page, "opened-run", "60 days to 2025-12-31")
    expect(lead.last).to_contain_text("raised an alert")
    expect(page.get_by_text("“age 60 and over” are outside the limit")).to_be_visible()
    pick(page, "compared-run", "to 2025-12-12")
    expect(page.get_by_text("surely widened")).to_be_visible()
    pick(page, "compared-run", "No other")
    steps.press(page, "Delete this run")
    steps.press(page, "Delete run 2")
    expect(page.get_by_text("Run 2 was deleted.")).to_be_visible()
